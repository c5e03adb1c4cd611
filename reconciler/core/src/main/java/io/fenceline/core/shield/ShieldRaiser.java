package io.fenceline.core.shield;

import io.fenceline.kernel.Draft;
import io.fenceline.kernel.Findings;
import io.fenceline.kernel.RetrySchedule;
import io.fenceline.kernel.SiteEvidence;
import io.fenceline.model.command.Finding;
import io.fenceline.model.plan.Target;
import io.fenceline.model.state.Action;
import io.fenceline.model.state.Tick;
import java.util.ArrayList;
import java.util.List;

/** Raises a site's shields for an operation that may go on only once they are known to be up. */
public final class ShieldRaiser {
  private ShieldRaiser() {}

  /**
   * The state of the site's required shields.
   *
   * @param up whether all have been read as up
   * @param failures those that were tried and are not up
   */
  public record Result(boolean up, List<Finding> failures) {}

  /** Asks for every shield to be raised that has not been read as up since the tick. */
  public static Result raise(Draft draft, SiteEvidence shielded, Tick readSince) {
    return raise(draft, shielded, shielded.site().shields(), readSince);
  }

  /** The same, for some of the site's shields. */
  public static Result raise(
      Draft draft, SiteEvidence shielded, List<Target> shields, Tick readSince) {
    SiteEvidence site = ZoneDebtors.record(draft, shielded);
    Tick since = readSince.max(site.state().refusedSince());
    boolean up = true;
    List<Finding> failures = new ArrayList<>();
    for (Target shield : shields) {
      if (site.isUp(shield) && site.of(shield).readSince(since)) {
        continue;
      }
      if (RetrySchedule.isDueSoon(draft, site, shield, Action.FENCE, since)) {
        draft.want(site, shield, Action.FENCE);
      }
      up &= !shield.required();
      boolean tried =
          !site.canReach(shield, Action.FENCE)
              || site.of(shield).attemptSince(Action.FENCE, since).isPresent();
      if (shield.required() && tried) {
        failures.add(Findings.shieldDown(draft.name(), site, shield, since));
      }
    }
    return new Result(up, failures);
  }
}
