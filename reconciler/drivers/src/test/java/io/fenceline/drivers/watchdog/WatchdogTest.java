package io.fenceline.drivers.watchdog;

import static io.fenceline.drivers.TestHost.call;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.fenceline.driver.Deadman;
import io.fenceline.driver.Outcome;
import io.fenceline.driver.Settings;
import io.fenceline.drivers.TestHost;
import io.fenceline.drivers.watchdog.KernelWatchdogs.LinuxWatchdogs;
import java.io.IOException;
import java.io.OutputStream;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.Map;
import java.util.Optional;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** On a model of the kernel and on stand-in files. Nothing here can reach a real device. */
class WatchdogTest {
  @TempDir Path dir;
  private final ModelKernel kernel = new ModelKernel();
  private WatchdogDriver driver = new WatchdogDriver(kernel);

  @Test
  void itKeepsOneDescriptorAndStopsOnlyByMagicClose() {
    Deadman dog = open(30);
    assertFails(dog.renew(call()), "not armed");
    assertDone(dog.arm(call()));
    int opens = kernel.opens;
    int pings = kernel.pings;
    assertDone(dog.renew(call()));
    assertDone(dog.arm(call()));
    assertThat(kernel.opens).isEqualTo(opens);
    assertThat(kernel.pings).isEqualTo(pings + 2);
    assertDone(dog.disarm(call()));
    assertDone(dog.disarm(call()));
    assertThat(kernel.active).isFalse();
    assertThat(kernel.opens).isEqualTo(opens);
  }

  @Test
  void closingTheDeviceNeitherStopsNorRenewsIt() {
    Deadman dog = open(30);
    dog.arm(call());
    int pings = kernel.pings;
    dog.close();
    assertThat(kernel.active).isTrue();
    assertThat(kernel.pings).isEqualTo(pings);
    assertDone(open(30).renew(call()));
  }

  @Test
  void aTimeOutThatTheKernelDoesNotHaveStartsNothing() {
    assertFails(open(20).arm(call()), "time-out of 30 s, and with.expires_seconds is 20");
    assertFails(open(40).arm(call()), "make them equal");
    assertThat(kernel.opens).isZero();
  }

  @Test
  void oneThatMayCountDownTwiceNeedsTwiceItsTimeOutInThePlan() {
    kernel.identity = "iTCO_wdt";
    for (int seconds : new int[] {30, 59, 61}) {
      assertFails(open(seconds).rehearse(call()), "twice the time-out");
      assertFails(open(seconds).arm(call()), "twice the time-out");
    }
    assertThat(kernel.opens).isZero();
    assertDone(open(60).arm(call()));
    assertDone(open(60).renew(call()));
    assertFails(open(30).renew(call()), "twice the time-out");
    assertDone(open(30).disarm(call()));
  }

  @Test
  void aWrongTimeOutCommittedLaterIsRefusedAndStillFeedsTheDevice() {
    open(30).arm(call());
    int pings = kernel.pings;
    assertFails(open(20).arm(call()), "make them equal");
    assertThat(kernel.active).isTrue();
    assertThat(kernel.pings).isEqualTo(pings + 1);
  }

  @Test
  void oneThatCouldNotBeStoppedIsNotStarted() {
    assertDone(open(30).rehearse(call()));
    assertFails(open(20).rehearse(call()), "make them equal");
    kernel.nowayout = true;
    assertFails(open(30).rehearse(call()), "nowayout");
    assertFails(open(30).arm(call()), "nowayout");
    assertThat(kernel.opens).isZero();
  }

  @Test
  void aDisarmThatCannotWorkSaysSoAndIsNoRenewal() {
    open(30).arm(call());
    kernel.nowayout = true;
    int pings = kernel.pings;
    assertFails(open(30).disarm(call()), "nowayout");
    assertThat(kernel.pings).isEqualTo(pings);
  }

  @Test
  void oneThatWouldStopWithTheNodeIsRefused() {
    kernel.hasMagicClose = false;
    assertFails(open(30).arm(call()), "no magic close");
    assertThat(kernel.active).isFalse();
  }

  @Test
  void aLaterProcessTakesOverOrStopsWhatAKilledOneLeftRunning() {
    open(30).arm(call());
    killTheNode();
    assertThat(kernel.active).isTrue();
    assertDone(open(30).arm(call()));
    killTheNode();
    assertDone(open(30).disarm(call()));
    assertThat(kernel.active).isFalse();
  }

  @Test
  void oneThatAnotherProgramHoldsIsNeitherClaimedNorInTheWayOfADisarm() {
    kernel.open("watchdog7");
    assertFails(open(30).arm(call()), "busy");
    assertDone(open(30).disarm(call()));
    assertThat(kernel.active).isTrue();
  }

  @Test
  void aLateCallDoesNothing() {
    assertThat(open(30).arm(call(Duration.ZERO)).kind()).isEqualTo(Outcome.Kind.NO_ANSWER);
    assertThat(kernel.opens).isZero();
    open(30).arm(call());
    int pings = kernel.pings;
    assertThat(open(30).renew(call(Duration.ZERO)).kind()).isEqualTo(Outcome.Kind.NO_ANSWER);
    assertThat(open(30).disarm(call(Duration.ZERO)).kind()).isEqualTo(Outcome.Kind.NO_ANSWER);
    assertThat(kernel.pings).isEqualTo(pings);
  }

  @Test
  void aPlanCannotNameAPath() {
    Settings path = new Settings(Map.of("device", "../stand-in", "expires_seconds", 30));
    assertThatThrownBy(() -> driver.open(path, new TestHost(dir)))
        .hasMessageContaining("never a path");
  }

  @Test
  void aRunningDeviceThatCannotBeOpenedIsBusyWhateverTheErrorsText() throws IOException {
    driver = new WatchdogDriver(new LinuxWatchdogs(dir, dir.resolve("sys")));
    Files.createDirectory(dir.resolve("watchdog7"));
    Files.writeString(
        Files.createDirectories(dir.resolve("sys/watchdog7")).resolve("state"), "active\n");
    assertFails(open(30).arm(call()), "another program has it");
  }

  @Test
  void standInFilesGetTheBytesThatADeviceWould() throws IOException {
    driver = new WatchdogDriver(new LinuxWatchdogs(dir, dir.resolve("sys")));
    Path node = dir.resolve("watchdog7");
    assertFails(open(30).arm(call()), "CONFIG_WATCHDOG_SYSFS");
    assertDone(open(30).disarm(call()));
    Path sys = Files.createDirectories(dir.resolve("sys/watchdog7"));
    Files.writeString(sys.resolve("state"), "active\n");
    Files.writeString(sys.resolve("timeout"), "30\n");
    Files.writeString(sys.resolve("identity"), "Software Watchdog\n");
    Files.writeString(sys.resolve("nowayout"), "0\n");
    assertFails(open(30).arm(call()), node + " is missing");
    assertThat(node).doesNotExist();

    Files.createFile(node);
    assertDone(open(30).arm(call()));
    assertDone(open(30).renew(call()));
    assertThat(node).hasContent("..");
    assertFails(open(30).disarm(call()), "still running");
    assertThat(node).hasContent("..V");
  }

  private Deadman open(int seconds) {
    return (Deadman)
        driver.open(
            new Settings(Map.of("device", "watchdog7", "expires_seconds", seconds)),
            new TestHost(dir));
  }

  private void killTheNode() {
    kernel.release();
    driver = new WatchdogDriver(kernel);
  }

  private static void assertDone(Outcome outcome) {
    assertThat(outcome.kind()).as(outcome.detail()).isEqualTo(Outcome.Kind.DONE);
  }

  private static void assertFails(Outcome outcome, String why) {
    assertThat(outcome.kind()).isEqualTo(Outcome.Kind.FAILED);
    assertThat(outcome.detail()).contains(why);
  }

  /** One device with a time-out of 30 s. */
  static final class ModelKernel implements KernelWatchdogs {
    String identity = "Software Watchdog";
    boolean hasMagicClose = true;
    boolean nowayout;
    boolean active;
    int opens;
    int pings;
    boolean held;
    boolean ignoresChanges;
    private boolean mayStop;

    @Override
    public String attribute(String device, String name) {
      return Map.of(
              "state",
              active ? "active" : "inactive",
              "identity",
              identity,
              "timeout",
              "30",
              "nowayout",
              nowayout ? "1" : "0")
          .get(name);
    }

    @Override
    public boolean has(String device) {
      return true;
    }

    @Override
    public Optional<OutputStream> open(String device) {
      if (held) {
        return Optional.empty();
      }
      held = true;
      active |= !ignoresChanges;
      opens++;
      return Optional.of(
          new OutputStream() {
            @Override
            public void write(int value) {
              mayStop = value == 'V';
              pings++;
            }

            @Override
            public void close() {
              release();
            }
          });
    }

    void release() {
      active = ignoresChanges ? active : nowayout || (hasMagicClose && !mayStop);
      pings += active ? 1 : 0;
      held = false;
      mayStop = false;
    }
  }
}
