package io.fenceline.core.startgate;

import io.fenceline.driver.Ability;
import io.fenceline.driver.FenceState;
import io.fenceline.driver.Machine;
import io.fenceline.kernel.Draft;
import io.fenceline.kernel.Facts;
import io.fenceline.kernel.RetrySchedule;
import io.fenceline.kernel.Rule;
import io.fenceline.kernel.SiteEvidence;
import io.fenceline.model.plan.Target;
import io.fenceline.model.state.Action;
import io.fenceline.model.state.Phase;
import io.fenceline.model.state.TargetState;

/**
 * A power fence sets a host to stay off when its mains return. Once that host is the owner again,
 * this rule puts its earlier restore policy back, so that it returns from a blackout. It does so
 * only if start gates keep every plan's workload on the host from booting as a second writer.
 */
public final class PowerRestorePolicyRule implements Rule {
  @Override
  public void apply(Draft draft) {
    SiteEvidence owner = draft.owner().orElse(null);
    if (owner == null
        || draft.state().phase() != Phase.ACTIVE
        || draft.state().operation() != null
        || !draft.state().isEnforced()) {
      return;
    }
    for (Target power : owner.site().fences()) {
      TargetState known = owner.of(power);
      Machine before = known.machine();
      if (power.can(Ability.POWER_RESTORE)
          && before != null
          && before.restorePolicy() != null
          && known.hasPolicyToRestore()
          && known.reads(FenceState.NOT_FENCED)
          && bootsSafely(draft, owner, power)
          && RetrySchedule.isDue(draft, owner, power, Action.RESTORE_POLICY, known.fencedAt())) {
        draft.want(owner, power, Action.RESTORE_POLICY);
      }
    }
  }

  private static boolean bootsSafely(Draft draft, SiteEvidence owner, Target power) {
    Facts.NodeFacts node = draft.facts().nodes().get(owner.site().node());
    return owner.site().staysStoppedAfterReboot()
        && (node == null || !node.gateProblems().containsKey(draft.name()))
        && !owner.isMiswired(power)
        && !owner.shared(power).others().any(usage -> !usage.bootsSafely() || usage.isUnmanaged());
  }
}
