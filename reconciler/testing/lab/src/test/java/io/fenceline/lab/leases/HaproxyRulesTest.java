package io.fenceline.lab.leases;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.awaitility.Awaitility.await;

import com.sun.net.httpserver.HttpServer;
import io.fenceline.testkit.Services;
import io.fenceline.testkit.postgres.PostgresPair;
import java.io.IOException;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.net.URI;
import java.nio.file.Path;
import java.sql.SQLException;
import java.time.Duration;
import java.util.concurrent.Callable;
import java.util.concurrent.atomic.AtomicInteger;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/**
 * The example's rules for nodes that restart or disagree. The nodes are stubs; no database is ever
 * stopped.
 */
class HaproxyRulesTest {
  private final StubNode dc1 = new StubNode();
  private final StubNode dc2 = new StubNode();

  /** A node that names one site as active, or none. */
  private static final class StubNode implements AutoCloseable {
    private final int port = Services.freePort();
    private final AtomicInteger answers = new AtomicInteger();
    private volatile String active = "dc1";
    private volatile boolean quorum = true;
    private HttpServer server;

    void start() throws IOException {
      server = HttpServer.create(new InetSocketAddress(InetAddress.getLoopbackAddress(), port), 0);
      server.createContext(
          "/",
          exchange -> {
            try (exchange) {
              exchange.sendResponseHeaders(isOk(exchange.getRequestURI()) ? 200 : 503, -1);
            }
          });
      server.start();
    }

    private boolean isOk(URI request) {
      if (request.getPath().equals("/api/v1/availability-plans/erp-db/active")) {
        answers.incrementAndGet();
        return request.getQuery().equals("site=" + active + "&on_unknown=last");
      }
      return quorum || request.getPath().equals("/healthz");
    }

    /** Enough for several checks of each database. */
    void awaitQuestions() {
      int before = answers.get();
      until(() -> answers.get() > before + 20);
    }

    @Override
    public void close() {
      server.stop(0);
    }
  }

  @Test
  void onlyALostLeaseEndsASession(@TempDir Path directory) throws Exception {
    dc1.start();
    dc2.start();
    try (dc1;
        dc2;
        PostgresPair databases = PostgresPair.start();
        Haproxy proxy =
            Haproxy.start(
                directory,
                "token",
                new Haproxy.Site(databases.dc1().port(), dc1.port),
                new Haproxy.Site(databases.dc2().port(), dc2.port))) {
      int first = databases.dc1().port();
      until(() -> Session.destination(proxy) == first);
      try (Session old = Session.through(proxy)) {
        dc1.close();
        dc2.awaitQuestions();
        assertThat(old.serverPort()).as("while the owner's node is down").isEqualTo(first);

        dc2.quorum = false;
        dc1.quorum = false;
        dc1.active = "";
        dc1.start();
        dc1.awaitQuestions();
        assertThat(old.serverPort()).as("after it has restarted without etcd").isEqualTo(first);
        assertThat(Session.destination(proxy)).isEqualTo(first);

        dc1.active = "dc2";
        until(() -> proxy.program().output().contains("database/dc2 is UP"));
        assertThatThrownBy(() -> Session.destination(proxy))
            .as("while nodes without etcd disagree")
            .isInstanceOf(SQLException.class);

        dc1.quorum = true;
        until(() -> !old.connection().isValid(60));
        assertThat(Session.destination(proxy)).isEqualTo(databases.dc2().port());
        assertThat(databases.dc1().isStandby()).as("HAProxy ended it, not a restart").isFalse();
      }
    }
  }

  private static void until(Callable<Boolean> condition) {
    await().atMost(Duration.ofSeconds(90)).ignoreExceptions().until(condition);
  }
}
