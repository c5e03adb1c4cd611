package io.fenceline.core.whatif;
import java.util.ArrayList;
import io.fenceline.kernel.PlanContext;
import io.fenceline.kernel.SiteEvidence;
import io.fenceline.model.plan.SiteName;
import io.fenceline.model.plan.Target;
import java.util.List;
import io.fenceline.model.plan.Shield;
import io.fenceline.model.command.DryRun.Kind;
import io.fenceline.model.command.DryRun.Step;

/**
 * A shield in {@code debt} mode follows the proofs from moment to moment, and no reading shows how
 * soon a fence will be durable. So a dry run lists its changes with their conditions.
 */
final class DebtShieldSteps {
  private DebtShieldSteps() {}

  static List<Step> madeConditional(List<Step> expected, PlanContext end) {
    SiteEvidence owner = end.owner().orElse(null);
    if (owner == null) {
      return expected;
    }
    List<Step> steps = new ArrayList<>(expected);
    for (Target shield : owner.site().shields()) {
      if (shield.hasShieldMode(Shield.Mode.DEBT)) {
        rewrite(steps, owner.name(), shield);
      }
    }
    return steps;
  }

  private static void rewrite(List<Step> steps, SiteName site, Target shield) {
    String label = "the shield " + site + "/" + shield.name();
    Step raise = new Step(Kind.RAISE_SHIELD, site, shield.name(), "raise " + label);
    Step lower = new Step(Kind.UNFENCE, site, shield.name(), "lower " + label);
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
