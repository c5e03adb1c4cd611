package io.fenceline.drivers.systemd;

import static io.fenceline.drivers.TestHost.call;
import static org.assertj.core.api.Assertions.assertThat;

import io.fenceline.driver.Call;
import io.fenceline.driver.FenceState;
import io.fenceline.driver.Outcome;
import io.fenceline.driver.Reading;
import io.fenceline.driver.Settings;
import io.fenceline.driver.StartGate;
import io.fenceline.drivers.LockWaiter;
import io.fenceline.drivers.TestHost;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.Future;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

/** The driver, a stand-in manager, and the real systemctl for unit files. */
class SystemdDeviceTest {
  private static final String ERP = "erp.service";
  private static final Reading DURABLE = Reading.fenced(true, "erp.service is stopped and masked");

  private final Map<String, Object> with = new HashMap<>(Map.of("unit", "erp"));
  @TempDir Path root;
  private StandInManager manager;

  @BeforeEach
  void boot() throws IOException {
    manager = new StandInManager(root);
    manager.install(ERP);
  }

  @AfterEach
  void halt() throws IOException {
    if (manager != null) {
      manager.close();
    }
  }

  private StartGate device() {
    return (StartGate) manager.driver().open(new Settings(with), new TestHost(root));
  }

  private Reading check() {
    return device().check(call());
  }

  private static void assertDone(Outcome outcome) {
    assertThat(outcome.kind()).as(outcome.detail()).isEqualTo(Outcome.Kind.DONE);
  }

  private void fence() {
    assertDone(device().fence(call()));
  }

  private void unfence() {
    assertDone(device().unfence(call()));
  }

  private void assertRefused(String unit, String cause) {
    Reading reading = check();
    assertThat(reading).isEqualTo(Reading.misconfigured(reading.detail()));
    assertThat(reading.detail()).contains(cause);
    assertThat(device().fence(call())).isEqualTo(Outcome.failed(reading.detail()));
    assertThat(device().unfence(call())).isEqualTo(Outcome.failed(reading.detail()));
    assertThat(device().installGate(call())).isEqualTo(Outcome.failed(reading.detail()));
    assertThat(root.resolve("etc/systemd/system/" + unit + ".d")).doesNotExist();
    assertThat(manager.isMasked(unit)).isFalse();
  }

  @Test
  void theMaskIsWrittenBeforeTheStopAndLoadedAfterIt() throws IOException {
    manager.byHand("start", ERP);
    manager.takeRequests();
    assertThat(check().state()).isEqualTo(FenceState.NOT_FENCED);
    fence();
    assertThat(manager.takeRequests())
        .containsExactly(
            "mask --no-reload -- erp.service",
            "stop --no-block -- erp.service",
            "daemon-reload --");
    assertThat(check()).isEqualTo(DURABLE);
    fence();
    assertThat(manager.takeRequests()).isEmpty();
  }

  @Test
  void onlyALoadedMaskOnDiskIsDurable() throws IOException {
    assertThat(check()).isEqualTo(Reading.fenced(false, "erp.service is stopped, and not masked"));
    manager.byHand("mask --no-reload", ERP);
    assertThat(check().durable()).isFalse();
    fence();
    assertThat(check()).isEqualTo(DURABLE);
    Files.delete(root.resolve("etc/systemd/system/" + ERP));
    assertThat(check().durable()).isFalse();
  }

  @Test
  void aRuntimeMaskIsTransientAndUnfencingRemovesItToo() {
    manager.byHand("mask --runtime", ERP);
    assertThat(check())
        .isEqualTo(Reading.fenced(false, ERP + " is stopped, and masked only until the next boot"));
    fence();
    assertThat(check()).isEqualTo(DURABLE);
    unfence();
    assertThat(manager.runs(ERP)).isTrue();
  }

  @Test
  void aUnitInEtcIsFencedDurablyAndKeepsItsFile() throws IOException {
    Path file = manager.write("etc/systemd/system/" + ERP, StandInManager.UNIT_FILE);
    manager.report(ERP, "FragmentPath=/etc/systemd/system/" + ERP);
    unfence();
    fence();
    Reading durable = Reading.fenced(true, ERP + " is stopped, and a drop-in prevents its start");
    manager.tryStart(ERP);
    assertThat(check()).isEqualTo(durable);

    assertDone(device().removeGate(call()));
    manager.reboot(ERP);
    assertThat(check()).as("without the gate, the fence still holds").isEqualTo(durable);
    unfence();
    assertThat(file).hasContent(StandInManager.UNIT_FILE);
  }

  @Test
  void aPermitStartsOnlyWhatTheBootWanted() throws IOException {
    with.put("triggers", List.of("erp.socket", "erp.timer"));
    manager.install("erp.socket");
    manager.install("erp.timer");
    unfence();
    manager.reboot("erp.socket");
    assertThat(manager.runs("erp.socket")).isFalse();
    assertThat(check().durable()).as("a missing permit is no fence").isFalse();

    assertDone(device().permitPrimary(call()));
    assertThat(List.of(ERP, "erp.socket", "erp.timer"))
        .filteredOn(manager::runs)
        .containsExactly("erp.socket");
  }

  @Test
  void anUnlistedTriggerCountsAsRunningOnlyBeforeTheGateIsInstalled() throws IOException {
    manager.install("erp.socket");
    manager.report(ERP, "TriggeredBy=erp.socket");
    manager.byHand("start", "erp.socket");
    assertDone(device().installGate(call()));
    manager.tryStart(ERP);
    assertThat(manager.runs(ERP)).isTrue();

    manager.reboot("erp.socket");
    assertDone(device().installGate(call()));
    assertThat(device().permitStandby(call()).kind()).isEqualTo(Outcome.Kind.FAILED);
    manager.tryStart(ERP);
    assertThat(manager.runs(ERP)).isFalse();
  }

  @Test
  void aTriggerThatThePlanNoLongerListsLosesItsGate() throws IOException {
    with.put("triggers", List.of("erp.timer"));
    manager.install("erp.timer");
    unfence();
    with.remove("triggers");
    assertDone(device().installGate(call()));
    manager.reboot("erp.timer", ERP);
    assertThat(List.of(ERP, "erp.timer")).filteredOn(manager::runs).containsExactly("erp.timer");
  }

  @Test
  void aPermitThatCouldNotStartTheServiceDoesSoNextTime() throws IOException {
    unfence();
    manager.reboot(ERP);
    Path dead = manager.flag("DEAD");
    assertThat(device().permitPrimary(call()).kind()).isEqualTo(Outcome.Kind.NO_ANSWER);
    Files.delete(dead);
    assertDone(device().permitPrimary(call()));
    assertThat(manager.runs(ERP)).isTrue();
  }

  @Test
  void repeatedGateCallsDoNotRunSystemctl() throws IOException {
    unfence();
    manager.flag("DEAD");
    assertDone(device().installGate(call()));
    assertDone(device().permitStandby(call()));
    assertDone(device().permitPrimary(call()));
  }

  @Test
  void anUnfenceFromBeforeTheFenceIsRefusedEvenAfterAReboot() throws IOException {
    fence();
    manager.reboot(ERP);
    Call older =
        new Call("erp", "dc1", "db", call().generation() - 1, call().deadline(), null, null);
    assertThat(device().unfence(older).detail())
        .contains("fenced at generation 7", "fenceline release erp");
    assertThat(check()).isEqualTo(DURABLE);
    assertDone(device().unfence(new Call("other", "dc1", "db", 1, call().deadline(), null, null)));
  }

  @Test
  void aFenceThatWaitedForAnUnfenceMasksTheServiceAgain() throws Exception {
    fence();
    Future<Outcome> fence =
        new SystemdGateFiles(ERP, List.of(), root)
            .locked(
                call().deadline(),
                () -> {
                  Future<Outcome> waiting = LockWaiter.start(() -> device().fence(call()));
                  manager.byHand("unmask", ERP);
                  return waiting;
                });
    assertDone(fence.get());
    manager.tryStart(ERP);
    assertThat(check()).isEqualTo(DURABLE);
  }

  @Test
  void aFenceThatCannotBeRecordedStillStopsTheService() throws IOException {
    unfence();
    manager.write("etc/systemd/system/erp.service.d/fenceline.generation", "?");
    assertThat(device().fence(call()).detail()).contains("fenceline.generation is damaged");
    assertThat(check()).isEqualTo(DURABLE);
    assertThat(device().permitPrimary(call()).kind()).isEqualTo(Outcome.Kind.FAILED);
  }

  @Test
  void aDeniedCheckIsMisconfigured() throws IOException {
    manager.flag("ECHOING");
    assertThat(check().qualifier()).isEqualTo(Reading.Qualifier.MISCONFIGURED);
  }

  @ParameterizedTest
  @ValueSource(strings = {"IGNORES_TERM", "KILL_MODE_NONE"})
  void whatOutlivesTheStopIsKilled(String flag) throws IOException {
    with.put("stop_seconds", 0);
    manager.flag(flag);
    manager.byHand("start", ERP);
    manager.byHand("mask", ERP);
    manager.byHand("stop", ERP);
    assertThat(check().state()).isEqualTo(FenceState.NOT_FENCED);
    fence();
    assertThat(manager.runs(ERP)).isFalse();
    assertThat(check()).isEqualTo(DURABLE);
    unfence();
  }

  @ParameterizedTest
  @CsvSource({
    "ActiveState=activating, NOT_FENCED",
    "ActiveState=deactivating, NOT_FENCED",
    "ActiveState=maintenance, UNKNOWN",
    "Job=42, UNKNOWN",
    "ActiveState=failed, FENCED"
  })
  void onlyAStoppedUnitWithNoJobIsFenced(String property, FenceState state) throws IOException {
    manager.byHand("mask", ERP);
    manager.report(ERP, property);
    assertThat(check().state()).isEqualTo(state);
  }

  @Test
  void processesAreFoundInAnySliceAndOnlyInSlices() throws IOException {
    manager.write("sys/fs/cgroup/machine.slice/guest.scope/erp.service/cgroup.procs", "7\n");
    assertThat(check().state()).isEqualTo(FenceState.FENCED);
    manager.write("sys/fs/cgroup/a.slice/a-b.slice/erp.service/cgroup.procs", "");
    manager.write("sys/fs/cgroup/a.slice/a-b.slice/erp.service/worker/cgroup.procs", "8\n");
    assertThat(check().detail()).endsWith("process 8 is left");
  }

  @Test
  void withoutControlGroupsNothingIsProven() throws IOException {
    Files.delete(root.resolve("sys/fs/cgroup/system.slice"));
    assertRefused(ERP, "control groups are not in");
  }

  @Test
  void aLiveTriggerDefeatsAStopButNotAMask() throws IOException {
    manager.install("erp.socket");
    manager.report(ERP, "TriggeredBy=erp.socket");
    manager.byHand("start", "erp.socket");
    assertThat(check())
        .isEqualTo(Reading.notFenced("erp.service is stopped, but [erp.socket] can start it"));
    fence();
    assertThat(check()).isEqualTo(DURABLE);
  }

  @Test
  void aServiceThatAnotherUnitUpholdsIsFencedOnlyByAMask() throws IOException {
    manager.install("shop.service");
    manager.report(ERP, "UpheldBy=shop.service");
    manager.byHand("start", "shop.service");
    assertThat(check())
        .isEqualTo(Reading.notFenced("erp.service is stopped, but [shop.service] can start it"));
    fence();
    assertThat(check()).isEqualTo(DURABLE);
  }

  @Test
  void aThreadedControlGroupDoesNotPreventAFence() throws IOException {
    unfence();
    // It has no cgroup.procs, as the kernel refuses to read that of a threaded group.
    manager.write("sys/fs/cgroup/system.slice/erp.service/workers/cgroup.type", "threaded\n");
    fence();
    assertThat(check()).isEqualTo(DURABLE);
  }

  @Test
  void listedTriggersStopAndStartWithTheService() throws IOException {
    with.put("triggers", List.of("erp.timer"));
    manager.install("erp.timer");
    unfence();
    assertThat(manager.starts()).containsExactly("erp.timer", ERP);
    fence();
    assertThat(manager.runs("erp.timer")).isFalse();
  }

  @Test
  void aMisspeltUnitIsNeitherStoppedNorMasked() {
    with.put("unit", "epr");
    assertRefused("epr.service", "there is no unit epr.service");
  }

  @Test
  void anInstanceMustBeKnownToExist() throws IOException {
    with.put("unit", "erp@one");
    manager.install("erp@one.service");
    manager.enable("erp@two.service");
    assertRefused("erp@one.service", "as a misspelt instance would be");
    manager.enable("erp@one.service");
    fence();
    assertThat(check().durable()).isTrue();
  }

  @Test
  void anAliasOrAGroupIsNotTheWorkload() throws IOException {
    manager.report(ERP, "Id=real.service");
    assertRefused(ERP, "use real.service");
    manager.report(ERP, "Type=oneshot", "ConsistsOf=\"erp@a\\\\x2db.service\"");
    assertRefused(ERP, "name one of [erp@a\\x2db.service]");
  }

  @Test
  void theNodeDoesNotFenceItself() throws IOException {
    manager.write(
        "sys/fs/cgroup/system.slice/erp.service/cgroup.procs",
        ProcessHandle.current().pid() + "\n");
    assertThat(device().fence(call()).detail()).contains("this node's own service");
    assertThat(manager.takeRequests()).isEmpty();
  }

  @Test
  void aStartThatIsSkippedIsNotDone() throws IOException {
    manager.flag("CONDITION_FAILS");
    assertThat(device().unfence(call()).kind()).isEqualTo(Outcome.Kind.FAILED);
  }
}
