package io.fenceline.core.judge;

import io.fenceline.core.command.Finding;
import io.fenceline.core.command.Next;
import io.fenceline.core.evidence.SiteEvidence;
import io.fenceline.core.evidence.Situation;
import io.fenceline.core.plan.Plan;
import io.fenceline.core.state.Arming;
import io.fenceline.core.state.Tick;
import java.util.Optional;

/** Whether the owner's node has stood its self-fence down. */
public final class Disarming {
  private Disarming() {}

  /** The record of the present owner's grant. */
  public static Optional<Arming> record(Situation situation) {
    return Optional.ofNullable(situation.facts().arming())
        .filter(arming -> arming.isFor(situation.state()));
  }

  public static boolean stands(Situation situation) {
    return record(situation)
        .filter(
            arming ->
                arming.stage() == Arming.Stage.ARMED || arming.stage() == Arming.Stage.RELEASED)
        .isPresent();
  }

  /** Whether there is anything to stand down. */
  public static boolean isNeeded(Situation situation) {
    Plan plan = situation.plan();
    return stands(situation)
        || (plan.fencing().selfFence().enabled()
            && !plan.observesOnly()
            && situation.owner().isPresent());
  }

  /**
   * Whether it has, in answer to a tick. Even a stopped node must answer: its journal still binds
   * it.
   */
  public static boolean isDone(Situation situation, Tick asked) {
    if (!isNeeded(situation)) {
      return true;
    }
    boolean answered =
        record(situation).filter(arming -> arming.asOf().isAtLeast(asked)).isPresent();
    return asked.isBefore(situation.now()) && !stands(situation) && answered;
  }

  public static Finding pending(Situation situation) {
    SiteEvidence owner = situation.owner().orElseThrow();
    String trouble = record(situation).map(Arming::trouble).map(detail -> ": " + detail).orElse("");
    return new Finding(
        Finding.Code.STILL_ARMED,
        owner.name(),
        "node "
            + owner.site().node()
            + " has not disarmed "
            + owner.name()
            + "'s self-fence"
            + trouble,
        owner.nodeIsSilent()
            ? Next.serve(owner.site().node())
                + "; or: fenceline failover "
                + situation.name()
                + " --to SITE"
            : "mend its dead-man switch, and it is tried again");
  }
}
