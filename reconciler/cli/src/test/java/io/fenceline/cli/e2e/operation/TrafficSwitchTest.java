package io.fenceline.cli.e2e.operation;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import io.fenceline.cli.command.TestCluster;
import io.fenceline.cli.view.Exit;
import io.fenceline.testkit.Services;
import java.io.IOException;
import java.net.InetAddress;
import java.net.Socket;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** A real node moves a real HAProxy's traffic with the plan. */
class TrafficSwitchTest {
  private static final Duration WAIT_TIMEOUT = Duration.ofMinutes(2);
  private static final String CONFIGURATION =
      """
      global
        maxconn 20
        stats socket 127.0.0.1:%1$d level admin
      backend db
        server dc1 127.0.0.1:%1$d
        server dc2 127.0.0.1:%1$d disabled
      """;
  private static final String SWITCH =
      """
            - name: traffic
              driver: haproxy
              layer: workload
              required: false
              with:
                stats_sockets: ["127.0.0.1:%d"]
                hard_stop_after_seconds: 0
                server: {backend: db, name: %s}
      """;

  private final int port = Services.freePort();

  @Test
  void onlyTheOwnersServerIsOpenAfterEachOperation(@TempDir Path directory) throws Exception {
    Path file = Files.writeString(directory.resolve("haproxy.cfg"), CONFIGURATION.formatted(port));
    Process haproxy =
        new ProcessBuilder(
                Services.program("haproxy", "haproxy").toString(), "-db", "-f", file.toString())
            .redirectErrorStream(true)
            .redirectOutput(directory.resolve("haproxy.log").toFile())
            .start();
    try (TestCluster cluster = new TestCluster(directory)) {
      awaitOpen("dc1");
      cluster.commit(
          TestCluster.PLAN
              .replace("  dc2:\n", SWITCH.formatted(port, "dc1") + "  dc2:\n")
              .replace("fencing:", SWITCH.formatted(port, "dc2") + "fencing:"),
          true);
      cluster.start("n1");
      cluster.awaitReady();

      cluster.runLine("failover erp --to dc2 --planned").expect(Exit.DONE);
      awaitOpen("dc2");

      cluster.awaitReady();
      cluster.runLine("failover erp --to dc1").expect(Exit.DONE);
      awaitOpen("dc1");

      cluster.runLine("standby erp --site dc2").expect(Exit.DONE);
      assertThat(open()).containsExactly("dc1");
    } finally {
      haproxy.destroyForcibly().onExit().join();
    }
  }

  private void awaitOpen(String server) {
    await()
        .atMost(WAIT_TIMEOUT)
        .ignoreExceptionsInstanceOf(IOException.class)
        .untilAsserted(() -> assertThat(open()).containsExactly(server));
  }

  private List<String> open() throws IOException {
    try (Socket api = new Socket(InetAddress.getLoopbackAddress(), port)) {
      api.getOutputStream().write("show stat\n".getBytes(UTF_8));
      return new String(api.getInputStream().readAllBytes(), UTF_8)
          .lines()
          .filter(line -> line.startsWith("db,dc") && !line.contains(",MAINT,"))
          .map(line -> line.substring("db,".length(), "db,dc1".length()))
          .toList();
    }
  }
}
