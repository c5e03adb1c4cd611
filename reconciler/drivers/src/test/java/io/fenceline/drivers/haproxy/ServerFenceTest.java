package io.fenceline.drivers.haproxy;

import static io.fenceline.driver.FenceState.FENCED;
import static io.fenceline.driver.FenceState.NOT_FENCED;
import static io.fenceline.driver.FenceState.UNKNOWN;
import static io.fenceline.driver.Outcome.Kind.DONE;
import static io.fenceline.driver.Outcome.Kind.FAILED;
import static io.fenceline.driver.Outcome.Kind.NO_ANSWER;
import static io.fenceline.drivers.TestHost.call;
import static org.assertj.core.api.Assertions.assertThat;

import io.fenceline.driver.Call;
import io.fenceline.driver.Fence;
import io.fenceline.driver.Perimeter;
import io.fenceline.driver.Reading;
import io.fenceline.driver.Settings;
import io.fenceline.drivers.TestHost;
import java.io.IOException;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** A server's fence, in a real HAProxy with real sessions. */
class ServerFenceTest {
  private static final String CLIENT = "127.0.0.1";
  private static final Map<String, Object> DC1 = Map.of("backend", "db", "name", "dc1");

  @TempDir Path directory;
  private Haproxy proxy;

  @BeforeEach
  void start() throws IOException {
    proxy = new Haproxy(directory);
  }

  @AfterEach
  void stop() throws IOException {
    proxy.close();
  }

  @ParameterizedTest
  @ValueSource(strings = {"master", "unix", "tcp"})
  void aFenceCutsAnOpenSessionAndRefusesNewOnes(String socket) throws IOException {
    Fence fence =
        switch (socket) {
          case "master" -> fence(DC1);
          case "unix" -> viaStats(proxy.file("stats"), 0);
          default -> viaStats("127.0.0.1:" + proxy.apiPort, 0);
        };
    try (FrontendClient open = new FrontendClient(CLIENT, proxy.tcpPort);
        FrontendClient bystander = new FrontendClient("127.0.9.9", proxy.tcpPort)) {
      assertThat(open.write() && bystander.write()).isTrue();
      assertThat(fence.check(call()).state()).isEqualTo(NOT_FENCED);

      assertThat(fence.fence(call()).kind()).isEqualTo(DONE);

      assertThat(fence.check(call()))
          .extracting(Reading::state, Reading::durable)
          .containsExactly(FENCED, false);
      assertThat(open.write()).isFalse();
      assertThat(FrontendClient.canWrite(CLIENT, proxy.tcpPort)).isFalse();
      assertThat(proxy.server.writes).hasValue(2);
      assertThat(bystander.write()).isTrue();
    }
    assertThat(fence.unfence(call()).kind()).isEqualTo(DONE);
    assertThat(fence.check(call()).state()).isEqualTo(NOT_FENCED);
    assertThat(FrontendClient.canWrite(CLIENT, proxy.tcpPort)).isTrue();
  }

  @Test
  void maintenanceWithAnOpenSessionIsNoFence() throws IOException {
    try (FrontendClient open = new FrontendClient(CLIENT, proxy.tcpPort)) {
      assertThat(open.write()).isTrue();
      proxy.run("set server db/dc1 state maint");

      assertThat(fence(DC1).check(call()).state()).isEqualTo(NOT_FENCED);
      assertThat(open.write()).isTrue();
    }
  }

  @Test
  void idleConnectionsToTheServerAreClosedAndNotReused() throws IOException {
    Fence fence = fence(Map.of("backend", "web", "name", "dc1"));
    try (FrontendClient keptAlive = new FrontendClient(CLIENT, proxy.httpPort)) {
      assertThat(List.of(keptAlive.write(), keptAlive.write())).containsOnly(true);
      assertThat(proxy.server.connections).hasPositiveValue();

      assertThat(fence.fence(call()).kind()).isEqualTo(DONE);

      assertThat(fence.check(call()).state()).isEqualTo(FENCED);
      Haproxy.eventually().until(() -> proxy.server.connections.get() == 0);
      assertThat(keptAlive.write()).isFalse();
    }
  }

  @Test
  void aReloadUndoesTheFence() throws Exception {
    fence(DC1).fence(call());
    proxy.reload();

    assertThat(fence(DC1).check(call()).state()).isEqualTo(NOT_FENCED);
  }

  @Test
  void itIsDurableOnlyWhenTheServerStartsDisabledAndThePlanSaysSo() throws Exception {
    Fence disabled = fence(Map.of("backend", "db", "name", "dc2", "disabled_is_durable", true));
    Fence enabled = fence(Map.of("backend", "db", "name", "dc1", "disabled_is_durable", true));
    disabled.unfence(call());
    assertThat(disabled.check(call()).state()).isEqualTo(NOT_FENCED);
    assertThat(disabled.transience(call(), disabled.check(call()))).isEmpty();
    assertThat(enabled.transience(call(), enabled.check(call()))).isPresent();
    assertThat(fence(DC1).transience(call(), enabled.check(call()))).isPresent();
    disabled.fence(call());
    enabled.fence(call());

    assertThat(disabled.check(call()).durable()).isTrue();
    assertThat(enabled.check(call()).durable()).isFalse();
    assertThat(fence(Map.of("backend", "db", "name", "dc2")).check(call()).durable()).isFalse();
    proxy.reload();
    assertThat(disabled.check(call()).durable()).isTrue();
  }

  @Test
  void aSessionThatAReloadLeftInTheOldProcessIsSeenAndCut() throws Exception {
    try (FrontendClient open = new FrontendClient(CLIENT, proxy.tcpPort);
        FrontendClient bystander = new FrontendClient("127.0.9.9", proxy.tcpPort)) {
      assertThat(open.write() && bystander.write()).isTrue();
      proxy.reload();
      proxy.run("set server db/dc1 state maint");
      assertThat(open.write()).isTrue();

      assertThat(viaStats(proxy.file("stats"), 3600).check(call()).state()).isEqualTo(UNKNOWN);
      Reading seen = fence(DC1).check(call());
      assertThat(seen.state()).isEqualTo(NOT_FENCED);
      assertThat(seen.detail()).contains("old process");

      assertThat(fence(DC1).fence(call()).kind()).isEqualTo(DONE);
      assertThat(fence(DC1).check(call()).state()).isEqualTo(FENCED);
      assertThat(open.write()).isFalse();
      assertThat(bystander.write()).isTrue();
    }
  }

  @Test
  void anOldProcessWithAClientThatHasNoServerYetProvesNothing() throws Exception {
    Fence fence = fence(Map.of("backend", "web", "name", "dc1"));
    try (FrontendClient silent = new FrontendClient(CLIENT, proxy.httpPort)) {
      Haproxy.eventually().until(() -> proxy.run("show info").contains("CurrConns: 1\n"));
      proxy.reload();
      proxy.run("set server web/dc1 state maint");

      assertThat(fence.check(call()).state()).isEqualTo(UNKNOWN);
      assertThat(silent.write()).isTrue();
    }
    Haproxy.eventually().until(() -> fence.check(call()).state() == FENCED);
  }

  @Test
  void severalInstancesCountOnlyIfAllAgree() throws IOException {
    Fence both;
    try (Haproxy second = new Haproxy(directory)) {
      both =
          open(
              Map.of(
                  "master_sockets",
                  List.of(proxy.file("master"), second.file("master")),
                  "server",
                  DC1));
      fence(DC1).fence(call());
      assertThat(both.check(call()).state()).isEqualTo(NOT_FENCED);
      assertThat(both.fence(call()).kind()).isEqualTo(DONE);
      assertThat(both.check(call()).state()).isEqualTo(FENCED);
      both.unfence(call());
    }
    assertThat(both.fence(call()).kind()).isEqualTo(NO_ANSWER);
    assertThat(both.check(call()))
        .extracting(Reading::state, Reading::answered)
        .containsExactly(UNKNOWN, false);
    assertThat(fence(DC1).check(call()).state()).isEqualTo(FENCED);
  }

  @Test
  void aWrongNameLevelOrKindOfSocketFailsAndProvesNothing() {
    List<Fence> mistaken =
        List.of(
            fence(Map.of("backend", "db", "name", "dc9")),
            fence(Map.of("backend", "bd", "name", "dc1")),
            viaStats(proxy.file("master"), 0),
            open(Map.of("master_sockets", List.of(proxy.file("stats")), "server", DC1)));
    for (Fence fence : mistaken) {
      assertThat(fence.fence(call()).kind()).isEqualTo(FAILED);
      assertThat(fence.check(call()).state()).isEqualTo(UNKNOWN);
    }
    assertThat(viaStats(proxy.file("viewer"), 0).fence(call()).detail())
        .contains("Permission denied");
    assertThat(fence(DC1).check(call()).state()).isEqualTo(NOT_FENCED);
  }

  @Test
  void asAShieldItTouchesNothing() {
    Perimeter perimeter = new Perimeter(List.of(), List.of("192.0.2.0/24"), List.of(), List.of());
    Call raise = new Call("erp", "dc1", "edge", 7, call().deadline(), null, perimeter);

    assertThat(fence(DC1).fence(raise).kind()).isEqualTo(FAILED);
    assertThat(fence(DC1).check(call()).state()).isEqualTo(NOT_FENCED);
  }

  private Fence fence(Map<String, Object> server) {
    return open(Map.of("master_sockets", List.of(proxy.file("master")), "server", server));
  }

  private Fence viaStats(String socket, int hardStopSeconds) {
    return open(
        Map.of(
            "stats_sockets",
            List.of(socket),
            "hard_stop_after_seconds",
            hardStopSeconds,
            "server",
            DC1));
  }

  private Fence open(Map<String, Object> settings) {
    return (Fence) new HaproxyDriver().open(new Settings(settings), new TestHost(directory));
  }
}
