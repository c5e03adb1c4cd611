package io.fenceline.core.decide;

import io.fenceline.core.calls.Want;
import io.fenceline.core.draft.Draft;
import io.fenceline.core.plan.Site;
import io.fenceline.core.plan.Target;
import io.fenceline.core.state.Action;
import io.fenceline.core.state.Share;
import java.util.List;

/** Puts a want to switch a shared host on into the state, where the other plans on it see it. */
final class Releases {
  private Releases() {}

  static void announce(Draft draft, List<Want> wants) {
    for (Site site : draft.plan().sites().values()) {
      for (Target device : site.sharedFences()) {
        Share share = draft.at(site).of(device).share();
        boolean wanted =
            draft.state().isEnforced()
                && wants.stream()
                    .anyMatch(
                        want -> want.action() == Action.UNFENCE && want.target().equals(device));
        if (share != null) {
          draft.updateTarget(
              site.name(), device.name(), known -> known.withShare(share.withReleasing(wanted)));
        }
      }
    }
  }
}
