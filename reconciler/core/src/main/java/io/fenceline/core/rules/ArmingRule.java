package io.fenceline.core.rules;

import io.fenceline.core.draft.Draft;
import io.fenceline.core.evidence.SiteEvidence;
import io.fenceline.core.judge.Disarming;
import io.fenceline.core.state.Arming;
import io.fenceline.core.state.HistoryEntry.Event;
import java.util.Objects;

/**
 * Writes what the owner's node says of its self-fence into the history, and has a site that fenced
 * itself read.
 */
final class ArmingRule implements Rule {
  @Override
  public void apply(Draft draft) {
    Arming arming = Disarming.record(draft).orElse(null);
    if (arming == null) {
      return;
    }
    SiteEvidence owner = draft.at(arming.site());
    if (arming.stage() == Arming.Stage.SELF_FENCED) {
      draft.refresh(owner, owner.site().fences(), arming.asOf().next());
    }
    Arming noted = draft.state().automation().noted();
    boolean same =
        noted != null
            && noted.isFor(draft.state())
            && noted.stage() == arming.stage()
            && Objects.equals(noted.timings(), arming.timings());
    if (same || arming.stage() == Arming.Stage.RELEASED) {
      return;
    }
    draft.updateAutomation(automation -> automation.withNoted(arming));
    Arming.Timings timings = arming.timings();
    if (timings != null) {
      draft.note(
          Event.ARMED, owner.name(), owner.name() + " will fence itself " + timings.describe());
    } else if (arming.stage() == Arming.Stage.SELF_FENCED) {
      draft.note(
          Event.SELF_FENCED, owner.name(), owner.name() + " lost the store, and fenced itself");
    } else if (noted != null && noted.isFor(draft.state()) && noted.stage() == Arming.Stage.ARMED) {
      draft.note(
          Event.DISARMED,
          owner.name(),
          owner.name()
              + "'s self-fence is disarmed"
              + (arming.closing() ? ", as its node is shutting down" : ""));
    }
  }
}
