package io.fenceline.drivers.kubernetes;

import static org.assertj.core.api.Assertions.assertThat;

import com.sun.net.httpserver.HttpServer;
import io.fenceline.driver.Settings;
import io.fenceline.drivers.TestHost;
import io.fenceline.drivers.support.HttpsClient;
import io.fenceline.drivers.support.TlsSettings;
import io.fenceline.drivers.support.UrlOrigin;
import java.io.IOException;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.nio.file.Path;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.atomic.AtomicInteger;
import org.junit.jupiter.api.Test;

/** What the real API server cannot be made to do on demand. */
class KubernetesClientTest {
  @Test
  void aRequestThatIsShedIsSentAgain() throws IOException {
    AtomicInteger requests = new AtomicInteger();
    HttpServer server =
        HttpServer.create(new InetSocketAddress(InetAddress.getLoopbackAddress(), 0), 0);
    server.createContext(
        "/",
        exchange -> {
          try (exchange) {
            exchange.getResponseHeaders().set("Retry-After", "0");
            exchange.sendResponseHeaders(requests.incrementAndGet() == 1 ? 429 : 404, -1);
          }
        });
    server.start();
    try {
      Settings settings =
          new Settings(
              Map.of(
                  "url",
                  "http://127.0.0.1:" + server.getAddress().getPort(),
                  "connect_seconds",
                  60));
      KubernetesClient api =
          new KubernetesClient(
              new HttpsClient("the API server", settings, 1),
              UrlOrigin.of(settings, "url"),
              TlsSettings.of(settings, new TestHost(Path.of(""))),
              Optional.empty(),
              TestHost.call().deadline());
      assertThat(api.find("/api/v1/nodes/n1")).isEmpty();
      assertThat(requests).hasValue(2);
    } finally {
      server.stop(0);
    }
  }
}
