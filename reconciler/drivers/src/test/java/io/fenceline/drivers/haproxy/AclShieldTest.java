package io.fenceline.drivers.haproxy;

import static io.fenceline.driver.FenceState.FENCED;
import static io.fenceline.driver.FenceState.NOT_FENCED;
import static io.fenceline.driver.FenceState.UNKNOWN;
import static io.fenceline.driver.Outcome.Kind.DONE;
import static io.fenceline.driver.Outcome.Kind.FAILED;
import static org.assertj.core.api.Assertions.assertThat;

import io.fenceline.driver.Call;
import io.fenceline.driver.Fence;
import io.fenceline.driver.Perimeter;
import io.fenceline.driver.Reading;
import io.fenceline.driver.Settings;
import io.fenceline.drivers.TestHost;
import java.io.IOException;
import java.nio.file.Path;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** A shield in a real HAProxy. The other site is 127.0.1.0/24. */
class AclShieldTest {
  private static final String OTHER_SITE = "127.0.1.5";
  private static final String REPLICA = "127.0.1.11";
  private static final String OWN_SITE = "127.0.2.5";
  static final Map<String, Object> CANARY =
      Map.of("from", "127.0.0.77", "to", List.of("127.0.0.1"));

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

  @Test
  void itCutsAndRejectsTheOtherSiteAndNobodyElse() throws IOException {
    Fence shield = shield(Map.of());
    try (FrontendClient intruder = new FrontendClient(OTHER_SITE, proxy.tcpPort);
        FrontendClient replica = new FrontendClient(REPLICA, proxy.tcpPort);
        FrontendClient own = new FrontendClient(OWN_SITE, proxy.tcpPort)) {
      assertThat(intruder.write() && replica.write() && own.write()).isTrue();
      assertThat(shield.check(call()).state()).isEqualTo(NOT_FENCED);

      assertThat(shield.fence(call()).kind()).isEqualTo(DONE);

      assertThat(shield.check(call()).state()).isEqualTo(FENCED);
      assertThat(intruder.write()).isFalse();
      assertThat(replica.write() && own.write()).isTrue();
    }
    assertThat(FrontendClient.canWrite(OTHER_SITE, proxy.tcpPort)).isFalse();
    assertThat(FrontendClient.canWrite(REPLICA, proxy.tcpPort)).isTrue();
    assertThat(FrontendClient.canWrite("127.0.1.20", proxy.tcpPort))
        .as("allowed on this port")
        .isTrue();
    assertThat(FrontendClient.canWrite("127.0.1.21", proxy.tcpPort))
        .as("allowed on another")
        .isFalse();

    assertThat(shield.unfence(call()).kind()).isEqualTo(DONE);
    assertThat(shield.check(call()).state()).isEqualTo(NOT_FENCED);
    assertThat(FrontendClient.canWrite(OTHER_SITE, proxy.tcpPort)).isTrue();
  }

  @Test
  void anIdleHttpConnectionIsRejectedAtItsNextRequest() throws IOException {
    Fence shield =
        shield(Map.of("frontend", "web", "port", proxy.httpPort, "acl", proxy.file("web.acl")));
    try (FrontendClient keptAlive = new FrontendClient(OTHER_SITE, proxy.httpPort)) {
      assertThat(keptAlive.write()).isTrue();

      assertThat(shield.fence(call()).kind()).isEqualTo(DONE);

      assertThat(keptAlive.write()).isFalse();
    }
  }

  @Test
  void anAclThatNoRuleUsesNeverReadsAsUp() throws IOException {
    Fence noCanary =
        open(Map.of("frontend", "clients", "port", proxy.tcpPort, "acl", proxy.file("unused.acl")));
    assertThat(noCanary.fence(call()).kind()).isEqualTo(FAILED);
    assertThat(noCanary.check(call()).state()).isEqualTo(UNKNOWN);
    assertThat(noCanary.check(call()).detail()).contains("add with.shield.canary");
    assertThat(FrontendClient.canWrite(OTHER_SITE, proxy.tcpPort)).isTrue();

    proxy.run("add acl " + proxy.file("unused.acl") + " 127.0.0.77");
    // With no server, the connection is closed just as if it had been rejected.
    proxy.run("set server db/dc1 state maint");
    Reading reading = shield(Map.of("acl", proxy.file("unused.acl"))).check(call());

    assertThat(reading.state()).isEqualTo(UNKNOWN);
    assertThat(reading.detail()).contains("did not reject the canary");
  }

  @Test
  void anAclThatIsNotLoadedOrAMisspeltFrontendProvesNothing() {
    for (Fence shield :
        List.of(shield(Map.of("acl", "/etc/absent.acl")), shield(Map.of("frontend", "cleints")))) {
      assertThat(shield.fence(call()).kind()).isEqualTo(FAILED);
      assertThat(shield.check(call()).state()).isEqualTo(UNKNOWN);
    }
  }

  @Test
  void anAclThatMatchesNoAddressProvesNothing() {
    proxy.run("add acl " + proxy.file("names.acl") + " 127.0.1.0/24");
    proxy.run("add acl " + proxy.file("names.acl") + " 127.0.0.77");
    Call call = call(new Perimeter(List.of(), List.of("127.0.1.0/24"), List.of(), List.of()));

    assertThat(shield(Map.of("acl", proxy.file("names.acl"))).check(call).detail())
        .contains("matches no address");
  }

  @Test
  void editedEntriesAreNeitherUpNorDownAndAreReplaced() throws IOException {
    Fence shield = shield(Map.of());
    shield.fence(call());
    proxy.run("add acl " + proxy.file("shield.acl") + " " + OWN_SITE);
    assertThat(shield.check(call()).state()).isEqualTo(UNKNOWN);

    shield.fence(call());

    assertThat(shield.check(call()).state()).isEqualTo(FENCED);
    assertThat(FrontendClient.canWrite(OWN_SITE, proxy.tcpPort)).isTrue();
  }

  @Test
  void aReloadLowersItAndRaisingItReachesTheOldProcess() throws Exception {
    Fence shield = shield(Map.of());
    shield.fence(call());
    proxy.reload();
    Haproxy.eventually().until(() -> shield.check(call()).state() == NOT_FENCED);
    try (FrontendClient intruder = new FrontendClient(OTHER_SITE, proxy.tcpPort)) {
      assertThat(intruder.write()).isTrue();
      proxy.reload();

      assertThat(shield.fence(call()).kind()).isEqualTo(DONE);

      assertThat(intruder.write()).isFalse();
    }
  }

  @Test
  void itRefusesToBeAFenceToBlockNothingOrToGuardAnotherPort() {
    List<String> site = List.of("127.0.1.0/24");
    List<Call> calls =
        List.of(
            TestHost.call(),
            call(new Perimeter(List.of(), site, site, List.of())),
            call(new Perimeter(List.of(22), site, List.of(), List.of())));

    assertThat(calls).allMatch(call -> shield(Map.of()).fence(call).kind() == FAILED);
    assertThat(shield(Map.of()).check(call()).state()).isEqualTo(NOT_FENCED);
  }

  private Call call() {
    return call(
        new Perimeter(
            List.of(proxy.tcpPort, proxy.httpPort),
            List.of("127.0.1.0/24", "2001:db8:1::/48"),
            List.of(REPLICA, "2001:db8:1:8000::/50"),
            List.of(
                new Perimeter.Allowance(List.of("127.0.1.20"), List.of(proxy.tcpPort)),
                new Perimeter.Allowance(List.of("127.0.1.21"), List.of(22)))));
  }

  private static Call call(Perimeter perimeter) {
    return new Call("erp", "dc2", "edge", 7, TestHost.call().deadline(), null, perimeter);
  }

  private Fence shield(Map<String, Object> changes) {
    Map<String, Object> shield =
        new HashMap<>(
            Map.of("frontend", "clients", "port", proxy.tcpPort, "acl", proxy.file("shield.acl")));
    shield.put("canary", CANARY);
    shield.putAll(changes);
    return open(shield);
  }

  private Fence open(Map<String, Object> shield) {
    Settings settings =
        new Settings(Map.of("master_sockets", List.of(proxy.file("master")), "shield", shield));
    return (Fence) new HaproxyDriver().open(settings, new TestHost(directory));
  }
}
