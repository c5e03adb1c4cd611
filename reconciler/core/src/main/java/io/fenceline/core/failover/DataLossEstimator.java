package io.fenceline.core.failover;

import io.fenceline.core.failover.FailoverSteps.Precondition;
import io.fenceline.core.failover.FailoverSteps.Step;
import io.fenceline.core.kernel.LastWriter;
import io.fenceline.core.kernel.PlanContext;
import io.fenceline.core.kernel.SiteEvidence;
import io.fenceline.core.kernel.StandbyReadiness;
import io.fenceline.model.plan.Target;
import io.fenceline.model.state.DataAtRisk;
import io.fenceline.model.state.DataAtRisk.Basis;
import io.fenceline.model.state.Operation;
import io.fenceline.model.state.ReadinessSample;
import io.fenceline.model.state.TargetState;
import java.util.Comparator;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/** Says, for the history, what {@link CatchUp} has and has not shown by the time of a grant. */
final class DataLossEstimator {
  private record Shown(Basis basis, @Nullable String position) {
    static final Shown NOTHING = new Shown(Basis.UNCONFIRMED, null);
  }

  private DataLossEstimator() {}

  static DataAtRisk atGrant(PlanContext context, Operation operation) {
    OwnerChange change = OwnerChange.of(operation);
    SiteEvidence source = change.source(context).orElse(null);
    SiteEvidence destination = context.at(operation.to());
    Shown shown = Shown.NOTHING;
    if (LastWriter.is(context, operation.to())) {
      shown = new Shown(Basis.SAME_OWNER, null);
    } else if (source != null) {
      shown =
          destination.site().workloads().stream()
              .map(workload -> shown(operation, source, destination, workload))
              .max(Comparator.comparing(Shown::basis))
              .orElse(Shown.NOTHING);
    }
    if (shown.equals(Shown.NOTHING) && context.plan().sharedStorage()) {
      shown = new Shown(Basis.SHARED_STORAGE, null);
    }
    return new DataAtRisk(
        shown.basis,
        source == null ? operation.from() : source.name(),
        shown.position,
        change.steps().requires(Precondition.DESTINATION_READY)
            ? StandbyReadiness.lagBytes(destination).orElse(null)
            : null,
        context.plan().failover().maxLagBytes(),
        operation.consent().acceptDataLoss() || operation.consent().acceptUnknownLoss(),
        shown.basis.risksData() && LossLimit.applies(context, change)
            ? LossLimit.window(context, change).map(LossLimit::roundedUp).orElse(null)
            : null);
  }

  private static Shown shown(
      Operation operation, SiteEvidence source, SiteEvidence destination, Target workload) {
    TargetState known = destination.of(workload);
    Optional<String> position = CatchUp.finalPosition(source, workload);
    if (position.isPresent()) {
      return new Shown(
          CatchUp.hasReachedFinalPosition(source, workload, operation)
              ? Basis.CAUGHT_UP
              : Basis.BEHIND,
          position.get());
    }
    // Only a handover leaves the old owner able to say what it has not sent.
    ReadinessSample latest = known.latest();
    boolean drained =
        FailoverSteps.of(operation).has(Step.DRAIN)
            && latest != null
            && known.sampledSince(CatchUp.fencedAt(source, operation))
            && Long.valueOf(0).equals(latest.readiness().lagBytes());
    return drained ? new Shown(Basis.DRAINED, null) : Shown.NOTHING;
  }
}
