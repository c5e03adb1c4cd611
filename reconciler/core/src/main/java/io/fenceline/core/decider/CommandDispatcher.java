package io.fenceline.core.decider;

import io.fenceline.core.drill.DrillCommands;
import io.fenceline.core.evacuation.EvacuationFailovers;
import io.fenceline.core.failover.FailoverCommands;
import io.fenceline.core.planchange.CommittedMoves;
import io.fenceline.core.replication.RelaxCommand;
import io.fenceline.core.restart.RestartCommands;
import io.fenceline.kernel.Draft;
import io.fenceline.kernel.Findings;
import io.fenceline.model.command.Command;
import io.fenceline.model.command.Origin;
import io.fenceline.model.command.Reply;
import io.fenceline.model.command.Request;
import io.fenceline.model.plan.SiteName;
import io.fenceline.model.state.PendingPreflight;
import io.fenceline.model.state.Phase;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/**
 * Passes a request to the class that handles its command. A move that was committed to Git goes
 * first. A command that needs fresh readings stays unanswered over several decisions, and nothing
 * else is started meanwhile.
 */
public final class CommandDispatcher {
  private CommandDispatcher() {}

  public static void serve(Draft draft, @Nullable Request request) {
    PendingPreflight pending = draft.state().preflight();
    Request unanswered = draft.reply() == null ? request : null;
    boolean inProgress =
        unanswered != null && pending != null && pending.request().equals(unanswered.origin().id());
    if (!inProgress && CommittedMoves.process(draft)) {
      return;
    }
    Optional<Reply> reply = unanswered == null ? Optional.empty() : answer(draft, unanswered);
    reply.ifPresent(draft::answer);
    if (unanswered == null || reply.isPresent()) {
      draft.update(state -> state.withPreflight(null));
    }
  }

  /** Empty while the answer waits for readings. */
  private static Optional<Reply> answer(Draft draft, Request request) {
    if (draft.state().phase() == Phase.RETIRED) {
      return Optional.of(Reply.notFound(CommandRefusals.retired(draft.name())));
    }
    Command command = request.command();
    Optional<SiteName> unknown =
        command.sites().stream()
            .filter(site -> !draft.plan().sites().containsKey(site))
            .findFirst();
    if (unknown.isPresent()) {
      return Optional.of(Reply.notFound(Findings.noSuchSite(draft.plan(), unknown.get())));
    }
    Origin origin = request.origin();
    if (command instanceof Command.Failover failover) {
      return FailoverCommands.failoverNow(draft, origin, failover);
    } else if (command instanceof Command.EvacuationFailover evacuationFailover) {
      return EvacuationFailovers.handle(draft, origin, evacuationFailover);
    } else if (command instanceof Command.Attest attest) {
      return FailoverCommands.attest(draft, origin, attest);
    } else if (command instanceof Command.Abort abort) {
      return Optional.of(
          RestartCommands.abort(draft, origin)
              .orElseGet(() -> FailoverCommands.abort(draft, origin, abort)));
    } else if (command instanceof Command.Restart restart) {
      return RestartCommands.restart(draft, origin, restart);
    } else if (command instanceof Command.Drill drill) {
      return Optional.of(DrillCommands.drill(draft, origin, drill));
    } else if (command instanceof Command.CancelDrill) {
      return Optional.of(DrillCommands.cancel(draft, origin));
    } else if (command instanceof Command.Decommission decommission) {
      return SiteCommands.decommission(draft, origin, decommission);
    } else if (command instanceof Command.Recover recover) {
      return FailoverCommands.recover(draft, origin, recover);
    } else if (command instanceof Command.FenceSite fence) {
      return Optional.of(SiteCommands.fence(draft, request, fence));
    } else if (command instanceof Command.CheckSite check) {
      return Optional.of(SiteCommands.check(draft, request, check));
    } else if (command instanceof Command.ReturnToStandby standby) {
      return SiteCommands.standby(draft, request, standby);
    } else if (command instanceof Command.Prepare prepare) {
      return Optional.of(SiteCommands.prepare(draft, origin, prepare));
    } else if (command instanceof Command.Pause pause) {
      return PlanCommands.pause(draft, origin, pause.length());
    } else if (command instanceof Command.Approve approve) {
      return Optional.of(PlanCommands.approve(draft, origin, approve.commit()));
    } else if (command instanceof Command.Relax relax) {
      return Optional.of(RelaxCommand.handle(draft, origin, relax));
    } else if (command instanceof Command.Resume) {
      return Optional.of(PlanCommands.resume(draft, origin));
    }
    throw new IllegalArgumentException("no handler for " + command);
  }
}
