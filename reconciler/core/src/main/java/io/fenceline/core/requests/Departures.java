package io.fenceline.core.requests;

import io.fenceline.core.command.Command;
import io.fenceline.core.command.DryRun;
import io.fenceline.core.command.Finding;
import io.fenceline.core.command.Next;
import io.fenceline.core.command.Origin;
import io.fenceline.core.command.Reply;
import io.fenceline.core.draft.Draft;
import io.fenceline.core.evidence.SiteEvidence;
import io.fenceline.core.evidence.Situation;
import io.fenceline.core.evidence.Standing;
import io.fenceline.core.judge.Eligibility;
import io.fenceline.core.judge.Forecast;
import io.fenceline.core.plan.PlanName;
import io.fenceline.core.plan.Target;
import io.fenceline.core.state.HistoryEntry;
import io.fenceline.core.state.Operation;
import io.fenceline.core.state.Tick;
import io.fenceline.driver.Ability;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/** One plan's part in an evacuation: a failover, with the evacuation's further conditions. */
final class Departures {
  private Departures() {}

  static Optional<Reply> depart(Draft draft, Origin origin, Command.Depart depart) {
    Command.Failover failover = depart.failover();
    List<Finding> byState = Eligibility.byState(draft, failover);
    if (!byState.isEmpty() && !failover.dryRun()) {
      return Optional.of(Reply.refused(byState));
    }
    Preflight preflight = new Preflight(draft, origin.id());
    if (!preflight.isReadyFor(failover)) {
      return Optional.empty();
    }
    DryRun run = forecast(draft, depart, preflight.since());
    if (failover.dryRun()) {
      return Optional.of(Reply.of(run));
    }
    if (!run.allowed()) {
      return Optional.of(Reply.refused(run.refusals()));
    }
    Operation earlier = draft.state().operation();
    if (earlier != null && Eligibility.amends(draft.state(), failover)) {
      draft.note(
          origin,
          HistoryEntry.Event.PROGRESS,
          failover.to(),
          "the evacuation goes on with operation " + earlier.origin().id());
    }
    Reply reply = Failovers.accept(draft, origin, failover, preflight.since());
    List<Finding> accepted = acceptedLag(draft, depart);
    if (!accepted.isEmpty()) {
      draft.note(
          origin,
          HistoryEntry.Event.DATA_LOSS_ACCEPTED,
          failover.to(),
          "%s accepts that %s lacks up to %d bytes"
              .formatted(origin.who(), failover.to(), depart.maxLossBytes()),
          accepted.stream().map(Finding::message).toList());
    }
    Failovers.hold(draft, depart.waits() ? origin.id() : null);
    return Optional.of(reply);
  }

  /**
   * A limit in bytes replaces the plan's own test of readiness. It is no consent to lose what was
   * written after the lag was read, or to skip a catch-up.
   */
  private static List<Finding> acceptedLag(Situation situation, Command.Depart depart) {
    return depart.maxLossBytes() == null || situation.state().isOwner(depart.failover().to())
        ? List.of()
        : Standing.doubts(situation, situation.at(depart.failover().to()));
  }

  /** The real thing is refused exactly when this is. */
  private static DryRun forecast(Draft draft, Command.Depart depart, Tick fresh) {
    Command.Failover failover = depart.failover();
    Set<PlanName> together = depart.together();
    Situation seen =
        together == null
            ? draft
            : new Situation(draft.state(), draft.facts().leavingTogether(together));
    DryRun run = Forecast.of(seen, failover, fresh, acceptedLag(draft, depart));
    List<Finding> refusals = new ArrayList<>(run.refusals());
    overLimit(draft, failover, depart.maxLossBytes()).ifPresent(refusals::add);
    // A sharer that stays would leave this plan revoked, with no way to proof.
    if (together != null && draft.state().ownership().owner() != null) {
      run.blockers().stream()
          .filter(blocker -> blocker.code() == Finding.Code.SHARED_DEVICE)
          .forEach(refusals::add);
    }
    return new DryRun(
        run.summary(),
        refusals.isEmpty(),
        run.steps(),
        run.debts(),
        run.dataAtRisk(),
        refusals,
        run.blockers(),
        run.warnings());
  }

  private static Optional<Finding> overLimit(
      Situation situation, Command.Failover failover, @Nullable Long limit) {
    SiteEvidence destination = situation.at(failover.to());
    List<Target> standbys = destination.site().workloads(Ability.READINESS);
    if (limit == null
        || situation.state().isOwner(failover.to())
        || (standbys.isEmpty() && situation.plan().sharedStorage())) {
      return Optional.empty();
    }
    boolean allKnown =
        standbys.stream()
            .map(standby -> destination.of(standby).trusted())
            .allMatch(sample -> sample != null && sample.readiness().lagBytes() != null);
    Long lag = allKnown ? Standing.lagBytes(destination).orElse(null) : null;
    if (lag != null && lag <= limit) {
      return Optional.empty();
    }
    return Optional.of(
        new Finding(
            lag == null ? Finding.Code.NOT_READY : Finding.Code.LAGGING,
            failover.to(),
            lag == null
                ? "%s's lag is unknown, so it is not within the limit of %d bytes"
                    .formatted(failover.to(), limit)
                : "%s is %d bytes behind, over the limit of %d"
                    .formatted(failover.to(), lag, limit),
            "to lose what it lacks: " + Next.acceptLoss(situation.name(), failover.to())));
  }
}
