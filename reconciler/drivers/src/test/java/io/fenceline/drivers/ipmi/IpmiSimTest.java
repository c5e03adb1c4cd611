package io.fenceline.drivers.ipmi;

import static io.fenceline.drivers.TestHost.call;
import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import io.fenceline.driver.Fence;
import io.fenceline.driver.FenceState;
import io.fenceline.driver.Machine;
import io.fenceline.driver.Outcome;
import io.fenceline.driver.Reading;
import io.fenceline.driver.Settings;
import io.fenceline.drivers.TestHost;
import io.fenceline.drivers.support.LoginBackOff;
import io.fenceline.testkit.Services;
import io.fenceline.testkit.netns.IpmiSim;
import java.io.IOException;
import java.net.DatagramPacket;
import java.net.DatagramSocket;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.net.SocketAddress;
import java.nio.file.Path;
import java.time.Duration;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.UUID;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.atomic.AtomicLong;
import java.util.function.UnaryOperator;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** The driver, the real ipmitool, and OpenIPMI's simulator. */
class IpmiSimTest {
  private static final UUID SENT = UUID.fromString("44454c4c-4200-1035-8052-b4c04f4e3732");
  private static final Machine MACHINE =
      new Machine("4c4c4544-0042-3510-8052-b4c04f4e3732", null, null);

  private final Map<String, Object> with = new HashMap<>();
  private final AtomicLong clock = new AtomicLong();
  private volatile boolean stuck;
  private TestHost host;
  private IpmiSim sim;

  @BeforeEach
  void start(@TempDir Path dir) {
    int port = Services.freePort();
    sim =
        new IpmiSim(
            dir, "127.0.0.1", port, UnaryOperator.identity(), on -> sim.report(on || stuck), SENT);
    host = new TestHost(dir);
    with.putAll(Map.of("host", "127.0.0.1", "port", port, "username", IpmiSim.USER));
    with.put("password", host.store("bmc", IpmiSim.PASSWORD));
    await().atMost(Duration.ofSeconds(60)).until(() -> device().check(call()).answered());
    with.put("reply_seconds", 20);
  }

  @AfterEach
  void stop() {
    if (sim != null) {
      sim.close();
    }
  }

  private IpmiDevice device() {
    Settings settings = new Settings(with);
    return new IpmiDevice(settings, new Ipmitool(settings, host, clock::get));
  }

  private List<String> switchings() {
    return sim.requests().stream().filter(request -> request.startsWith("set")).toList();
  }

  @Test
  void powersOffAndOnAndRepeatsNeither() {
    Fence bmc = (Fence) new IpmiDriver().open(new Settings(with), host);
    assertThat(bmc.check(call())).isEqualTo(Reading.notFenced("power is on").withMachine(MACHINE));
    assertThat(bmc.fence(call())).isEqualTo(Outcome.done("powered off"));
    assertThat(bmc.fence(call())).isEqualTo(Outcome.done("powered off"));
    assertThat(bmc.check(call()))
        .isEqualTo(
            Reading.fenced(true, "power is off; the restore policy is always-off")
                .withMachine(MACHINE));
    assertThat(bmc.unfence(call())).isEqualTo(Outcome.done("powered on"));
    assertThat(bmc.unfence(call())).isEqualTo(Outcome.done("powered on"));
    assertThat(switchings()).containsExactly("set power 0", "set power 1");
  }

  @Test
  void anAcceptedPowerOffThatLeavesTheHostOnIsNoFence() {
    stuck = true;
    assertThat(device().fence(call(Duration.ofSeconds(4))).kind())
        .isIn(Outcome.Kind.FAILED, Outcome.Kind.NO_ANSWER);
    assertThat(switchings()).containsExactly("set power 0");
    assertThat(device().check(call()).state()).isEqualTo(FenceState.NOT_FENCED);
  }

  @Test
  void aWrongPasswordIsAnAnswerAndTheRightOneWorksAtOnce() {
    host.store("bmc", "not-the-password");
    Fence bmc = device();
    Reading reading = bmc.check(call());
    assertThat(reading.state()).isEqualTo(FenceState.UNKNOWN);
    assertThat(reading.answered()).isTrue();
    assertThat(reading.detail()).contains("refused the login").doesNotContain("not-the-password");
    assertThat(bmc.fence(call()).kind()).isEqualTo(Outcome.Kind.FAILED);

    host.store("bmc", IpmiSim.PASSWORD);
    assertThat(bmc.check(call()).state()).isEqualTo(FenceState.NOT_FENCED);
  }

  @Test
  void aRefusedPasswordIsNotSentAgainUntilTheBackOffEnds() {
    host.store("bmc", "wrong");
    with.put("reply_seconds", 3);
    Fence bmc = device();
    assertThat(bmc.check(call()).detail()).contains("refused the login");

    // From here on, a call that reached the network would meet silence.
    sim.close();
    clock.addAndGet(LoginBackOff.DURATION.toNanos() - 1);
    assertThat(bmc.fence(call()).detail()).contains("refused the login");
    clock.incrementAndGet();
    assertThat(bmc.fence(call()).kind()).isEqualTo(Outcome.Kind.NO_ANSWER);
  }

  @Test
  void anUnreachableBmcIsNoAnswerAndThePasswordIsOnNoCommandLine() throws IOException {
    try (DatagramSocket dark = new DatagramSocket(0, InetAddress.getLoopbackAddress())) {
      with.putAll(Map.of("port", dark.getLocalPort(), "reply_seconds", 2));
      CompletableFuture<Reading> check =
          CompletableFuture.supplyAsync(() -> device().check(call()));
      dark.setSoTimeout(60_000);
      dark.receive(new DatagramPacket(new byte[512], 512));
      assertThat(
              ProcessHandle.current().descendants().flatMap(p -> p.info().commandLine().stream()))
          .anyMatch(line -> line.contains("ipmitool"))
          .noneMatch(line -> line.contains(IpmiSim.PASSWORD));
      assertThat(check.join().answered()).isFalse();
      assertThat(check.join().detail()).startsWith("no answer from 127.0.0.1:");
    }
  }

  /** Read as a refusal, one lost packet would put a debt off for backoff_seconds. */
  @ParameterizedTest
  @ValueSource(ints = {1, 2, 3, 4, 5, 6, 7, 8, 9, 10})
  void aLostPacketIsNeverARefusal(int lost) throws IOException {
    InetAddress loopback = InetAddress.getLoopbackAddress();
    InetSocketAddress bmc = new InetSocketAddress(loopback, (Integer) with.get("port"));
    try (DatagramSocket link = new DatagramSocket(0, loopback)) {
      new Thread(() -> relay(link, bmc, lost)).start();
      with.putAll(Map.of("port", link.getLocalPort(), "reply_seconds", 1));
      Reading reading = device().check(call());
      assertThat(reading).matches(it -> !it.answered() || it.state() == FenceState.NOT_FENCED);
    }
  }

  private static void relay(DatagramSocket link, InetSocketAddress bmc, int lost) {
    SocketAddress tool = bmc;
    try {
      for (int sent = 0; ; ) {
        DatagramPacket packet = new DatagramPacket(new byte[1024], 1024);
        link.receive(packet);
        boolean reply = packet.getSocketAddress().equals(bmc);
        tool = reply ? tool : packet.getSocketAddress();
        packet.setSocketAddress(reply ? tool : bmc);
        if (reply || ++sent != lost) {
          link.send(packet);
        }
      }
    } catch (IOException closed) {
      // The test is over.
    }
  }

  @Test
  void otherRefusalsSayHowToFixThem() {
    with.put("cipher_suite", 17);
    assertThat(device().check(call()).detail()).contains("with.cipher_suite");
    with.put("cipher_suite", 3);
    with.put("username", "nobody");
    assertThat(device().check(call()).detail()).contains("login of nobody", "unauthorized name");
    host.store("bmc", "x".repeat(21));
    assertThat(device().check(call()).detail()).contains("longer than 20 bytes");
  }

  @ParameterizedTest
  @ValueSource(
      strings = {
        "44454C4C-4200-1035-8052-B4C04F4E3732",
        "4c4c4544-0042-3510-8052-b4c04f4e3732",
        "32374e4f-c0b4-5280-1035-420044454c4c"
      })
  void aPinnedGuidMatchesInAnyByteOrder(String guid) {
    with.put("guid", guid);
    assertThat(device().check(call()).state()).isEqualTo(FenceState.NOT_FENCED);
  }

  @Test
  void anotherMachineIsNeitherBelievedNorSwitched() {
    with.put("guid", "00112233-4455-6677-8899-aabbccddee00");
    assertThat(device().fence(call()).detail()).startsWith("this is another machine");
    sim.report(false);
    assertThat(device().check(call()).state()).isEqualTo(FenceState.UNKNOWN);
    assertThat(device().check(call()).machine()).isEqualTo(MACHINE);
    assertThat(device().unfence(call()).kind()).isEqualTo(Outcome.Kind.FAILED);
    assertThat(switchings()).isEmpty();
  }

  @Test
  void aReusedAddressShowsItsNewMachineAtTheNextCheck(@TempDir Path dir) {
    IpmiDevice bmc = device();
    assertThat(bmc.check(call()).machine()).isEqualTo(MACHINE);
    sim.close();
    sim =
        new IpmiSim(
            dir, "127.0.0.1", (Integer) with.get("port"), UnaryOperator.identity(), on -> {});
    with.put("reply_seconds", 1);
    await().atMost(Duration.ofSeconds(60)).until(() -> device().check(call()).answered());

    assertThat(bmc.check(call()).machine().differsFrom(MACHINE)).isTrue();
  }

  /** The simulator keeps always-off whatever it is told. */
  @Test
  void aPolicyThatTheBmcDoesNotTakeIsAFailureAndSwitchesNothing() {
    Outcome outcome = device().setRestorePolicy(call(), "always-on");
    assertThat(outcome.kind()).isEqualTo(Outcome.Kind.FAILED);
    assertThat(outcome.detail()).contains("restore policy");
    assertThat(switchings()).isEmpty();
  }
}
