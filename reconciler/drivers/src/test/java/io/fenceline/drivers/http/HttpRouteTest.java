package io.fenceline.drivers.http;

import static io.fenceline.drivers.TestHost.call;
import static org.assertj.core.api.Assertions.assertThat;

import io.fenceline.conformance.Fault;
import io.fenceline.conformance.Relay;
import io.fenceline.conformance.Repair;
import io.fenceline.conformance.RouteConformance;
import io.fenceline.driver.Driver;
import io.fenceline.driver.Outcome;
import io.fenceline.driver.RouteDevice;
import io.fenceline.driver.RouteReading.Pointing;
import io.fenceline.driver.Settings;
import io.fenceline.drivers.TestHost;
import io.fenceline.drivers.http.TestServer.Asked;
import io.fenceline.drivers.http.TestServer.Said;
import java.io.IOException;
import java.nio.file.Path;
import java.util.Map;
import org.jspecify.annotations.Nullable;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;

/** A load balancer that is two variables. */
class HttpRouteTest extends RouteConformance {
  private volatile String site = "";
  private volatile boolean held;
  private volatile boolean working;
  private volatile @Nullable Fault fault;
  private TestServer server;
  private Relay relay;

  @BeforeEach
  void start() throws IOException {
    server = TestServer.plain();
    server.behaviour = this::answer;
    relay = new Relay(server.port());
  }

  @AfterEach
  void stop() throws IOException {
    relay.close();
    server.close();
  }

  @Test
  void aHookNeedsNoCheckAndIsToldTheOwner() {
    server.behaviour = asked -> new Said(asked.line().endsWith("/check") ? 501 : 204, "");
    Settings settings = new Settings(Map.of("url", "http://127.0.0.1:" + server.port() + "/lb"));
    RouteDevice hook = (RouteDevice) driver().open(settings, new TestHost(Path.of("")));
    assertThat(hook.point(call(), destination("dc2")).kind()).isEqualTo(Outcome.Kind.DONE);
    assertThat(hook.readRoute(call(), destination("dc2")).pointing()).isEqualTo(Pointing.UNCHECKED);
    assertThat(server.asked.get(0).line()).isEqualTo("POST /lb/point");
    assertThat(server.asked.get(0).body().toString())
        .contains(
            "\"generation\":7",
            "\"other_sites\":[\"dc1\"]",
            "\"owner\":\"dc2\"",
            "\"owner_host\":\"192.0.2.2\"",
            "\"owner_port\":5432");
  }

  private Said answer(Asked asked) {
    if (fault == Fault.ECHOING) {
      return new Said(403, asked.headers().getFirst("Authorization"));
    }
    String action = asked.body().path("action").asString();
    switch (action) {
      case "point" -> site = fault == Fault.LYING ? site : asked.body().path("owner").asString();
      case "hold", "release" -> held = action.equals("hold");
      default -> {
        return new Said(200, "{\"points_at\":\"%s\",\"held\":%s}".formatted(site, held));
      }
    }
    return new Said(action.equals("hold") && working ? 202 : 204, "");
  }

  @Override
  protected Driver driver() {
    return new HttpRouteDriver();
  }

  @Override
  protected Map<String, Object> settings() {
    return Map.of(
        "url", "http://127.0.0.1:" + relay.port(), "hold", true, "token", Map.of("secret", "api"));
  }

  @Override
  protected Map<String, String> secrets() {
    return Map.of("api", "t0ken-of-the-balancer");
  }

  @Override
  protected boolean sendsClientsTo(String asked) {
    return site.equals(asked);
  }

  @Override
  protected boolean isHeld() {
    return held;
  }

  @Override
  protected Repair beginWork() {
    working = true;
    return () -> working = false;
  }

  @Override
  protected Repair cause(Fault wanted) {
    if (wanted == Fault.DEAD || wanted == Fault.HUNG) {
      return wanted == Fault.DEAD ? relay.kill() : relay.hang();
    }
    fault = wanted;
    return () -> fault = null;
  }

  @Override
  protected int openConnections() {
    return relay.openConnections();
  }
}
