package io.fenceline.core.rules;

import io.fenceline.core.command.Finding;
import io.fenceline.core.draft.Draft;
import io.fenceline.core.evidence.SiteEvidence;
import io.fenceline.core.judge.Troubles;
import io.fenceline.core.plan.Target;
import io.fenceline.core.state.Action;
import io.fenceline.core.state.Tick;
import java.util.ArrayList;
import java.util.List;

/** Has a site's shields raised for an operation that must know that they are up. */
final class Raising {
  private Raising() {}

  /**
   * How the required shields stand.
   *
   * @param failures those that were tried and are not up
   */
  record Result(boolean up, List<Finding> failures) {}

  /** Wants every shield raised that has not been seen up since a tick. */
  static Result run(Draft draft, SiteEvidence site, Tick since) {
    boolean up = true;
    List<Finding> failures = new ArrayList<>();
    for (Target shield : site.site().shields()) {
      if (site.isUp(shield) && site.of(shield).readSince(since)) {
        continue;
      }
      if (Retry.isDueSoon(draft, site, shield, Action.FENCE, since)) {
        draft.want(site, shield, Action.FENCE);
      }
      up &= !shield.required();
      boolean tried =
          !site.canReach(shield, Action.FENCE)
              || site.of(shield).attemptSince(Action.FENCE, since).isPresent();
      if (shield.required() && tried) {
        failures.add(Troubles.shieldDown(draft.name(), site, shield, since));
      }
    }
    return new Result(up, failures);
  }
}
