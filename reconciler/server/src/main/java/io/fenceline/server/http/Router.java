package io.fenceline.server.http;

import io.fenceline.api.ApiPath;
import io.fenceline.model.access.Token;
import io.fenceline.model.access.TokenRole;
import io.fenceline.server.http.Route.TokenScope;
import io.javalin.config.RoutesConfig;
import io.javalin.http.Context;
import io.javalin.http.HandlerType;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Objects;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.TimeUnit;
import java.util.function.BiConsumer;
import java.util.function.Consumer;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/**
 * Registers routes with Javalin, each behind its role. A route under {@link #PLAN} needs a token
 * that covers that plan. Any other needs one that covers every plan, unless it is added with {@link
 * #getFiltered}.
 */
final class Router {
  static final String PLANS = ApiPath.PLANS.text();
  static final String PLAN = PLANS + "/{plan}";

  private static final String ROUTE_ATTRIBUTE = "fenceline.route";

  /**
   * Every GET route also handles HEAD. Javalin would otherwise answer any HEAD with 200, which a
   * load balancer takes for "active".
   */
  private static final List<HandlerType> READS = List.of(HandlerType.GET, HandlerType.HEAD);

  /**
   * The node's own time-outs are well below this. It only stops a bug from holding a socket open.
   */
  private static final Duration RESPONSE_TIMEOUT = Duration.ofSeconds(25);

  private final RoutesConfig routes;
  private final AccessControl access;
  private final List<Route> added = new ArrayList<>();

  Router(RoutesConfig routes, AccessControl access) {
    this.routes = routes;
    this.access = access;
  }

  /** The method and pattern that served a request: a label with few values. */
  static String routeOf(Context context) {
    return Objects.requireNonNullElse(context.attribute(ROUTE_ATTRIBUTE), "none");
  }

  /** Every route so far, in the order of adding. */
  List<Route> routes() {
    return List.copyOf(added);
  }

  /** A GET that needs no token. */
  void getWithoutToken(String path, Consumer<Context> handler) {
    READS.forEach(method -> add(method, path, null, TokenScope.OPEN, handler));
  }

  void get(String path, Consumer<Context> handler) {
    for (HandlerType method : READS) {
      addWithRole(
          method,
          path,
          TokenRole.VIEWER,
          scopeOf(path),
          (context, token) -> handler.accept(context));
    }
  }

  /** A GET whose handler must leave out the plans that the token does not {@link Token#covers}. */
  void getFiltered(String path, BiConsumer<Context, Token> handler) {
    TokenScope tokenScope = path.startsWith(PLAN) ? TokenScope.ONE_PLAN : TokenScope.COVERED_PLANS;
    READS.forEach(method -> addWithRole(method, path, TokenRole.VIEWER, tokenScope, handler));
  }

  /** A GET that needs a higher role and is costly, so its HEAD only checks the token. */
  void get(String path, TokenRole role, Consumer<Context> handler) {
    addWithRole(
        HandlerType.GET, path, role, scopeOf(path), (context, token) -> handler.accept(context));
    addWithRole(HandlerType.HEAD, path, role, scopeOf(path), (context, token) -> {});
  }

  void post(String path, TokenRole role, BiConsumer<Context, Token> handler) {
    addWithRole(HandlerType.POST, path, role, scopeOf(path), handler);
  }

  /**
   * A POST whose handler authenticates the caller by itself, as the webhook does by its signature.
   */
  void postWithoutToken(String path, Consumer<Context> handler) {
    add(HandlerType.POST, path, null, TokenScope.OPEN, handler);
  }

  /**
   * Frees the request's thread until the future completes. The response is then written on an HTTP
   * thread, never on the node's event loop that completed the future.
   */
  <T> void respondAsync(
      Context context, Supplier<CompletableFuture<T>> start, Consumer<T> respond) {
    context.future(
        () ->
            start
                .get()
                .copy()
                .orTimeout(RESPONSE_TIMEOUT.toMillis(), TimeUnit.MILLISECONDS)
                .handleAsync(
                    (value, thrown) -> finish(context, thrown, () -> respond.accept(value)),
                    RouteDispatcher.threadsOf(context)));
  }

  private static Context finish(Context context, @Nullable Throwable thrown, Runnable respond) {
    try {
      if (thrown == null) {
        respond.run();
      } else {
        ErrorResponses.send(thrown, context);
      }
    } catch (RuntimeException e) {
      ErrorResponses.send(e, context);
    }
    return context;
  }

  private static TokenScope scopeOf(String path) {
    return path.startsWith(PLAN) ? TokenScope.ONE_PLAN : TokenScope.EVERY_PLAN;
  }

  private void addWithRole(
      HandlerType method,
      String path,
      TokenRole role,
      TokenScope tokenScope,
      BiConsumer<Context, Token> handler) {
    add(
        method,
        path,
        role,
        tokenScope,
        context -> handler.accept(context, access.admit(context, role, tokenScope)));
  }

  private void add(
      HandlerType method,
      String path,
      @Nullable TokenRole role,
      TokenScope tokenScope,
      Consumer<Context> handler) {
    Route route = new Route(method.name(), path, role, tokenScope);
    String label = route.toString();
    added.add(route);
    routes.addHttpHandler(
        method,
        path,
        context -> {
          context.attribute(ROUTE_ATTRIBUTE, label);
          handler.accept(context);
        });
  }
}
