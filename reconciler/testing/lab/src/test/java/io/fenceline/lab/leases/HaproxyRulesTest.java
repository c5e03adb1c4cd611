package io.fenceline.lab.leases;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.awaitility.Awaitility.await;

import com.sun.net.httpserver.HttpServer;
import io.fenceline.testkit.postgres.PostgresPair;
import java.io.IOException;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.nio.file.Path;
import java.sql.SQLException;
import java.time.Duration;
import java.util.Set;
import java.util.concurrent.Callable;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/**
 * The example's rules for nodes that disagree. The nodes are a stub; no database is ever stopped.
 */
class HaproxyRulesTest {
  private static final String FRESH_DC1 = "site=dc1";
  private static final String FRESH_DC2 = "site=dc2";
  private static final String LAST_DC1 = "site=dc1&on_unknown=last";
  private static final String LAST_DC2 = "site=dc2&on_unknown=last";

  /** The queries that are answered with 200. */
  private volatile Set<String> active = Set.of(FRESH_DC1, LAST_DC1);

  @Test
  void aFreshAnswerBeatsARepeatedOneATieServesNobodyAndALostLeaseEndsSessions(
      @TempDir Path directory) throws Exception {
    HttpServer nodes = stubNodes();
    int port = nodes.getAddress().getPort();
    try (PostgresPair databases = PostgresPair.start();
        Haproxy proxy =
            Haproxy.start(
                directory,
                "token",
                new Haproxy.Site(databases.dc1().port(), port),
                new Haproxy.Site(databases.dc2().port(), port))) {
      until(() -> Session.destination(proxy) == databases.dc1().port());
      try (Session old = Session.through(proxy)) {
        active = Set.of(LAST_DC1, LAST_DC2);
        until(
            () ->
                proxy.timesDown("fresh/dc1") == 1
                    && proxy.program().output().contains("database/dc2 is UP"));
        assertThatThrownBy(() -> Session.destination(proxy)).isInstanceOf(SQLException.class);

        active = Set.of(LAST_DC1, LAST_DC2, FRESH_DC2);
        until(() -> Session.destination(proxy) > 0);
        for (int i = 0; i < 4; i++) {
          assertThat(Session.destination(proxy)).isEqualTo(databases.dc2().port());
        }

        assertThat(old.serverPort()).isEqualTo(databases.dc1().port());
        active = Set.of(LAST_DC2, FRESH_DC2);
        until(() -> !old.connection().isValid(60));
        assertThat(databases.dc1().isStandby()).as("HAProxy ended it, not a restart").isFalse();
      }
    } finally {
      nodes.stop(0);
    }
  }

  private HttpServer stubNodes() throws IOException {
    HttpServer nodes =
        HttpServer.create(new InetSocketAddress(InetAddress.getLoopbackAddress(), 0), 0);
    nodes.createContext(
        "/api/v1/availability-plans/erp-db/active",
        exchange -> {
          try (exchange) {
            exchange.sendResponseHeaders(
                active.contains(exchange.getRequestURI().getQuery()) ? 200 : 503, -1);
          }
        });
    nodes.start();
    return nodes;
  }

  private static void until(Callable<Boolean> condition) {
    await().atMost(Duration.ofSeconds(90)).ignoreExceptions().until(condition);
  }
}
