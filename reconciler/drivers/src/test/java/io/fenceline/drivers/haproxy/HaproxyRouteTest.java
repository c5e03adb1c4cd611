package io.fenceline.drivers.haproxy;

import static io.fenceline.drivers.TestHost.call;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.fenceline.conformance.Fault;
import io.fenceline.conformance.Repair;
import io.fenceline.conformance.RouteConformance;
import io.fenceline.driver.Driver;
import io.fenceline.driver.Outcome.Kind;
import io.fenceline.driver.RouteDevice;
import io.fenceline.driver.RouteReading.Pointing;
import io.fenceline.driver.Settings;
import io.fenceline.drivers.TestHost;
import io.fenceline.drivers.support.NoAnswerException;
import java.io.IOException;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** A real HAProxy whose servers all start disabled, as the manual has them. */
class HaproxyRouteTest extends RouteConformance {
  private Haproxy proxy;
  private FaultyMaster master;

  @BeforeEach
  void start(@TempDir Path directory) throws IOException {
    proxy = new Haproxy(directory);
    master = new FaultyMaster(proxy);
  }

  @AfterEach
  void stop() throws IOException {
    if (proxy != null) {
      master.close();
      proxy.close();
    }
  }

  @Test
  void aReloadSendsNobodyToANonOwnerAndAMoveEndsTheOldProcessesSessions() throws Exception {
    RouteDevice route = open(settings());
    assertThat(route.point(call(), destination("dc2")).kind()).isEqualTo(Kind.DONE);
    try (FrontendClient before = client()) {
      assertThat(before.write()).isTrue();
      proxy.reload();
      assertThat(sendsClientsTo("dc1")).isFalse();
      assertThat(route.readRoute(call(), destination("dc2")).pointing())
          .isEqualTo(Pointing.ELSEWHERE);
      assertThat(route.point(call(), destination("dc2")).kind()).isEqualTo(Kind.DONE);
      assertThat(before.write()).isTrue();

      try (FrontendClient after = client()) {
        assertThat(after.write()).isTrue();
        assertThat(route.point(call(), destination("dc1")).kind()).isEqualTo(Kind.DONE);
        assertThat(before.write()).isFalse();
        assertThat(after.write()).isFalse();
      }
    }
    assertThat(sendsClientsTo("dc1")).isTrue();
  }

  @Test
  void aServerThatSomeoneEnablesOrDrainsIsCorrectedWhileAnotherInstanceIsDown() throws Exception {
    RouteDevice route =
        open(
            Map.of(
                "master_sockets",
                List.of(proxy.file("absent"), proxy.file("master")),
                "backend",
                "routed",
                "servers",
                Map.of("dc2", "second")));
    assertThat(route.point(call(), destination("dc1")).kind()).isEqualTo(Kind.NO_ANSWER);
    for (String command : List.of("routed/second state ready", "routed/dc1 state drain")) {
      assertThatThrownBy(() -> route.readRoute(call(), destination("dc1")))
          .isInstanceOf(NoAnswerException.class);
      proxy.run("set server " + command);
      assertThat(route.readRoute(call(), destination("dc1")).pointing())
          .isEqualTo(Pointing.ELSEWHERE);
      route.point(call(), destination("dc1"));
      assertThat(sendsClientsTo("dc1")).isTrue();
      assertThat(sendsClientsTo("dc2")).isFalse();
    }
  }

  @Test
  void aStandbyWithNoServerIsReportedBeforeAMoveAndTheOwnerIsStillServed() throws Exception {
    RouteDevice route = open(Map.of("master_sockets", master.sockets(), "backend", "routed"));
    assertThat(route.readRoute(call(), destination("dc1")).pointing())
        .isEqualTo(Pointing.ELSEWHERE);
    assertThat(route.point(call(), destination("dc1")).kind()).isEqualTo(Kind.DONE);

    assertThat(sendsClientsTo("dc1")).isTrue();
    assertThatThrownBy(() -> route.readRoute(call(), destination("dc1")))
        .hasMessageContaining("has no server dc2, only dc1, second");
    assertThat(route.point(call(), destination("dc2")).detail())
        .contains("has no server dc2, only dc1, second");
    assertThat(sendsClientsTo("dc1")).isTrue();
  }

  @Override
  protected Driver driver() {
    return new HaproxyRouteDriver();
  }

  @Override
  protected Map<String, Object> settings() {
    return Map.of(
        "master_sockets",
        master.sockets(),
        "backend",
        "routed",
        "servers",
        Map.of("dc2", "second"));
  }

  /** Tries two clients, since the backend takes its servers in turn. */
  @Override
  protected boolean sendsClientsTo(String site) throws IOException {
    BackendServer server = site.equals("dc1") ? proxy.server : proxy.secondServer;
    int before = server.writes.get();
    for (int i = 0; i < 2; i++) {
      FrontendClient.canWrite("127.0.1.5", proxy.routedPort);
    }
    return server.writes.get() > before;
  }

  @Override
  protected Repair cause(Fault fault) {
    return master.cause(fault);
  }

  @Override
  protected int openConnections() {
    return master.openConnections();
  }

  private FrontendClient client() throws IOException {
    return new FrontendClient("127.0.1.5", proxy.routedPort);
  }

  private RouteDevice open(Map<String, Object> settings) {
    return (RouteDevice) driver().open(new Settings(settings), new TestHost(Path.of("")));
  }
}
