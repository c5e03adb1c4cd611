package io.fenceline.core.selffence;

import io.fenceline.kernel.Draft;
import io.fenceline.kernel.Rule;
import io.fenceline.kernel.SiteEvidence;
import io.fenceline.model.state.ArmingRecord;
import io.fenceline.model.state.HistoryEntry.Event;
import java.util.Objects;

/**
 * Writes each change of the owner's arming record into the plan's history. When the record says
 * that the site has fenced itself, it also has the site's fences read, so that the state shows
 * that.
 */
public final class ArmingHistoryRule implements Rule {
  @Override
  public void apply(Draft draft) {
    ArmingRecord arming = draft.currentArming().orElse(null);
    if (arming == null) {
      return;
    }
    SiteEvidence owner = draft.at(arming.site());
    if (arming.stage() == ArmingRecord.Stage.SELF_FENCED) {
      draft.awaitReadings(owner, owner.site().fences(), arming.asOf().next());
    }
    ArmingRecord noted = draft.state().automation().armingInHistory();
    boolean same =
        noted != null
            && noted.isFor(draft.state())
            && noted.stage() == arming.stage()
            && Objects.equals(noted.timings(), arming.timings());
    if (same || arming.stage() == ArmingRecord.Stage.RELEASED) {
      return;
    }
    draft.updateAutomation(automation -> automation.withArmingInHistory(arming));
    ArmingRecord.Timings timings = arming.timings();
    if (timings != null) {
      draft.note(
          Event.ARMED, owner.name(), owner.name() + " will fence itself " + timings.describe());
    } else if (arming.stage() == ArmingRecord.Stage.SELF_FENCED) {
      draft.note(
          Event.SELF_FENCED, owner.name(), owner.name() + " lost the store, and fenced itself");
    } else if (noted != null
        && noted.isFor(draft.state())
        && noted.stage() == ArmingRecord.Stage.ARMED) {
      draft.note(
          Event.DISARMED,
          owner.name(),
          owner.name()
              + "'s self-fence is disarmed"
              + (arming.closing() ? ", as its node is shutting down" : ""));
    }
  }
}
