package io.fenceline.core.planchange;

import io.fenceline.driver.SettingKind;
import io.fenceline.kernel.Draft;
import io.fenceline.model.plan.Plan;
import io.fenceline.model.plan.Site;
import io.fenceline.model.plan.Target;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;

/**
 * Updates the plan in force with what upgraded drivers say of its targets.
 *
 * <p>A {@link Target} stores its driver's description, so after an upgrade an unchanged file in Git
 * reads as a different plan. Nobody changed anything, so this must not be held, even in the middle
 * of an operation, and it leaves no history. {@link PlanChanges} calls this before it compares the
 * two plans, so that the settings of both are judged by the same {@link SettingKind}s.
 */
final class DriverUpgrade {
  private final Map<String, Map<SettingKind, Set<String>>> kindsByDriver = new HashMap<>();

  private DriverUpgrade(Plan next) {
    for (Site site : next.sites().values()) {
      site.targetsAndProbe()
          .forEach(target -> kindsByDriver.put(target.driver(), target.settingKinds()));
    }
  }

  static void apply(Draft draft, Plan next) {
    if (next.equals(draft.plan())) {
      return;
    }
    DriverUpgrade upgrade = new DriverUpgrade(next);
    for (Site site : draft.plan().sites().values()) {
      Site upgraded = upgrade.upgraded(site, next.sites().getOrDefault(site.name(), site));
      if (!upgraded.equals(site)) {
        draft.update(state -> state.withPlan(state.plan().withSite(upgraded)));
      }
    }
  }

  private Site upgraded(Site site, Site inGit) {
    Target probe = site.probe();
    return site.withTargets(upgraded(site.targets(), inGit))
        .withTrials(upgraded(site.trials(), inGit))
        .withProbe(probe == null ? null : upgraded(probe, inGit));
  }

  private List<Target> upgraded(List<Target> targets, Site inGit) {
    return targets.stream().map(target -> upgraded(target, inGit)).toList();
  }

  /** The kinds depend only on the driver. The rest is taken only from identical settings. */
  private Target upgraded(Target target, Site inGit) {
    Target described =
        inGit
            .target(target.name())
            .filter(later -> later.driver().equals(target.driver()))
            .filter(later -> later.settings().equals(target.settings()))
            .orElse(target);
    return target.describedAs(
        described.abilities(),
        described.credentialKeys(),
        kindsByDriver.getOrDefault(target.driver(), target.settingKinds()));
  }
}
