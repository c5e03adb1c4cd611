package io.fenceline.cli.e2e.store;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import com.sun.net.httpserver.HttpServer;
import io.fenceline.cli.command.CommandRun;
import io.fenceline.cli.command.TestCluster;
import io.fenceline.cli.view.Exit;
import io.fenceline.server.wiring.NodeServer;
import io.fenceline.testkit.Services;
import io.fenceline.testkit.etcd.EtcdCluster;
import java.io.IOException;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.atomic.AtomicInteger;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;
import org.junit.jupiter.api.io.TempDir;

/** The client commands while nodes, or a real etcd, are away. */
@Timeout(300)
class CommandsDuringOutageTest {
  @TempDir Path directory;

  @Test
  void withTheStoreFrozenEveryCommandEndsAndSaysSo() throws Exception {
    try (EtcdCluster etcd = EtcdCluster.start(1);
        TestCluster cluster = new TestCluster(directory)) {
      cluster.start("n1", "--etcd=" + etcd.endpointList());
      cluster.awaitReady();
      etcd.freeze(0);

      // The client waits five seconds, so "no node answers" would mean that the node hung.
      assertThat(cluster.runLine("lease erp --site dc1").expect(Exit.COULD_NOT_RUN).out())
          .startsWith("unknown: the store");
      for (String line : List.of("history erp", "failover erp --to dc2", "pause erp")) {
        assertThat(cluster.runLine(line).expect(Exit.COULD_NOT_RUN).err())
            .contains("etcd")
            .doesNotContain("no node answers");
      }
      cluster.awaitOutput("status erp", "STALE: node n1 cannot reach the store", "owner dc1");
      cluster.runLine("status").expect(Exit.COULD_NOT_RUN);

      etcd.thaw(0);
      cluster.awaitOutput("lease erp --site dc1", "active at generation 1: dc1 holds");
      assertThat(cluster.runLine("status erp").out()).doesNotContain("paused");
    }
  }

  @Test
  void aCommandPassesNodesThatAreDownOrCutOff() throws Exception {
    try (EtcdCluster etcd = EtcdCluster.start(1);
        TestCluster cluster = new TestCluster(directory)) {
      NodeServer down = cluster.start("down", "--etcd=" + etcd.endpointList(), "--no-lead");
      cluster.start("cut-off", "--etcd=http://127.0.0.1:" + Services.freePort());
      cluster.start("n1", "--etcd=" + etcd.endpointList());
      down.close();
      cluster.awaitReady();
      assertThat(
              cluster.runLine("lease erp --site dc1 -o json").json().path("answered_by").asString())
          .isEqualTo("n1");
      cluster.runLine("failover erp --to dc2").expect(Exit.DONE);
    }
  }

  @Test
  void aFailoverIsFollowedThroughTheLossOfTheNodeThatTookIt() throws Exception {
    try (EtcdCluster etcd = EtcdCluster.start(1);
        TestCluster cluster = new TestCluster(directory)) {
      NodeServer first = cluster.start("first", "--etcd=" + etcd.endpointList());
      cluster.start("n1", "--etcd=" + etcd.endpointList());
      cluster.awaitReady();
      cluster.createFlagFile("dc1.db.fence-fails");
      var waiting =
          CompletableFuture.supplyAsync(
              () -> cluster.runLine("failover erp --to dc2 --keep-waiting"));
      cluster.awaitOutput("status erp", "BLOCKED");
      first.close();
      cluster.deleteFlagFile("dc1.db.fence-fails");
      assertThat(waiting.join().expect(Exit.DONE).out())
          .containsOnlyOnce("REVOKED")
          .contains("COMPLETED");
    }
  }

  @Test
  void aCommandWhoseAnswerIsLostIsNotSentAgain() throws IOException {
    AtomicInteger posts = new AtomicInteger();
    HttpServer node =
        HttpServer.create(new InetSocketAddress(InetAddress.getLoopbackAddress(), 0), 0);
    node.createContext(
        "/",
        exchange -> {
          try (exchange) {
            if (exchange.getRequestMethod().equals("POST")) {
              posts.incrementAndGet();
              return;
            }
            exchange.getResponseHeaders().set("Content-Type", "application/json");
            exchange.sendResponseHeaders(200, 0);
            exchange.getResponseBody().write("{\"items\":[]}".getBytes(UTF_8));
          }
        });
    node.start();
    try {
      String url = "http://127.0.0.1:" + node.getAddress().getPort();
      CommandRun run =
          CommandRun.of(
              Map.of("FENCELINE_TOKEN", "t"), "abort", "erp", "--server", url + "," + url);
      assertThat(run.expect(Exit.UNKNOWN).out()).contains("may have run", "fenceline history erp");
      assertThat(posts).hasValue(1);
    } finally {
      node.stop(0);
    }
  }
}
