package io.fenceline.drivers.redfish;

import static io.fenceline.drivers.TestHost.call;
import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import com.sun.net.httpserver.HttpServer;
import io.fenceline.driver.Settings;
import io.fenceline.drivers.TestHost;
import io.fenceline.drivers.redfish.RedfishClient.RedfishResource;
import io.fenceline.standins.redfish.PowerSwitch;
import io.fenceline.standins.redfish.RedfishBmc;
import java.io.IOException;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.nio.file.Path;
import java.util.Map;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;

class RedfishClientTest {
  private static final InetSocketAddress ANY_PORT =
      new InetSocketAddress(InetAddress.getLoopbackAddress(), 0);

  private final TestHost host = new TestHost(Path.of(""));
  private HttpServer server;

  @BeforeEach
  void start() throws IOException {
    server = HttpServer.create(ANY_PORT, 0);
    server.start();
  }

  @AfterEach
  void stop() {
    server.stop(0);
  }

  private void serve(String path, int status, String location, String body) {
    server.createContext(
        path,
        exchange -> {
          try (exchange) {
            exchange.getResponseHeaders().set("Location", location);
            exchange.sendResponseHeaders(status, 0);
            exchange.getResponseBody().write(body.getBytes(UTF_8));
          }
        });
  }

  private RedfishClient client(String url) {
    Map<String, Object> settings =
        Map.of(
            "url",
            url,
            "username",
            "fence",
            "password",
            host.store("bmc", "s3cret"),
            "connect_seconds",
            60);
    return new RedfishClient(new Settings(settings), host, System::nanoTime);
  }

  private RedfishResource get(String path) {
    return client("http://127.0.0.1:" + server.getAddress().getPort()).get(path, call().deadline());
  }

  @Test
  void followsRedirectsOnlyWithinTheBmc() {
    try (RedfishBmc other =
        RedfishBmc.start(ANY_PORT, "other", "other", PowerSwitch.unwired(true))) {
      serve("/near", 308, "/document", "");
      serve("/document", 200, "", "{}");
      serve("/far", 307, other.url() + "/redfish/v1", "");
      serve("/loop", 302, "/loop", "");
      assertThat(get("/near").document().isObject()).isTrue();
      assertThatThrownBy(() -> get("/far")).hasMessageContaining("not followed");
      assertThatThrownBy(() -> get(other.url())).hasMessageContaining("not followed");
      assertThatThrownBy(() -> get("/loop")).hasMessageContaining("circle");
      assertThat(other.requests()).isZero();
    }
  }

  @Test
  void refusesMalformedRepliesAndQuotesNoPassword() {
    serve("/huge", 200, "", " ".repeat(2 << 20) + "{}");
    serve("/page", 200, "", "<html>");
    serve("/echo", 403, "", "{\"error\":{\"message\":\"s3cret\\nexpired\"}}");
    assertThatThrownBy(() -> get("/huge")).hasMessageContaining("larger than 1 MiB");
    assertThatThrownBy(() -> get("/page")).hasMessageContaining("not a JSON object");
    assertThatThrownBy(() -> get("/echo")).hasMessageContaining("HTTP 403 (*** expired)");
  }
}
