package io.fenceline.core.whatif;

import io.fenceline.kernel.PlanContext;
import io.fenceline.kernel.SiteEvidence;
import io.fenceline.model.command.DryRun.Kind;
import io.fenceline.model.command.DryRun.Step;
import io.fenceline.model.plan.Shield;
import io.fenceline.model.plan.SiteName;
import io.fenceline.model.plan.Target;
import java.util.ArrayList;
import java.util.List;

/**
 * Lists the changes of the owner's shields that depend on timing, each with its condition. A shield
 * in {@code debt} mode follows the proofs from moment to moment, and no reading shows how soon a
 * fence will be durable. An {@code unproven} one comes down during a return to standby that is
 * slow.
 */
final class ShieldSteps {
  private ShieldSteps() {}

  static List<Step> madeConditional(List<Step> expected, PlanContext end, boolean returning) {
    SiteEvidence owner = end.owner().orElse(null);
    if (owner == null) {
      return expected;
    }
    List<Step> steps = new ArrayList<>(expected);
    for (Target shield : owner.site().shields()) {
      if (shield.hasShieldMode(Shield.Mode.DEBT)) {
        rewrite(steps, owner.name(), shield);
      } else if (returning
          && shield.hasShieldMode(Shield.Mode.UNPROVEN)
          && end.state().guard().needed()) {
        steps.add(lower(owner.name(), shield).onCondition("the return outlasts two rechecks"));
      }
    }
    return steps;
  }

  private static Step lower(SiteName site, Target shield) {
    return new Step(
        Kind.UNFENCE, site, shield.name(), "lower the shield " + site + "/" + shield.name());
  }

  private static void rewrite(List<Step> steps, SiteName site, Target shield) {
    Step raise =
        new Step(
            Kind.RAISE_SHIELD,
            site,
            shield.name(),
            "raise the shield " + site + "/" + shield.name());
    Step lower = lower(site, shield);
    int grant = steps.stream().map(Step::kind).toList().indexOf(Kind.GRANT);
    if (grant >= 0) {
      Step ifNeeded = raise.onCondition("a site is left without durable proof");
      if (steps.contains(raise)) {
        steps.set(steps.indexOf(raise), ifNeeded);
      } else {
        steps.add(grant, ifNeeded);
      }
    }
    if (steps.remove(lower) || grant >= 0 || steps.contains(raise)) {
      steps.add(lower.onCondition("it is up, and no site owes a fence any more"));
    }
  }
}
