package io.fenceline.kernel;

import io.fenceline.model.state.AutomationState;
import io.fenceline.model.state.HistoryEntry.Event;
import io.fenceline.model.state.Tick;
import io.fenceline.model.state.TimedMark;
import org.jspecify.annotations.Nullable;

/** Ends pauses, cooldowns, relaxed replication and prepare marks when their time is up. */
public final class MarkExpiryRule implements Rule {
  @Override
  public void apply(Draft draft) {
    AutomationState automation = draft.state().automation();
    if (isOver(draft, automation.pause())) {
      draft.updateAutomation(current -> current.withPause(null));
      draft.note(Event.MARK_ENDED, null, "the pause has expired");
    }
    if (isOver(draft, draft.state().replication().relaxed())) {
      draft.update(state -> state.withReplication(state.replication().withRelaxed(null)));
      draft.note(Event.MARK_ENDED, null, "the time for which the owner could write alone is over");
    }
    Tick cooldown = automation.cooldownSince();
    if (cooldown != null && draft.timedOut(cooldown, draft.plan().failover().cooldown())) {
      draft.updateAutomation(current -> current.withCooldownSince(null));
    }
    for (SiteEvidence site : draft.allSites()) {
      if (isOver(draft, site.state().preparing())) {
        draft.updateSite(site.name(), state -> state.withPreparing(null));
        new Ledger(draft).markMayBeActive(site.name());
        draft.note(
            Event.MARK_ENDED, site.name(), site.name() + " is no longer marked as being prepared");
      }
    }
  }

  private static boolean isOver(Draft draft, @Nullable TimedMark mark) {
    return mark != null && mark.length() != null && draft.timedOut(mark.start(), mark.length());
  }
}
