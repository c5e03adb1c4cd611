package io.fenceline.server.wiring;

import io.fenceline.api.RequestReader;
import io.fenceline.engine.Node;
import io.fenceline.engine.leader.WarmUp;
import io.fenceline.engine.port.Devices;
import io.fenceline.engine.port.Journal;
import io.fenceline.engine.port.Ports;
import io.fenceline.engine.port.Store;
import io.fenceline.engine.store.UnreadableRecordException;
import io.fenceline.plans.PlanReader;
import io.fenceline.plans.git.GitPlanSource;
import io.fenceline.plans.schema.DriverCatalog;
import io.fenceline.review.LiveState;
import io.fenceline.review.bot.ForgeBot;
import io.fenceline.server.auth.Authenticator;
import io.fenceline.server.auth.TokenFile;
import io.fenceline.server.devices.DirectoryHost;
import io.fenceline.server.devices.DriverDevices;
import io.fenceline.server.http.GitRoutes;
import io.fenceline.server.http.HttpApiServer;
import io.fenceline.server.metrics.NodeMetrics;
import io.fenceline.server.notify.Notifier;
import io.fenceline.server.plugins.Plugins;
import io.fenceline.server.release.RelaxGuard;
import io.fenceline.server.release.ReleaseLog;
import io.fenceline.server.runtime.LoopScheduler;
import io.fenceline.stores.etcd.EtcdStore;
import io.fenceline.stores.sqlite.SqliteJournal;
import io.fenceline.stores.sqlite.SqliteStore;
import io.fenceline.support.CloseStack;
import io.fenceline.support.DaemonThreads;
import io.fenceline.support.UserException;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.attribute.PosixFilePermissions;
import java.time.Duration;
import java.time.InstantSource;
import java.util.List;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.TimeUnit;
import java.util.function.Supplier;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * One running node. It builds the real adapters, gives them to the engine's {@link Node} as its
 * ports, and puts the HTTP API in front. {@code fenceline serve} and the demo start it.
 */
public final class NodeServer implements AutoCloseable {
  private static final Logger LOG = LoggerFactory.getLogger(NodeServer.class);

  /** The node limits its own stop. The extra time is for the case that its event loop has died. */
  private static final Duration STOP_TIMEOUT = Node.STOP_TIMEOUT.plusSeconds(5);

  private final CloseStack resources = new CloseStack();
  private final CompletableFuture<Optional<String>> ended = new CompletableFuture<>();
  private CompletableFuture<Void> ready = new CompletableFuture<>();
  private String url = "";

  private NodeServer() {}

  /**
   * Returns once the API listens. The store and the repository need not be reachable yet.
   *
   * @throws UserException if the configuration cannot work; nothing is then left open
   */
  public static NodeServer start(ServerConfig config) {
    NodeServer server = new NodeServer();
    try {
      server.open(config);
      return server;
    } catch (IOException | IllegalArgumentException e) {
      server.close();
      throw new UserException(String.valueOf(e.getMessage()));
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

  /** Waits until the node is closed or has halted. If it halted, the result says why. */
  public Optional<String> awaitEnd() {
    return ended.join();
  }

  /**
   * Gives up leadership, disarms self-fencing (or fences the site if it cannot), and closes all.
   */
  @Override
  public void close() {
    ended.complete(Optional.empty());
    resources.close();
  }

  private void open(ServerConfig config) throws IOException {
    createPrivateDirectory(config.dataDir());
    // The journal is opened first, because its lock keeps a second process out of the directory.
    Journal journal = resources.add(SqliteJournal.open(journalFile(config)));
    DriverCatalog drivers = Plugins.catalog(config.pluginDir()).onNode(config.node().name());
    DirectoryHost host = new DirectoryHost(config.secretsDir(), config.execDir(), config.dataDir());
    NodeMetrics metrics = resources.add(new NodeMetrics());
    Notifier notifier = resources.add(new Notifier(config.notifications(), config.node().name()));
    metrics.include(notifier);
    Store store = resources.add(store(config));
    RelaxGuard devices =
        resources.add(
            new RelaxGuard(
                resources.add(new DriverDevices(drivers.all(), host)), config.dataDir()));
    Ports ports =
        new Ports(
            store,
            journal,
            devices,
            resources.add(new GitPlanSource(config.git(), drivers)),
            resources.add(new LoopScheduler("site-loop", this::onLoopFailure)),
            resources.add(new LoopScheduler("leader-loop", this::onLoopFailure)),
            resources.add(new LoopScheduler("lease-loop", this::onLoopFailure)),
            new CompositeObserver(List.of(metrics, notifier)));
    Node node = node(config, ports);
    Authenticator tokens =
        new Authenticator(tokens(config), node.credentials(), InstantSource.system());
    Optional<ForgeBot> bot =
        Optional.ofNullable(config.reviews().bot())
            .map(
                settings ->
                    new ForgeBot(
                        settings,
                        config.git().withCacheDir(config.git().cacheDir().resolve("reviews")),
                        node,
                        drivers,
                        metrics::forgeFailed));
    // Listen before the node starts. If the port is in use, the node then exits without having
    // taken the lead, and the cluster sees no change of leader.
    url =
        resources
            .add(
                new HttpApiServer(
                    config.listen(),
                    node,
                    drivers,
                    tokens,
                    metrics,
                    config.dataDir(),
                    gitRoutes(config, node, drivers)))
            .url();
    resources.add(new CredentialWatcher(config, store, tokens, node.credentials()));
    logStartup(config);
    resources.add(new ReleaseLog(config.dataDir()).follow());
    notifier.start(node);
    node.start();
    devices.reportTo(node);
    DaemonThreads.named("api-warm-up").newThread(RequestReader::warmUp).start();
    ready = node.ready();
    if (config.node().mayLead()) {
      warmUp(node, ports.devices());
    }
    resources.add(() -> stop(node));
    bot.ifPresent(made -> resources.add(made).start());
    var unused = node.halted().thenAccept(reason -> ended.complete(Optional.of(reason)));
  }

  /**
   * Runs on its own thread and not on an event loop, since the node may be starting in the middle
   * of a real failover, which must not wait for it.
   */
  private static void warmUp(Node node, Devices devices) {
    var unused =
        node.firstActivePlan()
            .thenAcceptAsync(
                active -> {
                  var unusedReading = WarmUp.probe(active).map(devices::perform);
                  WarmUp.run(active);
                },
                task -> DaemonThreads.named("warm-up").newThread(task).start())
            .exceptionally(
                thrown -> {
                  LOG.debug("the warm-up ended early", thrown);
                  return null;
                });
  }

  private static GitRoutes gitRoutes(ServerConfig config, Node node, DriverCatalog drivers) {
    return new GitRoutes(
        files -> LiveState.of(node, node.repository(), PlanReader.inNode(drivers), files),
        node.repository()::requestGitRefresh,
        () -> Optional.ofNullable(config.reviews().webhookSecret()).map(Supplier::get));
  }

  private static Node node(ServerConfig config, Ports ports) {
    try {
      return new Node(config.node(), ports);
    } catch (UnreadableRecordException e) {
      throw new UserException(
          "cannot use the journal " + journalFile(config) + ": " + e.getMessage());
    }
  }

  private static Path journalFile(ServerConfig config) {
    return config.dataDir().resolve("journal.db");
  }

  private void logStartup(ServerConfig config) {
    LOG.info("node {} listens on {} and reads {}", config.node().name(), url, config.git());
    if (config.etcd() == null) {
      LOG.warn("no --etcd: the store is embedded in this node, and is not highly available");
    }
    if (config.tokens() == null) {
      LOG.info("the admin token is in {}", TokenFile.adminTokenPath(config.dataDir()));
    }
  }

  /**
   * An event loop that threw may have skipped a step. The node halts, because a restart loses
   * nothing and carrying on might.
   */
  private void onLoopFailure(Throwable thrown) {
    if (ended.complete(Optional.of("an internal error; the log has its stack trace"))) {
      LOG.error("an event loop failed", thrown);
    }
  }

  private static void stop(Node node) {
    node.stop().copy().orTimeout(STOP_TIMEOUT.toMillis(), TimeUnit.MILLISECONDS).join();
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

  private static void createPrivateDirectory(Path directory) {
    try {
      if (!Files.isDirectory(directory)) {
        Files.createDirectories(directory);
        Files.setPosixFilePermissions(directory, PosixFilePermissions.fromString("rwx------"));
      }
    } catch (IOException e) {
      throw UserException.of("cannot create the data directory " + directory, e);
    }
  }
}
