package io.fenceline.drivers.ipmi;

import static io.fenceline.drivers.TestHost.call;
import static org.assertj.core.api.Assertions.assertThat;

import io.fenceline.driver.Deadline;
import io.fenceline.driver.Deadman;
import io.fenceline.driver.Outcome;
import io.fenceline.driver.Settings;
import io.fenceline.drivers.support.NoAnswerException;
import java.time.Duration;
import java.util.Map;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;

/** On a fake BMC with a clock of its own, because ipmi_sim cannot be renewed. */
class IpmiWatchdogTest {
  private final FakeBmc bmc = new FakeBmc();
  private final Deadman dog = watchdog(40);

  @Test
  void theHostStaysOnWhileItIsRenewedAndIsPoweredDownAfter() {
    assertThat(dog.arm(call()))
        .isEqualTo(Outcome.done("the watchdog is set to power down after 40 s"));
    for (int i = 0; i < 10; i++) {
      bmc.pass(10);
      assertDone(dog.renew(call()));
    }
    bmc.pass(39);
    assertThat(bmc.on).isTrue();
    bmc.pass(1);
    assertThat(bmc.on).isFalse();
  }

  @Test
  void aDisarmedTimerIsNotStartedByARenewal() {
    dog.arm(call());
    assertDone(dog.disarm(call()));
    assertDone(dog.disarm(call()));
    assertFails(dog.renew(call()), "the watchdog is stopped");
    assertThat(bmc.running).isFalse();
    bmc.send(IpmiTransport.Request.RESTART_WATCHDOG, call().deadline());
    bmc.pass(100);
    assertThat(bmc.on).as("after a renewal that arrived late").isTrue();
  }

  @Test
  void aRenewalThatIsAcknowledgedAndIgnoredIsNoticed() {
    dog.arm(call());
    bmc.ignoresChanges = true;
    bmc.pass(10);
    assertFails(dog.renew(call()), "ignored it: the host loses power in 30 s");
    assertFails(dog.arm(call()), "ignored it");
    assertFails(dog.disarm(call()), "still runs");
  }

  @Test
  void anArmThatIsAcknowledgedAndIgnoredIsNoticed() {
    bmc.ignoresChanges = true;
    assertFails(dog.arm(call()), "its watchdog is stopped");
  }

  @Test
  void aSlowBmcIsNotTakenForOneThatIgnoresRenewals() {
    bmc.secondsPerRequest = 3;
    assertDone(dog.arm(call()));
    bmc.pass(10);
    assertDone(dog.renew(call()));
  }

  @Test
  void aTimerThatSomethingElseRenewsIsNotReliedOn() {
    dog.arm(call());
    bmc.pass(10);
    bmc.send(IpmiTransport.Request.RESTART_WATCHDOG, call().deadline());
    assertFails(dog.renew(call()), "did not count down");
  }

  @Test
  void anotherProgramsTimerIsNeitherTakenNorStopped() {
    assertDone(dog.rehearse(call()));
    assertThat(bmc.running).isFalse();
    bmc.send(
        new IpmiTransport.Request("hard reset", "0x06 0x24 0x04 0x01 0x00 0x00 0x58 0x02"),
        call().deadline());
    bmc.send(IpmiTransport.Request.RESTART_WATCHDOG, call().deadline());
    assertFails(dog.rehearse(call()), "another program's settings");
    assertFails(dog.arm(call()), "another program's settings");
    assertDone(dog.disarm(call()));
    assertThat(bmc.running).isTrue();
    assertThat(bmc.action).isEqualTo(1);
  }

  @Test
  void aChangeOfTimeOutThatIsCutShortLeavesTheTimerRunning() {
    dog.arm(call());
    dog.close();
    bmc.losesRestarts = true;
    assertThat(watchdog(20).arm(call()).kind()).isEqualTo(Outcome.Kind.NO_ANSWER);
    bmc.pass(20);
    assertThat(bmc.on).isFalse();
  }

  @Test
  void anotherMachineIsNotArmed() {
    Settings pinned =
        new Settings(Map.of("expires_seconds", 40, "guid", "00112233-4455-6677-8899-aabbccddeeff"));
    assertFails(new IpmiWatchdog(pinned, bmc, bmc::nanoTime).arm(call()), "another machine");
    assertThat(bmc.running).isFalse();
  }

  private Deadman watchdog(int seconds) {
    return new IpmiWatchdog(new Settings(Map.of("expires_seconds", seconds)), bmc, bmc::nanoTime);
  }

  private static void assertDone(Outcome outcome) {
    assertThat(outcome.kind()).as(outcome.detail()).isEqualTo(Outcome.Kind.DONE);
  }

  private static void assertFails(Outcome outcome, String why) {
    assertThat(outcome)
        .matches(ended -> ended.kind() == Outcome.Kind.FAILED && ended.detail().contains(why), why);
  }

  /** Reads the requests' bytes, as a BMC does. Its times are tenths of a second. */
  static final class FakeBmc implements IpmiTransport {
    boolean on = true;
    boolean running;
    boolean ignoresChanges;
    boolean losesRestarts;
    int secondsPerRequest;
    int action;
    private int use;
    private int initial;
    private int left;
    private Duration now = Duration.ZERO;

    long nanoTime() {
      return now.toNanos();
    }

    void pass(int seconds) {
      now = now.plusSeconds(seconds);
      if (running) {
        left = Math.max(0, left - 10 * seconds);
        running = left > 0;
        on &= running || action != 2;
      }
    }

    @Override
    public byte[] send(Request request, Deadline deadline) {
      pass(secondsPerRequest);
      int[] bytes = Stream.of(request.bytes().split(" ")).mapToInt(Integer::decode).toArray();
      if (bytes[1] == 0x37) {
        return new byte[16];
      } else if (bytes[1] == 0x25) {
        return new byte[] {
          (byte) (use | (running ? 0x40 : 0)),
          (byte) action,
          0,
          0,
          (byte) initial,
          (byte) (initial >> 8),
          (byte) left,
          (byte) (left >> 8)
        };
      } else if (bytes[1] == 0x22 && losesRestarts) {
        throw new NoAnswerException("lost");
      } else if (!ignoresChanges) {
        change(bytes);
      }
      return new byte[0];
    }

    private void change(int[] bytes) {
      if (bytes[1] == 0x24) {
        use = bytes[2] & 7;
        running &= (bytes[2] & 0x40) != 0;
        action = bytes[3];
        initial = bytes[6] | (bytes[7] << 8);
      } else {
        running = true;
      }
      left = initial;
    }
  }
}
