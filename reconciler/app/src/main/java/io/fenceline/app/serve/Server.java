package io.fenceline.app.serve;

import io.fenceline.app.bot.ForgeBot;
import io.fenceline.app.devices.DirectoryHost;
import io.fenceline.app.devices.DriverDevices;
import io.fenceline.app.etcd.EtcdStore;
import io.fenceline.app.http.ApiServer;
import io.fenceline.app.http.GitRoutes;
import io.fenceline.app.metrics.Metrics;
import io.fenceline.app.notify.Notifier;
import io.fenceline.app.plugins.Plugins;
import io.fenceline.app.release.ReleaseLog;
import io.fenceline.app.review.LiveState;
import io.fenceline.app.runtime.LoopScheduler;
import io.fenceline.app.source.DriverCatalog;
import io.fenceline.app.source.PlanReader;
import io.fenceline.app.source.git.GitPlanSource;
import io.fenceline.app.sqlite.SqliteJournal;
import io.fenceline.app.sqlite.SqliteStore;
import io.fenceline.app.support.Daemons;
import io.fenceline.app.support.Failure;
import io.fenceline.app.support.Resources;
import io.fenceline.app.tokens.Authenticator;
import io.fenceline.app.tokens.TokenFile;
import io.fenceline.engine.Node;
import io.fenceline.engine.Ports;
import io.fenceline.engine.leader.WarmUp;
import io.fenceline.engine.port.Devices;
import io.fenceline.engine.port.Journal;
import io.fenceline.engine.port.Store;
import io.fenceline.engine.records.UnreadableRecordException;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.attribute.PosixFilePermissions;
import java.time.Duration;
import java.util.List;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.TimeUnit;
import java.util.function.Supplier;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** One running node: the engine on its real ports, behind its API. */
public final class Server implements AutoCloseable {
  private static final Logger LOG = LoggerFactory.getLogger(Server.class);

  /** The node bounds its own stop; the margin is for a loop that no longer runs. */
  private static final Duration STOP_WAIT = Node.LONGEST_STOP.plusSeconds(5);

  private final Resources resources = new Resources();
  private final CompletableFuture<Optional<String>> ended = new CompletableFuture<>();
  private CompletableFuture<Void> ready = new CompletableFuture<>();
  private String url = "";

  private Server() {}

  /**
   * Returns once the API listens. The store and the repository need not be reachable yet.
   *
   * @throws Failure if the configuration cannot work; nothing is then left open
   */
  public static Server start(ServerConfig config) {
    Server server = new Server();
    try {
      server.open(config);
      return server;
    } catch (IOException | IllegalArgumentException e) {
      server.close();
      throw new Failure(String.valueOf(e.getMessage()));
    } catch (RuntimeException e) {
      server.close();
      throw e;
    }
  }

  public String url() {
    return url;
  }

  /** Completes once the site's shields have been tried, and any interrupted fence is finished. */
  public CompletableFuture<Void> ready() {
    return ready.copy();
  }

  /** Waits until the node is closed, or until it must be: then the result says why. */
  public Optional<String> awaitEnd() {
    return ended.join();
  }

  /** Gives up leadership, disarms self-fencing or else fences, then releases everything. */
  @Override
  public void close() {
    ended.complete(Optional.empty());
    resources.close();
  }

  private void open(ServerConfig config) throws IOException {
    createPrivate(config.dataDir());
    // First, because its lock is what keeps a second process out of the directory.
    Journal journal = resources.add(SqliteJournal.open(journalFile(config)));
    Authenticator tokens = new Authenticator(tokens(config));
    DriverCatalog drivers = Plugins.catalog(config.pluginDir()).onNode(config.node().name());
    DirectoryHost host = new DirectoryHost(config.secretsDir(), config.execDir());
    Metrics metrics = resources.add(new Metrics());
    Notifier notifier = resources.add(new Notifier(config.notifications(), config.node().name()));
    metrics.include(notifier);
    Ports ports =
        new Ports(
            resources.add(store(config)),
            journal,
            resources.add(new DriverDevices(drivers.all(), host)),
            resources.add(new GitPlanSource(config.git(), drivers)),
            resources.add(new LoopScheduler("site-loop", this::broke)),
            resources.add(new LoopScheduler("leader-loop", this::broke)),
            resources.add(new LoopScheduler("lease-loop", this::broke)),
            new Observers(List.of(metrics, notifier)));
    Node node = node(config, ports);
    Optional<ForgeBot> bot =
        Optional.ofNullable(config.reviews().bot())
            .map(
                settings ->
                    new ForgeBot(
                        settings,
                        config.git().cachedIn(config.git().cacheDir().resolve("reviews")),
                        node,
                        drivers,
                        metrics::forgeFailed));
    // Before the node starts, so that a port in use costs the cluster no change of leader.
    url =
        resources
            .add(
                new ApiServer(
                    config.listen(),
                    node,
                    tokens,
                    metrics,
                    config.dataDir(),
                    gitRoutes(config, node, drivers)))
            .url();
    announce(config);
    resources.add(new ReleaseLog(config.dataDir()).follow());
    notifier.start(node);
    node.start();
    ready = node.ready();
    if (config.node().mayLead()) {
      warmUp(node, ports.devices());
    }
    resources.add(() -> stop(node));
    bot.ifPresent(made -> resources.add(made).start());
    var unused = node.halted().thenAccept(reason -> ended.complete(Optional.of(reason)));
  }

  /** On a thread of its own, since a node may well start in the middle of a real failover. */
  private static void warmUp(Node node, Devices devices) {
    var unused =
        node.firstActivePlan()
            .thenAcceptAsync(
                active -> {
                  var unusedReading = WarmUp.probe(active).map(devices::perform);
                  WarmUp.run(active);
                },
                task -> Daemons.named("warm-up").newThread(task).start())
            .exceptionally(
                thrown -> {
                  LOG.debug("the warm-up ended early", thrown);
                  return null;
                });
  }

  private static GitRoutes gitRoutes(ServerConfig config, Node node, DriverCatalog drivers) {
    return new GitRoutes(
        files -> LiveState.of(node, node.repository(), new PlanReader(drivers), files),
        node.repository()::prompt,
        () -> Optional.ofNullable(config.reviews().webhookSecret()).map(Supplier::get));
  }

  private static Node node(ServerConfig config, Ports ports) {
    try {
      return new Node(config.node(), ports);
    } catch (UnreadableRecordException e) {
      throw new Failure("cannot use the journal " + journalFile(config) + ": " + e.getMessage());
    }
  }

  private static Path journalFile(ServerConfig config) {
    return config.dataDir().resolve("journal.db");
  }

  private void announce(ServerConfig config) {
    LOG.info("node {} listens on {} and reads {}", config.node().name(), url, config.git());
    if (config.etcd() == null) {
      LOG.warn("no --etcd: the store is embedded in this node, and is not highly available");
    }
    if (config.tokens() == null) {
      LOG.info("the admin token is in {}", TokenFile.adminToken(config.dataDir()));
    }
  }

  /** A loop that threw may have dropped a step. A restart loses nothing, and going on might. */
  private void broke(Throwable thrown) {
    if (ended.complete(Optional.of("an internal error; the log has its stack trace"))) {
      LOG.error("an event loop failed", thrown);
    }
  }

  private static void stop(Node node) {
    node.stop().copy().orTimeout(STOP_WAIT.toMillis(), TimeUnit.MILLISECONDS).join();
    LOG.info("stopped");
  }

  private static Store store(ServerConfig config) throws IOException {
    ServerConfig.Etcd etcd = config.etcd();
    return etcd == null
        ? SqliteStore.open(config.dataDir().resolve("store.db"))
        : new EtcdStore(etcd.endpoints(), etcd.prefix(), etcd.tls(), etcd.user());
  }

  private static TokenFile tokens(ServerConfig config) {
    Path file = config.tokens();
    return file == null ? TokenFile.inDataDirectory(config.dataDir()) : new TokenFile(file);
  }

  private static void createPrivate(Path directory) {
    try {
      if (!Files.isDirectory(directory)) {
        Files.createDirectories(directory);
        Files.setPosixFilePermissions(directory, PosixFilePermissions.fromString("rwx------"));
      }
    } catch (IOException e) {
      throw Failure.of("cannot create the data directory " + directory, e);
    }
  }
}
