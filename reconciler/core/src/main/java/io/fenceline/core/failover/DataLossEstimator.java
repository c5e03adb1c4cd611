package io.fenceline.core.failover;

import io.fenceline.core.failover.FailoverSteps.Precondition;
import io.fenceline.core.failover.FailoverSteps.Step;
import io.fenceline.kernel.LastWriter;
import io.fenceline.kernel.PlanContext;
import io.fenceline.kernel.SiteEvidence;
import io.fenceline.kernel.StandbyReadiness;
import io.fenceline.model.plan.Target;
import io.fenceline.model.state.DataAtRisk;
import io.fenceline.model.state.DataAtRisk.Basis;
import io.fenceline.model.state.Operation;
import io.fenceline.model.state.ReadinessSample;
import io.fenceline.model.state.TargetState;
import java.util.Comparator;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/**
 * Works out, at the grant, which writes the new owner may lack and how that is known. The result
 * goes into the history, for reports. It decides nothing.
 */
final class DataLossEstimator {
  /**
   * How it is known that a workload has the old owner's writes, with the position if there was one.
   */
  private record Assurance(Basis basis, @Nullable String position) {
    static final Assurance NONE = new Assurance(Basis.UNCONFIRMED, null);
  }

  private DataLossEstimator() {}

  static DataAtRisk atGrant(PlanContext context, Operation operation) {
    OwnerChange change = OwnerChange.of(operation);
    SiteEvidence source = change.source(context).orElse(null);
    SiteEvidence destination = context.at(operation.to());
    Assurance assurance = Assurance.NONE;
    if (LastWriter.is(context, operation.to())) {
      assurance = new Assurance(Basis.SAME_OWNER, null);
    } else if (source != null) {
      assurance =
          destination.site().workloads().stream()
              .map(workload -> assuranceOf(operation, source, destination, workload))
              .max(Comparator.comparing(Assurance::basis))
              .orElse(Assurance.NONE);
    }
    if (assurance.basis.risksData() && InSyncCheck.hasEveryWrite(context, operation)) {
      assurance = new Assurance(Basis.IN_SYNC, null);
    }
    if (assurance.equals(Assurance.NONE) && context.plan().sharedStorage()) {
      assurance = new Assurance(Basis.SHARED_STORAGE, null);
    }
    return new DataAtRisk(
        assurance.basis,
        source == null ? operation.from() : source.name(),
        assurance.position,
        change.steps().requires(Precondition.DESTINATION_READY)
            ? StandbyReadiness.lagBytes(destination).orElse(null)
            : null,
        context.plan().failover().maxLagBytes(),
        operation.consent().acceptDataLoss() || operation.consent().acceptUnknownLoss(),
        assurance.basis.risksData() && LossLimit.applies(context, change)
            ? LossLimit.window(context, change).map(LossLimit::roundedUp).orElse(null)
            : null);
  }

  private static Assurance assuranceOf(
      Operation operation, SiteEvidence source, SiteEvidence destination, Target workload) {
    TargetState known = destination.of(workload);
    Optional<String> position = CatchUp.finalPosition(source, workload);
    if (position.isPresent()) {
      return new Assurance(
          CatchUp.hasReachedFinalPosition(source, workload, operation)
              ? Basis.CAUGHT_UP
              : Basis.BEHIND,
          position.get());
    }
    // A lag of zero counts only after a clean stop. A dead owner may have had writes still to send.
    ReadinessSample latest = known.latest();
    boolean drained =
        FailoverSteps.of(operation).has(Step.DRAIN)
            && latest != null
            && known.sampledSince(CatchUp.fencedAt(source, operation))
            && Long.valueOf(0).equals(StandbyReadiness.measuredLag(latest));
    return drained ? new Assurance(Basis.DRAINED, null) : Assurance.NONE;
  }
}
