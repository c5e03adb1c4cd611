package io.fenceline.drivers.haproxy;

import static org.awaitility.Awaitility.await;

import io.fenceline.driver.Deadline;
import io.fenceline.drivers.support.NoAnswerException;
import io.fenceline.testkit.Services;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import org.awaitility.core.ConditionFactory;

/** A real HAProxy in master-worker mode, with two sites' servers behind each frontend. */
final class Haproxy implements AutoCloseable {
  static final Duration TIMEOUT = Duration.ofSeconds(60);

  private static final String CONFIGURATION =
      """
      global
        nbthread 2
        maxconn 200
        stats socket DIR/stats level admin
        stats socket DIR/viewer level user
        stats socket 127.0.0.1:API_PORT level admin
      defaults
        mode tcp
        timeout connect 1m
        timeout client 1h
        timeout server 1h
      frontend clients
        bind 127.0.0.1:TCP_PORT
        acl never_used src -f DIR/unused.acl
        acl not_by_address ssl_fc_sni -f DIR/names.acl
        tcp-request connection reject if { src -f DIR/shield.acl }
        tcp-request content reject if { src -f DIR/shield.acl }
        use_backend other if { src 127.0.9.9 }
        default_backend db
      backend db
        balance first
        server dc1 127.0.0.1:SERVER_PORT
        server dc2 127.0.0.1:SERVER_PORT disabled
      backend other
        server dc1 127.0.0.1:SERVER_PORT
      listen routed
        bind 127.0.0.1:ROUTED_PORT
        default-server disabled
        server dc1 127.0.0.1:SERVER_PORT
        server second 127.0.0.1:SECOND_PORT
      listen web
        mode http
        bind 127.0.0.1:HTTP_PORT
        http-reuse always
        tcp-request connection reject if { src -f DIR/web.acl }
        tcp-request content reject if { src -f DIR/web.acl }
        server dc1 127.0.0.1:SERVER_PORT pool-purge-delay 1h
      """;

  final int tcpPort = Services.freePort();
  final int httpPort = Services.freePort();
  final int apiPort = Services.freePort();
  final int routedPort = Services.freePort();
  final BackendServer server = new BackendServer();
  final BackendServer secondServer = new BackendServer();

  private final Path directory;
  private final Process master;

  Haproxy(Path parent) throws IOException {
    String program = Services.program("haproxy", "haproxy").toString();
    directory = Files.createTempDirectory(parent, "h");
    for (String acl : List.of("shield.acl", "unused.acl", "names.acl", "web.acl")) {
      Files.createFile(directory.resolve(acl));
    }
    Files.writeString(
        directory.resolve("cfg"),
        CONFIGURATION
            .replace("API_PORT", "" + apiPort)
            .replace("TCP_PORT", "" + tcpPort)
            .replace("HTTP_PORT", "" + httpPort)
            .replace("SERVER_PORT", "" + server.port())
            .replace("ROUTED_PORT", "" + routedPort)
            .replace("SECOND_PORT", "" + secondServer.port())
            .replace("DIR", directory.toString()));
    master =
        new ProcessBuilder(program, "-W", "-db", "-S", file("master"), "-f", file("cfg"))
            .redirectErrorStream(true)
            .redirectOutput(directory.resolve("log").toFile())
            .start();
    awaitWorkerOtherThan("none");
  }

  String file(String name) {
    return directory.resolve(name).toString();
  }

  /** Runs a command in the current worker, as an operator would. */
  String run(String command) {
    return RuntimeApiSocket.parse(file("master"))
        .exchange("@1 " + command, Deadline.after(TIMEOUT));
  }

  void reload() throws IOException, InterruptedException {
    String before = workerPid();
    new ProcessBuilder("sh", "-c", "kill -USR2 " + master.pid()).start().waitFor();
    awaitWorkerOtherThan(before);
    // Until the old worker has heard of it, that one accepts connections too.
    eventually()
        .until(
            () ->
                !RuntimeApiSocket.parse(file("master"))
                    .exchange("@!" + before + " show info", Deadline.after(TIMEOUT))
                    .contains("Stopping: 0"));
  }

  static ConditionFactory eventually() {
    return await()
        .atMost(TIMEOUT)
        .pollDelay(Duration.ZERO)
        .pollInterval(Duration.ofMillis(10))
        .ignoreException(NoAnswerException.class);
  }

  @Override
  public void close() throws IOException {
    List<ProcessHandle> workers = master.descendants().toList();
    master.destroyForcibly().onExit().join();
    workers.forEach(ProcessHandle::destroyForcibly);
    server.close();
    secondServer.close();
  }

  private String workerPid() {
    return run("show info")
        .lines()
        .filter(line -> line.startsWith("Pid: "))
        .map(line -> line.substring(5))
        .findFirst()
        .orElse("");
  }

  private void awaitWorkerOtherThan(String pid) {
    eventually().until(this::workerPid, now -> !now.isEmpty() && !now.equals(pid));
  }
}
