package io.fenceline.drivers.haproxy;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.fenceline.driver.Ability;
import io.fenceline.driver.Description;
import io.fenceline.driver.DeviceException;
import io.fenceline.driver.FenceState;
import io.fenceline.driver.Place;
import io.fenceline.driver.Reading;
import io.fenceline.driver.Settings;
import io.fenceline.drivers.haproxy.HaproxyWorker.HaproxySession;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import org.jspecify.annotations.Nullable;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

/** What needs no HAProxy. */
class HaproxyDriverTest {
  private static final Map<String, Object> DC1 = Map.of("backend", "db", "name", "dc1");

  @ParameterizedTest
  @ValueSource(
      strings = {
        "dc1;show info",
        "dc1\nshow info",
        "dc1\n",
        "dc1 x",
        "dc1\\",
        "-dc1",
        "#1",
        "dc1<<",
        "'dc1'",
        ""
      })
  void aNameNeverBecomesASecondCommand(String name) {
    assertThatThrownBy(() -> describe(List.of("/run/h"), Map.of("backend", "db", "name", name)))
        .isInstanceOf(DeviceException.class);
    assertThatThrownBy(() -> shield(name)).isInstanceOf(DeviceException.class);
  }

  @Test
  void twoSpellingsAreOneDevice() {
    Description one = describe(List.of("[2001:db8::1]:9999", "/run//haproxy/./master"), DC1);

    assertThat(describe(List.of("/run/haproxy/master", "[2001:DB8:0::1]:9999"), DC1))
        .isEqualTo(one);
    assertThat(one.place()).isEqualTo(Place.SITE);
    assertThat(describe(List.of("192.0.2.1:9999"), DC1).place()).isEqualTo(Place.LEADER);
  }

  @ParameterizedTest
  @ValueSource(
      strings = {
        "lb.example.com:9999",
        "192.0.2.1",
        "192.0.2.1:70000",
        "192.0.2:1",
        "run/h",
        "/run/h\n"
      })
  void aSocketIsAPathOrAnAddress(String socket) {
    assertThatThrownBy(() -> describe(List.of(socket), DC1)).isInstanceOf(DeviceException.class);
  }

  @Test
  void onlyAServerOnThisHostIsReadEverySecond() {
    Map<String, Object> shield = Map.of("frontend", "clients", "port", 5432, "acl", "a.acl");
    Settings asShield = new Settings(Map.of("master_sockets", List.of("/run/h"), "shield", shield));

    assertThat(describe(List.of("/run/h"), DC1).abilities()).contains(Ability.CHEAP_READS);
    assertThat(describe(List.of("/run/h", "192.0.2.1:9999"), DC1).abilities())
        .containsExactly(Ability.FENCE);
    assertThat(new HaproxyDriver().describe(asShield).abilities()).containsExactly(Ability.FENCE);
  }

  @Test
  void aStatsSocketNeedsALimitOnOldProcesses() {
    Settings settings = new Settings(Map.of("stats_sockets", List.of("/run/h"), "server", DC1));

    assertThatThrownBy(() -> new HaproxyDriver().describe(settings))
        .hasMessageContaining("hard_stop_after_seconds");
  }

  @Test
  void aShieldThatIsUpInOnlySomeInstancesIsNeitherUpNorDown() {
    Reading down = Reading.notFenced("down");

    assertThat(shield("a.acl").combine(List.of(Reading.fenced(false, "up"), down)).state())
        .isEqualTo(FenceState.UNKNOWN);
    assertThat(shield("a.acl").combine(List.of(down, down)).state())
        .isEqualTo(FenceState.NOT_FENCED);
  }

  @ParameterizedTest
  @CsvSource({"::ffff:192.0.2.5:4000, 192.0.2.5", "2001:db8::5:4000, 2001:db8::5", "unix:1,"})
  void aSessionsClientIsReadInEveryForm(String source, @Nullable String client) {
    HaproxySession session =
        HaproxySession.parse("0x5a: proto=tcpv6 src=" + source + " fe=f be=b srv=s ts=00")
            .orElseThrow();

    assertThat(session.client().map(Object::toString)).isEqualTo(Optional.ofNullable(client));
  }

  private static AclShield shield(String acl) {
    return new AclShield(new Settings(Map.of("frontend", "clients", "port", 5432, "acl", acl)));
  }

  private static Description describe(List<String> sockets, Map<String, Object> server) {
    return new HaproxyDriver()
        .describe(new Settings(Map.of("master_sockets", sockets, "server", server)));
  }
}
