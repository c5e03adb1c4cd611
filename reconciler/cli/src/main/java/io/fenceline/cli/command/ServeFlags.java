package io.fenceline.cli.command;

import io.fenceline.engine.NodeConfig;
import io.fenceline.engine.api.HousekeepingConfig;
import io.fenceline.engine.store.Heartbeat;
import io.fenceline.model.plan.NodeName;
import io.fenceline.plans.git.GitOptions;
import io.fenceline.plans.signature.SignerKeyFiles;
import io.fenceline.review.bot.BotConfig;
import io.fenceline.server.wiring.ServerConfig;
import io.fenceline.stores.etcd.EtcdStore;
import io.fenceline.stores.etcd.EtcdTls;
import io.fenceline.stores.etcd.EtcdUser;
import io.fenceline.support.UserException;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.net.URI;
import java.net.UnknownHostException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Option;

/** The settings of a node, from flags or from a configuration file. */
final class ServeFlags {
  private static final Duration MIN_POLL_INTERVAL = Duration.ofMillis(50);
  private static final Duration MIN_UPKEEP_INTERVAL = Duration.ofMillis(500);
  private static final Duration MIN_HEARTBEAT_INTERVAL = Duration.ofMillis(20);
  private static final int MIN_REVISIONS = 10;

  @Option(names = "--repo", paramLabel = "URL|DIR", description = "The Git repository. Required.")
  private @Nullable String repo;

  @Option(
      names = "--branch",
      paramLabel = "NAME",
      description = "The branch to follow. Default: main.")
  private String branch = "main";

  @Option(
      names = "--path",
      paramLabel = "DIR",
      description = "The directory in the repository that contains plans/.")
  private String path = "";

  @Option(
      names = "--node",
      paramLabel = "NAME",
      converter = Converters.Name.class,
      description = "This node's name, which plans refer to. Default: the short host name.")
  private @Nullable String node;

  @Option(
      names = "--listen",
      paramLabel = "HOST:PORT",
      description = "The address of the API and the console. Default: 127.0.0.1:8420.")
  private InetSocketAddress listen = InetSocketAddress.createUnresolved("127.0.0.1", 8420);

  @Mixin private SecurityFlags security = new SecurityFlags();

  @Option(
      names = "--etcd",
      paramLabel = "URL",
      split = ",",
      description =
          "The etcd members, nearest first. Default: an embedded store, which is not highly available.")
  private List<URI> etcd = new ArrayList<>();

  @Option(
      names = "--data-dir",
      paramLabel = "DIR",
      description = "This node's data directory. Default: ~/.local/state/fenceline.")
  private @Nullable Path dataDir;

  @Option(
      names = "--exec-dir",
      paramLabel = "DIR",
      description = "The directory of the programs that the exec driver may run.")
  private @Nullable Path execDir;

  @Mixin private PluginFlag plugins = new PluginFlag();

  @Option(
      names = "--secrets-dir",
      paramLabel = "DIR",
      description = "The directory of secrets, with one file for each.")
  private @Nullable Path secretsDir;

  @Option(
      names = "--poll-seconds",
      paramLabel = "N",
      description = "How often the leader reads the repository. Default: 10.")
  private Duration poll = Duration.ofSeconds(10);

  @Option(
      names = "--report-seconds",
      paramLabel = "N",
      description =
          "The heartbeat interval. A node counts as down after six missed heartbeats. Default: 0.5.")
  private Duration heartbeatInterval = Heartbeat.INTERVAL;

  @Option(
      names = "--tokens",
      paramLabel = "FILE",
      description =
          "The file of hashed API tokens. Default: one in the data directory, whose first token is written to admin.token.")
  private @Nullable Path tokens;

  @Option(names = "--no-lead", description = "Never become the leader.")
  private boolean noLead;

  @Option(
      names = "--history-records",
      paramLabel = "N",
      description = "How many records of history a plan keeps. Default: 5000.")
  private int historyRecords = HousekeepingConfig.DEFAULT.keepHistoryRecords();

  @Option(names = "--no-compact", description = "Do not compact etcd, because something else does.")
  private boolean noCompact;

  @Option(
      names = "--keep-revisions",
      paramLabel = "N",
      description = "How many etcd revisions to keep when compacting. Default: 5000.")
  private long keepRevisions = HousekeepingConfig.DEFAULT.keepRevisions();

  @Option(
      names = "--upkeep-seconds",
      paramLabel = "N",
      description = "How often the leader compacts etcd and trims history. Default: 60.")
  private Duration upkeepInterval = HousekeepingConfig.DEFAULT.interval();

  @Option(
      names = "--etcd-prefix",
      paramLabel = "KEY",
      description = "The prefix of all keys in etcd. Default: /fenceline/.")
  private @Nullable String etcdPrefix;

  @Option(names = "--etcd-ca-file", paramLabel = "FILE", description = "PEM certificates to trust.")
  private @Nullable Path etcdCa;

  @Option(
      names = "--etcd-cert-file",
      paramLabel = "FILE",
      description = "A client certificate for etcd.")
  private @Nullable Path etcdCert;

  @Option(
      names = "--etcd-key-file",
      paramLabel = "FILE",
      description = "The PEM key of --etcd-cert-file.")
  private @Nullable Path etcdKey;

  @Option(
      names = "--git-username",
      paramLabel = "NAME",
      description = "The user name to send with --git-token-file.")
  private @Nullable String gitUsername;

  @Option(
      names = "--git-token-file",
      paramLabel = "FILE",
      description = "A file with a token for Git over HTTPS.")
  private @Nullable Path gitToken;

  @Option(names = "--git-ca-file", paramLabel = "FILE", description = "PEM certificates to trust.")
  private @Nullable Path gitCa;

  @Option(
      names = "--git-ssh-key-file",
      paramLabel = "FILE",
      description = "A private key for Git over SSH.")
  private @Nullable Path gitSshKey;

  @Option(
      names = "--git-known-hosts-file",
      paramLabel = "FILE",
      description = "The SSH host keys to trust.")
  private @Nullable Path gitKnownHosts;

  @Option(
      names = "--git-allowed-signers-file",
      paramLabel = "FILE",
      description = "Require signed commits, and trust these SSH keys.")
  private @Nullable Path gitAllowedSigners;

  @Option(
      names = "--git-gpg-keys-file",
      paramLabel = "FILE",
      description = "Require signed commits, and trust these GPG keys.")
  private @Nullable Path gitGpgKeys;

  @Option(
      names = "--git-timeout-seconds",
      paramLabel = "N",
      description = "The time-out of one Git fetch. Default: 60.")
  private Duration gitTimeout = Duration.ofMinutes(1);

  @Mixin private ForgeFlags forge = new ForgeFlags();

  @Mixin private NotifyFlags notifications = new NotifyFlags();

  @Option(
      names = "--log-format",
      paramLabel = "FORMAT",
      description = "text (the default) or json.")
  private LogFormat logFormat = LogFormat.TEXT;

  private enum LogFormat {
    TEXT,
    JSON
  }

  boolean logsJson() {
    return logFormat == LogFormat.JSON;
  }

  /** Under the home directory, so that a node finds its journal wherever it is started from. */
  static Path defaultDataDir(Map<String, String> environment) {
    String home = environment.getOrDefault("HOME", System.getProperty("user.home"));
    return Path.of(home, ".local", "state", "fenceline");
  }

  ServerConfig toConfig(Map<String, String> environment) {
    if (poll.compareTo(MIN_POLL_INTERVAL) < 0) {
      throw new UserException("--poll-seconds must be at least 0.05");
    }
    if (heartbeatInterval.compareTo(MIN_HEARTBEAT_INTERVAL) < 0
        || heartbeatInterval.compareTo(Heartbeat.INTERVAL) > 0) {
      throw new UserException("--report-seconds must be from 0.02 to 0.5");
    }
    Path data = (dataDir == null ? defaultDataDir(environment) : dataDir).toAbsolutePath();
    try {
      GitOptions git = git(data);
      security.requireEncrypted("--repo", git.displayRepo());
      return new ServerConfig(
          new NodeConfig(
              new NodeName(node == null ? hostName() : node),
              !noLead,
              poll,
              upkeep(),
              heartbeatInterval),
          git,
          security.listener(listen),
          etcd(),
          data,
          directory("--exec-dir", execDir),
          directory("--secrets-dir", secretsDir),
          plugins.directory(environment),
          tokens,
          reviews(git),
          notifications.toConfig(environment));
    } catch (IllegalArgumentException e) {
      throw new UserException(String.valueOf(e.getMessage()));
    }
  }

  private ServerConfig.Reviews reviews(GitOptions git) {
    ServerConfig.Reviews reviews = forge.toConfig(git);
    BotConfig bot = reviews.bot();
    if (bot != null) {
      security.requireEncrypted("--forge-url", bot.forge().apiUrl().toString());
    }
    return reviews;
  }

  private HousekeepingConfig upkeep() {
    if (historyRecords < HousekeepingConfig.MIN_HISTORY_RECORDS
        || historyRecords > HousekeepingConfig.MAX_HISTORY_RECORDS) {
      throw new UserException(
          "--history-records must be from "
              + HousekeepingConfig.MIN_HISTORY_RECORDS
              + " to "
              + HousekeepingConfig.MAX_HISTORY_RECORDS);
    }
    if (keepRevisions < MIN_REVISIONS) {
      throw new UserException("--keep-revisions must be at least " + MIN_REVISIONS);
    }
    if (upkeepInterval.compareTo(MIN_UPKEEP_INTERVAL) < 0) {
      throw new UserException("--upkeep-seconds must be at least 0.5");
    }
    return new HousekeepingConfig(
        upkeepInterval,
        !noCompact,
        keepRevisions,
        historyRecords,
        HousekeepingConfig.DEFAULT.forgetNodeAfter());
  }

  private GitOptions git(Path data) {
    if (repo == null || repo.isBlank()) {
      throw new UserException(
          "--repo is required: the URL or directory of the repository of plans");
    }
    if (gitTimeout.isZero()) {
      throw new UserException("--git-timeout-seconds must be more than 0");
    }
    return GitOptions.of(repo, branch, path, data.resolve("git"))
        .withToken(gitUsername, gitToken)
        .withCaFile(gitCa)
        .withSsh(gitSshKey, gitKnownHosts)
        .withSigners(new SignerKeyFiles(gitAllowedSigners, gitGpgKeys))
        .withTimeout(gitTimeout);
  }

  private ServerConfig.@Nullable Etcd etcd() {
    EtcdTls tls = new EtcdTls(etcdCa, etcdCert, etcdKey);
    EtcdUser user = security.etcdUser();
    etcd.forEach(member -> security.requireEncrypted("--etcd", member.toString()));
    if (!etcd.isEmpty()) {
      String prefix = etcdPrefix == null ? EtcdStore.DEFAULT_PREFIX : etcdPrefix;
      return new ServerConfig.Etcd(List.copyOf(etcd), prefix, tls, user);
    }
    // These flags show that --etcd was forgotten. The node would otherwise start with an embedded
    // store, and act on the same plans as the real cluster.
    if (etcdPrefix != null || user != null || !tls.equals(EtcdTls.DEFAULT)) {
      throw new UserException("the other --etcd-* flags need --etcd");
    }
    if (noLead) {
      throw new UserException("--no-lead needs --etcd: no other node can lead an embedded store");
    }
    return null;
  }

  /** Checked at start-up, so that a typo is not first noticed when a fence needs the directory. */
  private static @Nullable Path directory(String flag, @Nullable Path directory) {
    if (directory != null && !Files.isDirectory(directory)) {
      throw new UserException(flag + " " + directory + " is not a directory");
    }
    return directory;
  }

  private static String hostName() {
    try {
      return InetAddress.getLocalHost().getHostName().replaceFirst("\\..*", "");
    } catch (UnknownHostException e) {
      throw new UserException("this host's name does not resolve: name the node with --node");
    }
  }
}
