package io.fenceline.core.sharedpower;

import io.fenceline.kernel.Draft;
import io.fenceline.model.call.Want;
import io.fenceline.model.plan.Site;
import io.fenceline.model.plan.Target;
import io.fenceline.model.state.Action;
import io.fenceline.model.state.SharedDeviceState;
import java.util.List;

/**
 * Records in a plan's state that it wants a shared host powered on. The other plans on the host see
 * only states, not wants, and must go on guard first. The decider calls this after the rules have
 * run.
 */
public final class PowerOnRequests {
  private PowerOnRequests() {}

  public static void announce(Draft draft, List<Want> wants) {
    for (Site site : draft.plan().sites().values()) {
      for (Target device : site.sharedFences()) {
        SharedDeviceState share = draft.at(site).of(device).share();
        boolean wanted =
            draft.state().isEnforced()
                && wants.stream()
                    .anyMatch(
                        want -> want.action() == Action.UNFENCE && want.target().equals(device));
        if (share != null) {
          draft.updateTarget(
              site.name(), device.name(), known -> known.withShare(share.withWantsPowerOn(wanted)));
        }
      }
    }
  }
}
