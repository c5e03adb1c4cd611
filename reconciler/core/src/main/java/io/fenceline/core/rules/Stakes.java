package io.fenceline.core.rules;

import io.fenceline.core.evidence.SiteEvidence;
import io.fenceline.core.evidence.Situation;
import io.fenceline.core.evidence.Standing;
import io.fenceline.core.plan.SiteName;
import io.fenceline.core.plan.Target;
import io.fenceline.core.state.Action;
import io.fenceline.core.state.DataAtRisk;
import io.fenceline.core.state.DataAtRisk.Basis;
import io.fenceline.core.state.Operation;
import io.fenceline.core.state.Sample;
import io.fenceline.core.state.TargetState;
import io.fenceline.driver.Outcome;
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
    SiteName from = operation.from();
    SiteEvidence destination = situation.at(operation.to());
    boolean standby = operation.kind().promotesStandby();
    Shown shown = Shown.NOTHING;
    if (operation.kind() == Operation.Kind.RETURN && operation.to().equals(from)) {
      shown = new Shown(Basis.SAME_OWNER, null);
    } else if (standby && from != null && situation.plan().sites().containsKey(from)) {
      shown =
          destination.site().workloads().stream()
              .map(workload -> shown(operation, situation.at(from), destination, workload))
              .max(Comparator.comparing(Shown::basis))
              .orElse(Shown.NOTHING);
    }
    if (shown.equals(Shown.NOTHING) && situation.plan().sharedStorage()) {
      shown = new Shown(Basis.SHARED_STORAGE, null);
    }
    return new DataAtRisk(
        shown.basis,
        from,
        shown.position,
        standby ? Standing.lagBytes(destination).orElse(null) : null,
        situation.plan().failover().maxLagBytes(),
        operation.consent().acceptDataLoss(),
        null);
  }

  private static Shown shown(
      Operation operation, SiteEvidence source, SiteEvidence destination, Target workload) {
    TargetState known = destination.of(workload);
    Optional<String> position =
        Standing.counterpart(workload, source.site())
            .map(source::of)
            .flatMap(CatchUp::lastPosition);
    if (position.isPresent()) {
      boolean reached =
          known
              .attemptSince(Action.CATCH_UP, operation.stageBegan())
              .filter(last -> last.is(Outcome.Kind.DONE) && position.get().equals(last.value()))
              .isPresent();
      return new Shown(reached ? Basis.CAUGHT_UP : Basis.BEHIND, position.get());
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
