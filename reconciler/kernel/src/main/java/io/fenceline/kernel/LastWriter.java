package io.fenceline.kernel;

import io.fenceline.driver.FenceState;
import io.fenceline.model.plan.SiteName;
import io.fenceline.model.plan.Target;
import io.fenceline.model.state.Action;
import io.fenceline.model.state.Operation;
import io.fenceline.model.state.PreviousWriter;
import java.util.List;
import java.util.Optional;

/**
 * Finds the site whose writes the next owner must have. This is usually the owner. But if a
 * failover is redirected before its destination was promoted, the writes are still those of the
 * owner before it.
 */
public final class LastWriter {
  private LastWriter() {}

  /** The last writer. It is unknown for a frozen plan and during a recovery. */
  public static Optional<SiteName> of(PlanContext context) {
    return find(context).map(PreviousWriter::site);
  }

  public static boolean is(PlanContext context, SiteName site) {
    return of(context).filter(site::equals).isPresent();
  }

  /** The last writer, in the form that a revoke stores in its operation. */
  public static Optional<PreviousWriter> find(PlanContext context) {
    Operation revoked = context.state().operation();
    while (revoked != null && revoked.precedesRevoke()) {
      revoked = revoked.replaces();
    }
    SiteEvidence owner = context.owner().orElse(null);
    if (owner != null && (revoked == null || mayHaveBeenPromoted(owner, revoked))) {
      return Optional.of(
          PreviousWriter.of(owner.name(), revoked == null ? null : revoked.stageBegan()));
    }
    return Optional.ofNullable(revoked)
        .flatMap(LastWriter::recordedIn)
        .map(writer -> PreviousWriter.of(writer.site(), writer.granted()))
        .filter(writer -> context.plan().sites().containsKey(writer.site()));
  }

  /**
   * The last writer that an operation has stored. An operation from format 1 has no such field, so
   * the site that it took the plan from is used.
   */
  public static Optional<PreviousWriter> recordedIn(Operation operation) {
    return Optional.ofNullable(operation.writer())
        .or(() -> Optional.ofNullable(operation.from()).map(from -> PreviousWriter.of(from, null)));
  }

  /**
   * Whether a site that was granted the plan may have taken a write. It has not if all its
   * workloads still read as fenced and no unfence has been sent to them.
   */
  private static boolean mayHaveBeenPromoted(SiteEvidence owner, Operation promotion) {
    List<Target> workloads = owner.site().workloads();
    return workloads.isEmpty()
        || workloads.stream()
            .anyMatch(
                workload ->
                    !owner.of(workload).reads(FenceState.FENCED)
                        || owner.isBeingUnfenced(workload)
                        || owner
                            .of(workload)
                            .ended(Action.UNFENCE)
                            .isAtLeast(promotion.stageBegan()));
  }
}
