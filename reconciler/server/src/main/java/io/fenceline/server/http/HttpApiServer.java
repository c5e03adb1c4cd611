package io.fenceline.server.http;

import com.google.common.base.Throwables;
import io.fenceline.engine.api.NodeApi;
import io.fenceline.engine.store.Json;
import io.fenceline.plans.schema.DriverCatalog;
import io.fenceline.server.auth.Authenticator;
import io.fenceline.server.metrics.NodeMetrics;
import io.fenceline.support.UserException;
import io.javalin.Javalin;
import io.javalin.compression.CompressionStrategy;
import io.javalin.config.JavalinConfig;
import io.javalin.http.HttpResponseException;
import io.javalin.json.JavalinJackson3;
import io.javalin.util.JavalinException;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Objects;
import org.eclipse.jetty.util.thread.QueuedThreadPool;

/** A node's HTTP server: Jetty and Javalin with every route. {@code NodeServer} starts it. */
public final class HttpApiServer implements AutoCloseable {

  private final Javalin javalin;
  private final ListenConfig listen;
  private final List<Route> routes = new ArrayList<>();

  /**
   * Starts to listen.
   *
   * @param tempDir where a backup is kept while it is restored
   * @throws UserException if the address cannot be had, or the certificate cannot be used
   */
  public HttpApiServer(
      ListenConfig listen,
      NodeApi node,
      DriverCatalog drivers,
      Authenticator tokens,
      NodeMetrics metrics,
      Path tempDir,
      GitRoutes git) {
    this.listen = listen;
    HttpThreads threads = new HttpThreads();
    javalin =
        Javalin.create(
            config -> {
              configure(config, threads, metrics);
              config.jetty.addConnector(listen::connector);
              AccessControl access = new AccessControl(tokens);
              config.jetty.modifyServer(server -> server.setDynamic(false));
              config.jetty.modifyServer(
                  server ->
                      server.setHandler(
                          new LeaseFastPath(
                              node, access, metrics, threads::sendLease, new RouteDispatcher())));
              Router router = new Router(config.routes, access);
              new StatusRoutes(node, metrics).addTo(router);
              new LeaseRoutes(node, router).add();
              new HistoryRoute(node, router).add();
              new ReportRoute(node, router).add();
              new CommandRoutes(node, router).add();
              new EvacuationRoutes(node, router).add();
              new TokenRoutes(node, router).add();
              new DoctorRoute(node, drivers, router).add();
              new BackupRoutes(node, tempDir).addTo(router);
              new ConsoleRoutes(node).addTo(router);
              git.addTo(router, tempDir);
              routes.addAll(router.routes());
            });
    try {
      javalin.start();
    } catch (JavalinException e) {
      throw new UserException(
          "cannot listen on %s:%d: %s; choose another address with --listen"
              .formatted(listen.host(), listen.address().getPort(), rootCause(e)));
    }
  }

  public String url() {
    return listen.url(javalin.port());
  }

  /** Everything that it serves. */
  public List<Route> routes() {
    return List.copyOf(routes);
  }

  @Override
  public void close() {
    javalin.stop();
  }

  private static void configure(
      JavalinConfig config, QueuedThreadPool threads, NodeMetrics metrics) {
    config.startup.showJavalinBanner = false;
    config.startup.showOldJavalinVersionWarning = false;
    config.startup.startupWatcherEnabled = false;
    config.jetty.threadPool = threads;
    config.jetty.modifyServer(server -> server.setErrorHandler(ErrorResponses::sendUnrouted));
    // Jetty's header cache is slower than parsing. It also ignores case, so it could pass on an
    // earlier request's token in place of one that differs from it only in case.
    config.jetty.modifyHttpConfiguration(http -> http.setHeaderCacheSize(0));
    config.http.prefer405over404 = true;
    config.http.compressionStrategy = CompressionStrategy.NONE;
    config.jsonMapper(new JavalinJackson3(Json.MAPPER, false));
    // A proxy that cached "active" would go on saying so after the site lost its lease.
    config.routes.before(context -> context.header("Cache-Control", "no-store"));
    config.routes.exception(Exception.class, ErrorResponses::send);
    config.routes.exception(HttpResponseException.class, ErrorResponses::send);
    config.requestLogger.http(
        (context, millis) ->
            metrics.served(
                Router.routeOf(context),
                context.statusCode(),
                Duration.ofNanos((long) (millis * 1e6))));
  }

  private static String rootCause(Throwable thrown) {

    return Objects.requireNonNullElse(
        Throwables.getRootCause(thrown).getMessage(), "the host name is not known");
  }
}
