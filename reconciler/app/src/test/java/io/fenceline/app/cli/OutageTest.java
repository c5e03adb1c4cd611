package io.fenceline.app.cli;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import com.sun.net.httpserver.HttpServer;
import io.fenceline.app.client.Exit;
import io.fenceline.app.serve.Server;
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
class OutageTest {
  @TempDir Path directory;

  @Test
  void withTheStoreFrozenEveryCommandEndsAndSaysSo() throws Exception {
    try (EtcdCluster etcd = EtcdCluster.start(1);
        Estate estate = new Estate(directory)) {
      estate.start("n1", "--etcd=" + etcd.endpointList());
      estate.awaitReady();
      etcd.freeze(0);

      // The client waits five seconds, so "no node answers" would mean that the node hung.
      assertThat(estate.type("lease erp --site dc1").expect(Exit.COULD_NOT_RUN).out())
          .startsWith("unknown: the store");
      for (String line : List.of("history erp", "failover erp --to dc2", "pause erp")) {
        assertThat(estate.type(line).expect(Exit.COULD_NOT_RUN).err())
            .contains("etcd")
            .doesNotContain("no node answers");
      }
      estate.awaitOutput("status erp", "STALE: node n1 cannot reach the store", "owner dc1");
      estate.type("status").expect(Exit.COULD_NOT_RUN);

      etcd.thaw(0);
      estate.awaitOutput("lease erp --site dc1", "active at generation 1: dc1 holds");
      assertThat(estate.type("status erp").out()).doesNotContain("paused");
    }
  }

  @Test
  void aCommandPassesNodesThatAreDownOrCutOff() throws Exception {
    try (EtcdCluster etcd = EtcdCluster.start(1);
        Estate estate = new Estate(directory)) {
      Server down = estate.start("down", "--etcd=" + etcd.endpointList(), "--no-lead");
      estate.start("cut-off", "--etcd=http://127.0.0.1:" + Services.freePort());
      estate.start("n1", "--etcd=" + etcd.endpointList());
      down.close();
      estate.awaitReady();
      assertThat(estate.type("lease erp --site dc1 -o json").json().path("answered_by").asString())
          .isEqualTo("n1");
      estate.type("failover erp --to dc2").expect(Exit.DONE);
    }
  }

  @Test
  void aFailoverIsFollowedThroughTheLossOfTheNodeThatTookIt() throws Exception {
    try (EtcdCluster etcd = EtcdCluster.start(1);
        Estate estate = new Estate(directory)) {
      Server first = estate.start("first", "--etcd=" + etcd.endpointList());
      estate.start("n1", "--etcd=" + etcd.endpointList());
      estate.awaitReady();
      estate.set("dc1.db.fence-fails");
      var waiting =
          CompletableFuture.supplyAsync(() -> estate.type("failover erp --to dc2 --keep-waiting"));
      estate.awaitOutput("status erp", "BLOCKED");
      first.close();
      estate.clear("dc1.db.fence-fails");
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
      Run run = Run.of(Map.of("FENCELINE_TOKEN", "t"), "abort", "erp", "--server", url + "," + url);
      assertThat(run.expect(Exit.UNKNOWN).out())
          .contains("may have acted", "fenceline history erp");
      assertThat(posts).hasValue(1);
    } finally {
      node.stop(0);
    }
  }
}
