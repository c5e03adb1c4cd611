package io.fenceline.core.requests;

import io.fenceline.core.command.Command;
import io.fenceline.core.command.Finding;
import io.fenceline.core.command.Next;
import io.fenceline.core.command.Origin;
import io.fenceline.core.command.Reply;
import io.fenceline.core.command.Request;
import io.fenceline.core.draft.Draft;
import io.fenceline.core.judge.Troubles;
import io.fenceline.core.plan.SiteName;
import io.fenceline.core.state.Inquiry;
import io.fenceline.core.state.Phase;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/** Takes up a new move, or else the oldest request, and keeps at it until it has an answer. */
public final class Desk {
  private Desk() {}

  public static void serve(Draft draft, @Nullable Request request) {
    Inquiry inquiry = draft.state().inquiry();
    Request unanswered = draft.reply() == null ? request : null;
    boolean inHand =
        unanswered != null && inquiry != null && inquiry.request().equals(unanswered.origin().id());
    if (!inHand && Moves.judge(draft)) {
      return;
    }
    Optional<Reply> reply = unanswered == null ? Optional.empty() : answer(draft, unanswered);
    reply.ifPresent(draft::answer);
    if (unanswered == null || reply.isPresent()) {
      draft.update(state -> state.withInquiry(null));
    }
  }

  /** Empty while the answer waits for readings. */
  private static Optional<Reply> answer(Draft draft, Request request) {
    if (draft.state().phase() == Phase.RETIRED) {
      return Optional.of(
          Reply.notFound(
              new Finding(
                  Finding.Code.NO_SUCH_PLAN,
                  null,
                  draft.name() + " is retired",
                  "commit it without retired: true, then: " + Next.recover(draft.name()))));
    }
    Command command = request.command();
    Optional<SiteName> unknown =
        command.sites().stream()
            .filter(site -> !draft.plan().sites().containsKey(site))
            .findFirst();
    if (unknown.isPresent()) {
      return Optional.of(Reply.notFound(Troubles.noSuchSite(draft.plan(), unknown.get())));
    }
    Origin origin = request.origin();
    if (command instanceof Command.Failover failover) {
      return Failovers.failoverNow(draft, origin, failover);
    } else if (command instanceof Command.Depart depart) {
      return Departures.depart(draft, origin, depart);
    } else if (command instanceof Command.Attest attest) {
      return Failovers.attest(draft, origin, attest);
    } else if (command instanceof Command.Abort abort) {
      return Optional.of(Failovers.abort(draft, origin, abort));
    } else if (command instanceof Command.Decommission decommission) {
      return SiteCommands.decommission(draft, origin, decommission);
    } else if (command instanceof Command.Recover recover) {
      return Failovers.recover(draft, origin, recover);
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
    } else if (command instanceof Command.Resume) {
      return Optional.of(PlanCommands.resume(draft, origin));
    }
    throw new IllegalArgumentException("no handler for " + command);
  }
}
