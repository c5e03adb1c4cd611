package io.fenceline.app.cli;

import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import io.fenceline.app.serve.Server;
import io.fenceline.app.serve.ServerConfig;
import io.fenceline.app.support.Resources;
import io.fenceline.app.tokens.Role;
import io.fenceline.app.tokens.TokenFile;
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
final class Estate implements AutoCloseable {
  static final String PLAN =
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
        *) exit 3 ;;
      esac
      """;

  private final Path directory;
  private final Resources running = new Resources();
  final String token;
  private final List<String> urls = new ArrayList<>();

  Estate(Path directory) throws Exception {
    this.directory = directory;
    Files.createDirectories(directory.resolve("repo/plans"));
    Files.writeString(directory.resolve("switch"), SWITCH);
    Files.setPosixFilePermissions(
        directory.resolve("switch"), PosixFilePermissions.fromString("rwx------"));
    set("dc2.db");
    commit(PLAN, false);
    token = new TokenFile(directory.resolve("tokens")).create("oncall", Role.ADMIN);
  }

  List<String> serve(String node, String... more) {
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

  static ServerConfig config(List<String> args) {
    var parsed = Main.parser(Map.of()).parseArgs(args.toArray(String[]::new));
    return ((ServeCommand) parsed.subcommand().commandSpec().userObject()).config();
  }

  /** Commands go to the nodes in the order that they were started. */
  Server start(String node, String... more) {
    return start(config(serve(node, more)));
  }

  Server start(ServerConfig config) {
    Server server = running.add(Server.start(config));
    urls.add(server.url());
    return server;
  }

  Run run(String... args) {
    return Run.of(
        Map.of("FENCELINE_SERVER", String.join(",", urls), "FENCELINE_TOKEN", token), args);
  }

  /** The words of a line, split at spaces. */
  Run type(String line) {
    return run(line.split(" ", -1));
  }

  void awaitOutput(String line, String... wanted) {
    await()
        .atMost(Duration.ofMinutes(2))
        .untilAsserted(() -> assertThat(type(line).out()).contains(wanted));
  }

  String metrics(Server node) throws IOException {
    URLConnection request = URI.create(node.url() + "/metrics").toURL().openConnection();
    request.setRequestProperty("Authorization", "Bearer " + token);
    try (InputStream body = request.getInputStream()) {
      return new String(body.readAllBytes(), StandardCharsets.UTF_8);
    }
  }

  /** A copy of the plan whose devices are its own: their files begin with its name and a dash. */
  String planOfItsOwn(String name, String labels) throws IOException {
    set(name + "-dc2.db");
    return PLAN.replace("name: erp", "name: " + name + "\nlabels: " + labels)
        .replace("args: [", "args: [" + name + "-");
  }

  void awaitReady() {
    awaitOutput("status erp", "Ready to fail over");
  }

  void set(String flag) throws IOException {
    Files.writeString(directory.resolve(flag), "");
  }

  void clear(String flag) throws IOException {
    Files.delete(directory.resolve(flag));
  }

  String commit(String plan, boolean amend) throws Exception {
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
