package io.fenceline.cli.command;

import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import io.fenceline.model.access.TokenRole;
import io.fenceline.server.auth.TokenFile;
import io.fenceline.server.wiring.NodeServer;
import io.fenceline.server.wiring.ServerConfig;
import io.fenceline.support.CloseStack;
import io.fenceline.testkit.postgres.PostgresPair;
import java.io.IOException;
import java.io.InputStream;
import java.net.URI;
import java.net.URLConnection;
import java.nio.charset.StandardCharsets;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.attribute.PosixFilePermissions;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import org.eclipse.jgit.api.Git;

/** A repository with one plan, sites that are files, and real nodes in this process. */
public final class TestCluster implements AutoCloseable {
  public static final String PLAN =
      """
      apiVersion: fenceline/v1
      kind: AvailabilityPlan
      name: erp
      initial_owner: dc1
      sites:
        dc1:
          node: n1
          targets:
            - {name: db, driver: exec, run_on: leader, with: {command: switch, args: [dc1, db]}}
            - {name: edge, role: shield, driver: exec, with: {command: switch, args: [dc1, edge]}}
        dc2:
          node: n1
          targets:
            - {name: db, driver: exec, with: {command: switch, args: [dc2, db]}}
            - {name: edge, role: shield, driver: exec, with: {command: switch, args: [dc2, edge]}}
      fencing: {recheck_seconds: 1, retry_seconds: 0.5, backoff_seconds: 0.5}
      """;
  private static final String SWITCH =
      """
      #!/bin/sh
      cd "$(dirname "$0")"
      [ -f "$2.dark" ] && exit 75
      [ -f "$2.$3.$1-fails" ] && exit 1
      case $1 in
        check) [ -f "$2.$3" ] && echo '{"state":"FENCED","durable":true}' || echo '{"state":"NOT_FENCED"}' ;;
        fence | arm) : >"$2.$3" ;;
        unfence | disarm) rm -f "$2.$3" ;;
        renew) [ -f "$2.$3" ] ;;
        drill-lag) echo 0.25 ;;
        drill-copy) : >"$2.$3.copy"; while [ -f "$2.$3.copy-hangs" ]; do sleep 0.05; done ;;
        drill-promote) echo "open $2.$3.copy" ;;
        drill-check) [ -f "$2.$3.copy" ] ;;
        drill-remove) rm -f "$2.$3.copy" ;;
        *) exit 3 ;;
      esac
      """;

  private final Path directory;
  private final CloseStack running = new CloseStack();
  public final String token;
  private final List<String> urls = new ArrayList<>();

  public TestCluster(Path directory) throws Exception {
    this.directory = directory;
    Files.createDirectories(directory.resolve("repo/plans"));
    Files.writeString(directory.resolve("switch"), SWITCH);
    Files.setPosixFilePermissions(
        directory.resolve("switch"), PosixFilePermissions.fromString("rwx------"));
    createFlagFile("dc2.db");
    commit(PLAN, false);
    token = new TokenFile(directory.resolve("tokens")).create("oncall", TokenRole.ADMIN);
  }

  public List<String> serveArguments(String node, String... more) {
    List<String> args =
        new ArrayList<>(
            List.of(
                "serve",
                "--node=" + node,
                "--listen=127.0.0.1:0",
                "--poll-seconds=0.1",
                "--repo=" + directory.resolve("repo"),
                "--data-dir=" + directory.resolve(node),
                "--exec-dir=" + directory,
                "--tokens=" + directory.resolve("tokens")));
    for (String flag : more) {
      args.removeIf(usual -> usual.startsWith(flag.replaceFirst("=.*", "") + "="));
    }
    args.addAll(List.of(more));
    return args;
  }

  public static ServerConfig config(List<String> args) {
    var parsed = Main.parser(Map.of()).parseArgs(args.toArray(String[]::new));
    return ((ServeCommand) parsed.subcommand().commandSpec().userObject()).config();
  }

  /** Commands go to the nodes in the order that they were started. */
  public NodeServer start(String node, String... more) {
    return start(config(serveArguments(node, more)));
  }

  public NodeServer start(ServerConfig config) {
    NodeServer server = running.add(NodeServer.start(config));
    urls.add(server.url());
    return server;
  }

  public CommandRun run(String... args) {
    return CommandRun.of(
        Map.of("FENCELINE_SERVER", String.join(",", urls), "FENCELINE_TOKEN", token), args);
  }

  /** The words of a line, split at spaces. */
  public CommandRun runLine(String line) {
    return run(line.split(" ", -1));
  }

  public void awaitOutput(String line, String... wanted) {
    await()
        .atMost(Duration.ofMinutes(2))
        .untilAsserted(() -> assertThat(runLine(line).out()).contains(wanted));
  }

  public String metrics(NodeServer node) throws IOException {
    URLConnection request = URI.create(node.url() + "/metrics").toURL().openConnection();
    request.setRequestProperty("Authorization", "Bearer " + token);
    try (InputStream body = request.getInputStream()) {
      return new String(body.readAllBytes(), StandardCharsets.UTF_8);
    }
  }

  /** A copy of the plan whose devices are its own: their files begin with its name and a dash. */
  public String planWithOwnDevices(String name, String labels) throws IOException {
    createFlagFile(name + "-dc2.db");
    return PLAN.replace("name: erp", "name: " + name + "\nlabels: " + labels)
        .replace("args: [", "args: [" + name + "-");
  }

  public void awaitReady() {
    awaitOutput("status erp", "Ready to fail over");
  }

  /** Replaces the plan with one for two real servers, both on the node n1. */
  public void commitPlanOf(PostgresPair pair, String replicationMode) throws Exception {
    commit(
        """
        apiVersion: fenceline/v1
        kind: AvailabilityPlan
        name: erp
        initial_owner: dc1
        sites:
          dc1: {node: n1, targets: [{name: db, driver: postgres, with: %s}]}
          dc2: {node: n1, targets: [{name: db, driver: postgres, with: %s}]}
        fencing: {recheck_seconds: 1}
        replication: {mode: %s}
        """
            .formatted(pair.dc1().settingsYaml(), pair.dc2().settingsYaml(), replicationMode),
        false);
  }

  public void createFlagFile(String flag) throws IOException {
    Files.writeString(directory.resolve(flag), "");
  }

  public void deleteFlagFile(String flag) throws IOException {
    Files.delete(directory.resolve(flag));
  }

  public String commit(String plan, boolean amend) throws Exception {
    Path repo = directory.resolve("repo");
    Files.writeString(repo.resolve("plans/erp.yaml"), plan);
    try (Git git = Git.init().setDirectory(repo.toFile()).setInitialBranch("main").call()) {
      git.add().addFilepattern(".").call();
      return git.commit().setMessage("Change").setSign(false).setAmend(amend).call().name();
    }
  }

  @Override
  public void close() {
    running.close();
  }
}
