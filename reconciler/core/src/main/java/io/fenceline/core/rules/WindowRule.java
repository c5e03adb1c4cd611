package io.fenceline.core.rules;

import io.fenceline.core.draft.Draft;
import io.fenceline.core.draft.Ledger;
import io.fenceline.core.evidence.SiteEvidence;
import io.fenceline.core.state.Automation;
import io.fenceline.core.state.HistoryEntry.Event;
import io.fenceline.core.state.Tick;
import io.fenceline.core.state.Window;
import org.jspecify.annotations.Nullable;

/** Ends pauses, cooldowns and prepare marks when their time is up. */
final class WindowRule implements Rule {
  @Override
  public void apply(Draft draft) {
    Automation automation = draft.state().automation();
    if (isOver(draft, automation.pause())) {
      draft.updateAutomation(current -> current.withPause(null));
      draft.note(Event.MARK_ENDED, null, "the pause has run out");
    }
    Tick cooldown = automation.cooldownSince();
    if (cooldown != null && draft.hasRun(cooldown, draft.plan().failover().cooldown())) {
      draft.updateAutomation(current -> current.withCooldownSince(null));
    }
    for (SiteEvidence site : draft.allSites()) {
      if (isOver(draft, site.state().preparing())) {
        draft.updateSite(site.name(), state -> state.withPreparing(null));
        new Ledger(draft).doubt(site.name());
        draft.note(
            Event.MARK_ENDED, site.name(), site.name() + " is no longer marked as being prepared");
      }
    }
  }

  private static boolean isOver(Draft draft, @Nullable Window window) {
    return window != null
        && window.length() != null
        && draft.hasRun(window.start(), window.length());
  }
}
