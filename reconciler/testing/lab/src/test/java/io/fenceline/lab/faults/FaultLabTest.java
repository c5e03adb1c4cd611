package io.fenceline.lab.faults;

import static io.fenceline.lab.faults.FaultKind.DARK_SITE;
import static io.fenceline.lab.faults.FaultKind.DEAD_BMC;
import static io.fenceline.lab.faults.FaultKind.FREEZE_LEADER;
import static io.fenceline.lab.faults.FaultKind.KILL_ETCD;
import static io.fenceline.lab.faults.FaultKind.MUTE;
import static io.fenceline.lab.faults.FaultKind.PARTITION;
import static org.assertj.core.api.Assertions.assertThat;

import io.fenceline.lab.faults.Script.Blow;
import io.fenceline.lab.faults.Script.Cue;
import io.fenceline.lab.faults.Script.Role;
import io.fenceline.lab.faults.Script.Round;
import io.fenceline.lab.faults.Script.Story;
import io.fenceline.lab.support.Disk;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;

/** A few chosen rounds of the fault lab. {@code bin/fault-lab} plays random ones. */
class FaultLabTest {
  @Test
  void aDarkSiteAndATroubledWayBackBreakNoRule() {
    Verdict verdict =
        play(
            "few",
            round(
                Story.ATTESTED,
                List.of(DEAD_BMC, DARK_SITE),
                blow(KILL_ETCD, Role.WITNESS, Cue.RETURN_TO_STANDBY)),
            round(
                Story.PLANNED,
                List.of(),
                blow(FREEZE_LEADER, Role.OWNER, Cue.FAILOVER),
                blow(MUTE, Role.WITNESS, Cue.GRANT)));

    String account = verdict.summary() + verdict.commands();
    assertThat(verdict.violations()).as(account).isEmpty();
    Checker checker = verdict.checker();
    assertThat(checker.shielding().atTheShield(checker.reigns().handovers().get(0)))
        .as(account)
        .isNotEmpty();
  }

  /** The whole chain can fail: the clients meet a second writer, and the checker says so. */
  @Test
  @Tag("long")
  void aFalseAttestationIsCaught() {
    Verdict verdict =
        play("false-attestation", round(Story.ATTESTED, List.of(DEAD_BMC, PARTITION)));

    assertThat(verdict.violations())
        .extracting(Violation::rule)
        .containsExactly(Violation.Rule.ONE_WRITER);
  }

  private static Verdict play(String name, Round... rounds) {
    Path directory = Disk.directory(Path.of("target", "faults", name));
    return new Run(directory, System.out::println)
        .play(List.of(rounds).iterator(), Integer.MAX_VALUE);
  }

  private static Round round(Story story, List<FaultKind> outage, Blow... blows) {
    return new Round(story, false, false, outage, Script.LONG_OUTAGE, List.of(blows));
  }

  private static Blow blow(FaultKind kind, Role role, Cue cue) {
    return new Blow(kind, role, cue, Duration.ZERO, Duration.ofSeconds(3));
  }
}
