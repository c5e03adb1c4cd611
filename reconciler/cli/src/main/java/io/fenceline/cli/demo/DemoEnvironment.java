package io.fenceline.cli.demo;

import ch.qos.logback.classic.LoggerContext;
import ch.qos.logback.classic.spi.ILoggingEvent;
import ch.qos.logback.core.ConsoleAppender;
import ch.qos.logback.core.FileAppender;
import io.fenceline.api.ApiPath;
import io.fenceline.engine.NodeConfig;
import io.fenceline.model.access.TokenRole;
import io.fenceline.model.plan.NodeName;
import io.fenceline.plans.git.GitOptions;
import io.fenceline.server.auth.TokenFile;
import io.fenceline.server.http.ListenConfig;
import io.fenceline.server.notify.NotifyConfig;
import io.fenceline.server.wiring.NodeServer;
import io.fenceline.server.wiring.ServerConfig;
import io.fenceline.standins.site.StandInSite;
import io.fenceline.support.CloseStack;
import java.io.IOException;
import java.net.InetSocketAddress;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import java.util.UUID;
import java.util.concurrent.Executors;
import java.util.concurrent.ScheduledExecutorService;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicLong;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * What the demo runs on: two stand-in sites, a repository, a node, and a client that keeps writing.
 */
record DemoEnvironment(
    Path directory, StandInSite dc1, StandInSite dc2, DemoRepository repository, String url) {
  static final String PLAN = "erp-db";

  private static final NodeName NODE = new NodeName("demo");
  private static final Duration POLL = Duration.ofMillis(500);
  private static final Duration WRITE_EVERY = Duration.ofMillis(25);

  /** Everything that it starts is added to the resources. */
  static DemoEnvironment build(Path directory, CloseStack resources) throws IOException {
    Path secrets = Files.createDirectory(directory.resolve("secrets"));
    Path programs = Files.createDirectory(directory.resolve("exec"));
    StandInSite.installPrograms(programs);
    StandInSite dc1 = resources.add(site(directory, "dc1", "dc2", secrets));
    StandInSite dc2 = resources.add(site(directory, "dc2", "dc1", secrets));
    List<StandInSite> sites = List.of(dc1, dc2);
    Path repo = Files.createDirectory(directory.resolve("repo"));
    Path data = directory.resolve("node");
    logTo(directory.resolve("node.log"));
    ServerConfig config =
        new ServerConfig(
            new NodeConfig(NODE, true, POLL),
            GitOptions.of(repo.toString(), "main", "", data.resolve("git")),
            new ListenConfig(InetSocketAddress.createUnresolved("127.0.0.1", 0), null),
            null,
            data,
            programs,
            secrets,
            null,
            null,
            ServerConfig.Reviews.NONE,
            NotifyConfig.NONE);
    String url = resources.add(NodeServer.start(config)).url();
    // Created after the node's start, which stops JGit from reading the user's Git configuration.
    DemoRepository repository = new DemoRepository(repo);
    repository.create(NODE, sites);
    String viewer = TokenFile.inDataDirectory(data).create("workloads", TokenRole.VIEWER);
    for (StandInSite site : sites) {
      site.leaseAt(
          url + ApiPath.PLANS.slash(PLAN).slash("active").with("site", site.name()).text(), viewer);
    }
    resources.add(keepWriting(sites));
    return new DemoEnvironment(directory, dc1, dc2, repository, url);
  }

  static String bmcSecret(String site) {
    return site + "-bmc";
  }

  Path tokenFile() {
    return TokenFile.adminTokenPath(directory.resolve("node"));
  }

  String token() throws IOException {
    return Files.readString(tokenFile()).strip();
  }

  private static StandInSite site(Path directory, String name, String other, Path secrets)
      throws IOException {
    String password = UUID.randomUUID().toString();
    Files.writeString(secrets.resolve(bmcSecret(name)), password);
    return new StandInSite(directory.resolve(name), directory.resolve(other), password);
  }

  /**
   * A client that knows nothing of owners. It tries both sites in turn, one write at a time and
   * each with a higher number, so that the numbers order the two logs without a clock.
   */
  private static AutoCloseable keepWriting(List<StandInSite> sites) {
    ScheduledExecutorService client = Executors.newSingleThreadScheduledExecutor();
    AtomicLong number = new AtomicLong();
    var unused =
        client.scheduleWithFixedDelay(
            () -> sites.forEach(site -> site.sendWrite(number.incrementAndGet())),
            0,
            WRITE_EVERY.toMillis(),
            TimeUnit.MILLISECONDS);
    return client::shutdownNow;
  }

  /** Sends the node's log to a file, to keep it out of the demo's output. */
  private static void logTo(Path file) {
    LoggerContext context = (LoggerContext) LoggerFactory.getILoggerFactory();
    var root = context.getLogger(Logger.ROOT_LOGGER_NAME);
    FileAppender<ILoggingEvent> appender = new FileAppender<>();
    appender.setContext(context);
    appender.setFile(file.toString());
    appender.setEncoder(((ConsoleAppender<ILoggingEvent>) root.getAppender("stderr")).getEncoder());
    appender.start();
    root.detachAppender("stderr");
    root.addAppender(appender);
  }
}
