package io.fenceline.core.selffence;

import io.fenceline.kernel.Destinations;
import io.fenceline.kernel.PlanContext;
import io.fenceline.kernel.SiteEvidence;
import io.fenceline.model.command.Finding;
import io.fenceline.model.command.Remedy;
import io.fenceline.model.plan.Plan;
import io.fenceline.model.state.ArmingRecord;
import io.fenceline.model.state.Tick;
import java.util.List;

/**
 * Tells the leader whether the owner's node has disarmed its self-fence. {@code fenceline pause}
 * waits for that, and so does a commit that would take the site away from its node or end
 * enforcement.
 */
public final class Disarming {
  private Disarming() {}

  /** Whether the node has promised to fence itself, or its switch may still be running. */
  private static boolean isArmed(PlanContext context) {
    return context
        .currentArming()
        .filter(
            arming ->
                arming.stage() == ArmingRecord.Stage.ARMED
                    || arming.stage() == ArmingRecord.Stage.RELEASED)
        .isPresent();
  }

  /** Whether the owner is armed, or may be about to arm. */
  public static boolean isNeeded(PlanContext context) {
    Plan plan = context.plan();
    return isArmed(context)
        || (plan.fencing().selfFence().enabled()
            && !plan.observesOnly()
            && context.owner().isPresent());
  }

  /**
   * Whether the node has answered a request to disarm that was made at a tick. A node that was shut
   * down must start and answer too, because its journal would still make it fence the site.
   */
  public static boolean isDone(PlanContext context, Tick asked) {
    if (!isNeeded(context)) {
      return true;
    }
    boolean answered =
        context.currentArming().filter(arming -> arming.asOf().isAtLeast(asked)).isPresent();
    return asked.isBefore(context.now()) && !isArmed(context) && answered;
  }

  public static Finding stillArmed(PlanContext context) {
    SiteEvidence owner = context.owner().orElseThrow();
    String trouble =
        context.currentArming().map(ArmingRecord::trouble).map(detail -> ": " + detail).orElse("");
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
            ? List.of(
                Remedy.serve(owner.site().node()),
                Remedy.failover(context.name(), Destinations.insteadOf(context, owner.name()))
                    .withAdvice("if " + owner.name() + " is down: "))
            : List.of(Remedy.manual("fix its dead-man switch; Fenceline retries by itself")));
  }
}
