package io.fenceline.core.kernel;

import io.fenceline.driver.FenceState;
import io.fenceline.model.plan.SiteName;
import io.fenceline.model.plan.Target;
import io.fenceline.model.state.Action;
import io.fenceline.model.state.Operation;
import io.fenceline.model.state.PreviousWriter;
import java.util.List;
import java.util.Optional;

/** Finds the site whose writes the next owner must have. */
public final class LastWriter {
  private LastWriter() {}

  /** Empty for a frozen plan and in a recovery, where nobody knows. */
  public static Optional<SiteName> of(PlanContext context) {
    return find(context).map(PreviousWriter::site);
  }

  /** The same, as a revoke records it. */
  public static Optional<PreviousWriter> find(PlanContext context) {
    Operation revoked = context.state().operation();
    while (revoked != null && revoked.stage() == Operation.Stage.RAISE) {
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

  /** An operation that was stored in format 1 has only the site that it took the plan from. */
  public static Optional<PreviousWriter> recordedIn(Operation operation) {
    return Optional.ofNullable(operation.writer())
        .or(() -> Optional.ofNullable(operation.from()).map(from -> PreviousWriter.of(from, null)));
  }

  /** A site that holds the grant has taken no write while its workloads are untouched standbys. */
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
