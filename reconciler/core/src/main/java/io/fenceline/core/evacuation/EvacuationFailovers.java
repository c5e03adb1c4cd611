package io.fenceline.core.evacuation;

import io.fenceline.core.failover.Eligibility;
import io.fenceline.core.failover.FailoverAssessment;
import io.fenceline.core.failover.FailoverCommands;
import io.fenceline.core.failover.FailoverPreflight;
import io.fenceline.core.failover.InSyncCheck;
import io.fenceline.core.failover.OwnerChange;
import io.fenceline.core.failover.SwitchoverChecks;
import io.fenceline.driver.Ability;
import io.fenceline.kernel.Draft;
import io.fenceline.kernel.PlanContext;
import io.fenceline.kernel.Preflight;
import io.fenceline.kernel.SiteEvidence;
import io.fenceline.kernel.StandbyReadiness;
import io.fenceline.model.command.Command;
import io.fenceline.model.command.DryRun;
import io.fenceline.model.command.Finding;
import io.fenceline.model.command.Origin;
import io.fenceline.model.command.Reply;
import io.fenceline.model.plan.PlanName;
import io.fenceline.model.plan.Target;
import io.fenceline.model.state.HistoryEntry;
import io.fenceline.model.state.Operation;
import io.fenceline.model.state.Tick;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/**
 * Answers an evacuation's request inside one plan's decision. It starts an ordinary failover, with
 * the evacuation's limit on lag and its wait for a slot.
 */
public final class EvacuationFailovers {
  private EvacuationFailovers() {}

  public static Optional<Reply> handle(
      Draft draft, Origin origin, Command.EvacuationFailover command) {
    Command.Failover failover = command.failover();
    List<Finding> byState = Eligibility.refusalsByState(draft, failover);
    if (!byState.isEmpty() && !failover.dryRun()) {
      return Optional.of(Reply.refused(byState));
    }
    Preflight preflight = Preflight.begin(draft, origin.id());
    if (!FailoverPreflight.awaitReads(draft, failover, preflight)) {
      return Optional.empty();
    }
    DryRun run = assess(draft, command, preflight.since());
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
    Reply reply = FailoverCommands.accept(draft, origin, failover, preflight.since());
    Operation started = draft.state().operation();
    if (command.together() != null && started != null && started.isPreparing()) {
      // The rest of its group is revoked now, and cannot cut the host's power until this plan is.
      draft.setOperation(started.entering(Operation.Stage.RAISE, draft.now()));
    }
    List<Finding> accepted = acceptedLag(draft, command);
    if (!accepted.isEmpty()) {
      draft.note(
          origin,
          HistoryEntry.Event.DATA_LOSS_ACCEPTED,
          failover.to(),
          "%s accepts that %s lacks up to %d bytes"
              .formatted(origin.who(), failover.to(), command.maxLossBytes()),
          accepted.stream().map(Finding::message).toList());
    }
    FailoverCommands.setAwaitedEvacuation(draft, command.waits() ? origin.id() : null);
    return Optional.of(reply);
  }

  /**
   * The readiness findings that {@code --max-loss-bytes} overrides. That limit replaces the plan's
   * own test of readiness. It is no consent to lose what was written after the lag was read, or to
   * skip a catch-up. A switchover that prepares waits for the standby instead.
   */
  private static List<Finding> acceptedLag(
      PlanContext context, Command.EvacuationFailover command) {
    return command.maxLossBytes() == null
            || context.state().isOwner(command.failover().to())
            || isInSync(context, command.failover())
            || SwitchoverChecks.prepares(
                context, OwnerChange.of(context.state(), command.failover()))
        ? List.of()
        : StandbyReadiness.problems(context, context.at(command.failover().to())).stream()
            .filter(problem -> problem.code() != Finding.Code.CANNOT_PROMOTE)
            .toList();
  }

  /** The dry run and the real run both use this, so they are refused in the same cases. */
  /** A site in sync lacks no acknowledged write, whatever its lag is. */
  private static boolean isInSync(PlanContext context, Command.Failover failover) {
    return !failover.planned() && InSyncCheck.isInSync(context, failover.to());
  }

  private static DryRun assess(Draft draft, Command.EvacuationFailover command, Tick fresh) {
    Command.Failover failover = command.failover();
    Set<PlanName> together = command.together();
    PlanContext seen =
        together == null
            ? draft
            : new PlanContext(draft.state(), draft.facts().leavingTogether(together));
    DryRun run = FailoverAssessment.of(seen, failover, fresh, acceptedLag(draft, command));
    List<Finding> refusals = new ArrayList<>(run.refusals());
    overLimit(draft, failover, command.maxLossBytes()).ifPresent(refusals::add);
    // If another plan stays on the shared host, its power cannot be cut. This plan would
    // then be revoked with no way to prove the old owner fenced, so it is refused instead.
    if (together != null && draft.state().ownership().owner() != null) {
      run.blockers().stream()
          .filter(blocker -> blocker.code() == Finding.Code.SHARED_DEVICE)
          .forEach(refusals::add);
    }
    return run.withAllowed(refusals.isEmpty()).withRefusals(refusals);
  }

  private static Optional<Finding> overLimit(
      PlanContext context, Command.Failover failover, @Nullable Long limit) {
    SiteEvidence destination = context.at(failover.to());
    List<Target> standbys = destination.site().workloads(Ability.READINESS);
    if (limit == null
        || context.state().isOwner(failover.to())
        || isInSync(context, failover)
        || (standbys.isEmpty() && context.plan().sharedStorage())) {
      return Optional.empty();
    }
    boolean allKnown =
        standbys.stream()
            .map(standby -> destination.of(standby).trusted())
            .allMatch(sample -> sample != null && sample.readiness().lagBytes() != null);
    Long lag = allKnown ? StandbyReadiness.lagBytes(destination).orElse(null) : null;
    if (lag != null && lag <= limit) {
      return Optional.empty();
    }
    return Optional.of(EvacuationFindings.lagOverLimit(context.name(), failover.to(), lag, limit));
  }
}
