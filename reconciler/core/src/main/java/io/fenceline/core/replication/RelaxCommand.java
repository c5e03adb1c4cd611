package io.fenceline.core.replication;

import io.fenceline.kernel.Draft;
import io.fenceline.kernel.Findings;
import io.fenceline.kernel.LastWriter;
import io.fenceline.kernel.RequiredStandbys;
import io.fenceline.model.command.Command;
import io.fenceline.model.command.Finding;
import io.fenceline.model.command.Origin;
import io.fenceline.model.command.Remedy;
import io.fenceline.model.command.Reply;
import io.fenceline.model.command.SecondsText;
import io.fenceline.model.plan.ReplicationPolicy;
import io.fenceline.model.plan.SiteName;
import io.fenceline.model.state.HistoryEntry.Event;
import io.fenceline.model.state.ReplicationState;
import io.fenceline.model.state.TimedMark;
import java.util.Set;

/**
 * Handles {@code relax}. For its length a {@code strict} plan behaves as a {@code sync} one: it
 * gives up a standby that is lost, and still waits for one that is there.
 */
public final class RelaxCommand {
  private RelaxCommand() {}

  public static Reply handle(Draft draft, Origin origin, Command.Relax relax) {
    boolean strict = draft.plan().replication().mode() == ReplicationPolicy.Mode.STRICT;
    if (!relax.doneLocally() && draft.plan().observesOnly()) {
      return Reply.refused(Findings.observing(draft.name()));
    }
    if (!relax.doneLocally() && draft.state().isFrozenOrRetired()) {
      return Reply.refused(onTheHost(draft, "the plan is frozen, so Fenceline changes no setting"));
    }
    if (!relax.doneLocally() && !strict) {
      return Reply.refused(
          draft.plan().replication().isManaged()
              ? onTheHost(
                  draft,
                  "a plan with replication.mode sync gives up a lost standby by itself, if the owner's node reaches etcd")
              : new Finding(
                  Finding.Code.WRONG_STATE,
                  null,
                  "replication.mode is manual, so Fenceline does not set synchronous replication",
                  Remedy.manual("change the database's own setting")));
    }
    SiteName site = relax.site();
    if (site != null && LastWriter.of(draft).filter(writer -> !writer.equals(site)).isPresent()) {
      // The plan has moved meanwhile. The new owner's set and setting were never touched.
      String late =
          "commits were released on the host of %s, which has since lost the plan; only it may have what it acknowledged after that"
              .formatted(site);
      draft.note(origin, Event.RELAXED, site, late);
      draft.note(origin, Event.COMPLETED, site, late);
      return Reply.accepted(origin.id(), late);
    }
    ReplicationState replication =
        draft
            .state()
            .replication()
            .withRelaxed(
                strict && !relax.length().isZero()
                    ? new TimedMark(origin, draft.now(), relax.length())
                    : null);
    draft.update(state -> state.withReplication(replication));
    if (relax.doneLocally() && RequiredStandbys.isManaged(draft)) {
      // If the time has run out before the store hears of it, a strict plan's commits wait again.
      Set<SiteName> required = RequiredStandbys.initial(draft, draft.state().upstream());
      draft.update(state -> state.withReplication(replication.restarted(required, draft.now())));
    }
    String message = describe(relax, replication.relaxed() != null);
    if (relax.doneLocally() || replication.relaxed() != null) {
      draft.note(origin, Event.RELAXED, null, message);
    }
    draft.note(origin, Event.COMPLETED, null, message);
    return Reply.accepted(origin.id(), message);
  }

  private static String describe(Command.Relax relax, boolean relaxed) {
    String allowed =
        "the owner may write without its standbys for " + SecondsText.format(relax.length());
    if (relax.doneLocally()) {
      return "commits were released on the owner's host, so no site is in sync"
          + (relaxed ? "; " + allowed : "");
    }
    return relaxed
        ? allowed + ", and a failover could then lose writes"
        : "commits wait for their standbys again";
  }

  private static Finding onTheHost(Draft draft, String message) {
    return new Finding(
        Finding.Code.WRONG_STATE,
        null,
        message,
        Remedy.relaxLocally(draft.name())
            .withAdvice("if commits are waiting, on the owner's host: "));
  }
}
