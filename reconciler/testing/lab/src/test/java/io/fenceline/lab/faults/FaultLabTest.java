package io.fenceline.lab.faults;

import static io.fenceline.lab.faults.FaultKind.DARK_SITE;
import static io.fenceline.lab.faults.FaultKind.DEAD_BMC;
import static io.fenceline.lab.faults.FaultKind.FREEZE_LEADER;
import static io.fenceline.lab.faults.FaultKind.KILL_ETCD;
import static io.fenceline.lab.faults.FaultKind.MUTE;
import static io.fenceline.lab.faults.FaultKind.PARTITION;
import static org.assertj.core.api.Assertions.assertThat;

import io.fenceline.lab.faults.FaultSchedule.ExtraFault;
import io.fenceline.lab.faults.FaultSchedule.Role;
import io.fenceline.lab.faults.FaultSchedule.Round;
import io.fenceline.lab.faults.FaultSchedule.Scenario;
import io.fenceline.lab.faults.FaultSchedule.Trigger;
import io.fenceline.lab.support.TestFiles;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import java.util.Optional;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;

/** A few chosen rounds of the fault lab. {@code bin/fault-lab} plays random ones. */
class FaultLabTest {
  @Test
  void aDarkSiteAndATroubledWayBackBreakNoRule() {
    CheckResult result =
        play(
            ReplicationMode.MANUAL,
            "few",
            round(
                Scenario.ATTESTED,
                true,
                List.of(DEAD_BMC, DARK_SITE),
                harmlessFault(FaultKind.SLOW_CLIENTS),
                harmlessFault(FaultKind.HUNG_GIT_SERVER),
                extraFault(FaultKind.FULL_DISK, Role.STANDBY, Trigger.START),
                extraFault(
                    FaultKind.EXHAUSTED_DESCRIPTORS, Role.STANDBY, Trigger.RETURN_TO_STANDBY),
                extraFault(KILL_ETCD, Role.WITNESS, Trigger.RETURN_TO_STANDBY)),
            round(
                Scenario.PLANNED,
                List.of(),
                extraFault(FREEZE_LEADER, Role.OWNER, Trigger.FAILOVER),
                extraFault(MUTE, Role.WITNESS, Trigger.GRANT)));

    String account = result.summary() + result.commands();
    assertThat(result.violations()).as(account).isEmpty();
    assertThat(result.summary())
        .contains(
            "full disk 1",
            "exhausted descriptors 1",
            "had to answer: 2 (hung git server 1, slow clients 1)");
    assertThat(
            Stream.of("dc1", "dc2")
                .map(node -> TestFiles.read(Path.of("target", "faults", "few", node, "node.log")))
                .collect(Collectors.joining()))
        .contains(AdapterFaults.NO_DESCRIPTORS, "No space left on device", "at its limit of");
    HistoryChecker historyChecker = result.checker();
    assertThat(
            historyChecker
                .shielding()
                .atTheShield(historyChecker.ownershipPeriods().handovers().get(0)))
        .as(account)
        .isNotEmpty();
  }

  /** The whole chain can fail: the clients meet a second writer, and the checker says so. */
  @Test
  @Tag("long")
  void aFalseAttestationIsCaught() {
    CheckResult result =
        play(
            ReplicationMode.MANUAL,
            "false-attestation",
            round(Scenario.ATTESTED, List.of(DEAD_BMC, PARTITION)));

    assertThat(result.violations())
        .extracting(Violation::rule)
        .containsExactly(Violation.Rule.ONE_WRITER);
  }

  /** The same round as above, where the old owner's commits wait for the site that was promoted. */
  @ParameterizedTest
  @EnumSource(names = {"SYNC", "STRICT"})
  @Tag("long")
  void underManagedReplicationAFalseAttestationBreaksNoRule(ReplicationMode mode) {
    CheckResult result =
        play(
            mode,
            "false-attestation-" + mode.label(),
            round(Scenario.FALSELY_ATTESTED, List.of(DEAD_BMC, PARTITION)));

    assertThat(result.violations()).as(result.summary() + result.commands()).isEmpty();
    assertThat(result.summary()).contains("false attestation 1", "acknowledged writes lost: 0");
  }

  private static CheckResult play(ReplicationMode mode, String name, Round... rounds) {
    Path directory = TestFiles.directory(Path.of("target", "faults", name));
    return new FaultLabRun(mode, directory, System.out::println)
        .play(List.of(rounds).iterator(), Integer.MAX_VALUE);
  }

  private static Round round(Scenario scenario, List<FaultKind> outage, ExtraFault... blows) {
    return round(scenario, false, outage, blows);
  }

  private static Round round(
      Scenario scenario, boolean selfFencing, List<FaultKind> outage, ExtraFault... blows) {
    return new Round(
        scenario,
        false,
        selfFencing,
        false,
        Optional.empty(),
        outage,
        FaultSchedule.LONG_OUTAGE,
        List.of(blows));
  }

  private static ExtraFault harmlessFault(FaultKind kind) {
    return new ExtraFault(
        kind, Role.OWNER, Trigger.HEALTHY, Duration.ZERO, FaultSchedule.HARMLESS_FAULT);
  }

  private static ExtraFault extraFault(FaultKind kind, Role role, Trigger trigger) {
    return new ExtraFault(kind, role, trigger, Duration.ZERO, Duration.ofSeconds(3));
  }
}
