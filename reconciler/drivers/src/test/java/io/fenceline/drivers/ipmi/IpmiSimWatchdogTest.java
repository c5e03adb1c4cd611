package io.fenceline.drivers.ipmi;

import static io.fenceline.drivers.TestHost.call;
import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import io.fenceline.driver.Deadman;
import io.fenceline.driver.Device;
import io.fenceline.driver.FenceState;
import io.fenceline.driver.Outcome;
import io.fenceline.driver.Settings;
import io.fenceline.drivers.TestHost;
import io.fenceline.testkit.Services;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.HashMap;
import java.util.Map;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** The real ipmitool, and ipmi_sim with a process for a host, which its watchdog kills. */
class IpmiSimWatchdogTest {
  private static final Duration TIMEOUT = Duration.ofSeconds(60);

  // Without a system interface, which the serial line is, it refuses the power-down action.
  private static final String LAN =
      """
      name "bmc"
      set_working_mc 0x20
      startlan 1
        addr 127.0.0.1 %d
        priv_limit admin
        allowed_auths_admin md5
        guid 00112233445566778899aabbccddeeff
      endlan
      user 2 true "fence" "sim-password" admin 10 md5
      serial 15 127.0.0.1 %d codec VM
      startcmd "/bin/sleep 600"
      startnow true
      """;
  private static final String BOARD =
      """
      mc_setbmc 0x20
      mc_add 0x20 0 no-device-sdrs 0x23 9 8 0x9f 0x1291 0xf02
      sensor_add 0x20 0 0 35 0x6f event-only
      mc_enable 0x20
      """;

  private final Map<String, Object> with = new HashMap<>();
  private TestHost host;
  private Process sim;
  private Device power;

  @BeforeEach
  void start(@TempDir Path dir) throws IOException {
    String program = Services.program("ipmi_sim", "openipmi").toString();
    Services.program("ipmitool", "ipmitool");
    int port = Services.freePort();
    Files.writeString(dir.resolve("lan.conf"), LAN.formatted(port, Services.freePort()));
    Files.writeString(dir.resolve("bmc.emu"), BOARD);
    sim =
        new ProcessBuilder(program, "-n", "-c", "lan.conf", "-f", "bmc.emu", "-s", ".")
            .directory(dir.toFile())
            .redirectErrorStream(true)
            .redirectOutput(dir.resolve("log").toFile())
            .start();
    host = new TestHost(dir);
    with.putAll(Map.of("host", "127.0.0.1", "port", port, "username", "fence"));
    with.put("password", host.store("bmc", "sim-password"));
    power = new IpmiDriver().open(new Settings(with), host);
    await().atMost(TIMEOUT).until(() -> power.check(call()).state() == FenceState.NOT_FENCED);
    with.put("reply_seconds", 20);
  }

  @AfterEach
  void stop() {
    if (sim != null) {
      sim.descendants().forEach(ProcessHandle::destroyForcibly);
      sim.destroyForcibly().onExit().join();
    }
  }

  @Test
  void aWatchdogThatIsNotRenewedPowersTheHostDown() {
    ProcessHandle machine = sim.children().findFirst().orElseThrow();
    long before = System.nanoTime();
    assertThat(watchdog(3).arm(call()))
        .isEqualTo(Outcome.done("the watchdog is set to power down after 3 s"));
    await().atMost(TIMEOUT).until(() -> power.check(call()).state() == FenceState.FENCED);
    assertThat(Duration.ofNanos(System.nanoTime() - before)).isGreaterThan(Duration.ofSeconds(3));
    assertThat(machine.isAlive()).isFalse();
  }

  @Test
  void itsAcknowledgedRenewalsAreNotBelievedAndItCanBeStopped() {
    Deadman dog = watchdog(600);
    assertThat(dog.arm(call()).kind()).isEqualTo(Outcome.Kind.DONE);
    assertThat(dog.renew(call()).detail()).contains("renewal is unconfirmed");
    assertThat(dog.arm(call()).kind()).isEqualTo(Outcome.Kind.FAILED);
    assertThat(dog.disarm(call())).isEqualTo(Outcome.done("the watchdog is stopped"));
    assertThat(dog.renew(call())).isEqualTo(Outcome.failed("the watchdog is stopped"));
  }

  private Deadman watchdog(int seconds) {
    with.put("expires_seconds", seconds);
    return (Deadman) new IpmiDriver().open(new Settings(with), host);
  }
}
