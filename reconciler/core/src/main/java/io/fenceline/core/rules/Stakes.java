package io.fenceline.core.rules;

import io.fenceline.core.evidence.LastWriter;
import io.fenceline.core.evidence.SiteEvidence;
import io.fenceline.core.evidence.Situation;
import io.fenceline.core.evidence.Standing;
import io.fenceline.core.judge.Course;
import io.fenceline.core.judge.LossLimit;
import io.fenceline.core.plan.Target;
import io.fenceline.core.state.DataAtRisk;
import io.fenceline.core.state.DataAtRisk.Basis;
import io.fenceline.core.state.Operation;
import io.fenceline.core.state.Sample;
import io.fenceline.core.state.TargetState;
import java.util.Comparator;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/** Says, for the history, what {@link CatchUp} has and has not shown by the time of a grant. */
final class Stakes {
  private record Shown(Basis basis, @Nullable String position) {
    static final Shown NOTHING = new Shown(Basis.UNCONFIRMED, null);
  }

  private Stakes() {}

  static DataAtRisk atGrant(Situation situation, Operation operation) {
    Course course = Course.of(operation);
    SiteEvidence source = course.source(situation).orElse(null);
    SiteEvidence destination = situation.at(operation.to());
    Shown shown = Shown.NOTHING;
    if (LastWriter.of(situation).equals(Optional.of(operation.to()))) {
      shown = new Shown(Basis.SAME_OWNER, null);
    } else if (source != null) {
      shown =
          destination.site().workloads().stream()
              .map(workload -> shown(operation, source, destination, workload))
              .max(Comparator.comparing(Shown::basis))
              .orElse(Shown.NOTHING);
    }
    if (shown.equals(Shown.NOTHING) && situation.plan().sharedStorage()) {
      shown = new Shown(Basis.SHARED_STORAGE, null);
    }
    return new DataAtRisk(
        shown.basis,
        source == null ? operation.from() : source.name(),
        shown.position,
        operation.kind().promotesStandby() ? Standing.lagBytes(destination).orElse(null) : null,
        situation.plan().failover().maxLagBytes(),
        operation.consent().acceptDataLoss() || operation.consent().acceptUnknownLoss(),
        shown.basis.risksData() && LossLimit.applies(situation, course)
            ? LossLimit.window(situation, course).map(LossLimit::roundedUp).orElse(null)
            : null);
  }

  private static Shown shown(
      Operation operation, SiteEvidence source, SiteEvidence destination, Target workload) {
    TargetState known = destination.of(workload);
    Optional<String> position = CatchUp.finalPosition(source, workload);
    if (position.isPresent()) {
      return new Shown(
          CatchUp.hasReachedEnd(source, workload, operation) ? Basis.CAUGHT_UP : Basis.BEHIND,
          position.get());
    }
    // Only a handover leaves the old owner able to say what it has not sent.
    Sample latest = known.latest();
    boolean drained =
        operation.kind() == Operation.Kind.PLANNED
            && latest != null
            && known.sampledSince(CatchUp.fencedAt(source, operation))
            && Long.valueOf(0).equals(latest.readiness().lagBytes());
    return drained ? new Shown(Basis.DRAINED, null) : Shown.NOTHING;
  }
}
