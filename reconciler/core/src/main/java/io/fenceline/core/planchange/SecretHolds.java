package io.fenceline.core.planchange;

import io.fenceline.core.planchange.PlanDiff.NewSecretUse;
import io.fenceline.kernel.Draft;
import io.fenceline.kernel.PlanContext;
import io.fenceline.model.command.Finding;
import io.fenceline.model.plan.Plan;
import io.fenceline.model.plan.PlanName;
import io.fenceline.model.plan.SecretUse;
import io.fenceline.model.plan.Site;
import io.fenceline.model.plan.SiteName;
import io.fenceline.model.plan.Target;
import io.fenceline.model.state.Phase;
import io.fenceline.model.state.PlanState;
import io.fenceline.model.state.SecretBindings;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.TreeMap;

/**
 * Keeps a commit from sending a secret to a new destination. A secret is bound to the destinations
 * in the commit that first names it; any other use is held until an admin approves it.
 */
public final class SecretHolds {
  private SecretHolds() {}

  /**
   * The key under which {@link Facts#takenDevices} names a plan that has bound a secret elsewhere.
   * Like a device that is taken, it keeps a new plan from being adopted.
   */
  public static String takenKey(String secret) {
    return "that the secret " + secret + " is bound to";
  }

  /**
   * A new plan starts as Git has it. If it names a secret that another plan has bound elsewhere, it
   * is stored with no secrets, and the rest is a held change.
   */
  public static void withholdFromNewPlan(Draft draft) {
    Map<String, PlanName> taken = draft.facts().takenDevices();
    // If this decision has just answered an approval, the facts predate it and must not undo it.
    if (taken.isEmpty()
        || draft.reply() != null
        || SecretUse.in(draft.plan()).stream()
            .noneMatch(use -> taken.containsKey(takenKey(use.secret())))) {
      return;
    }
    draft.update(
        state ->
            state
                .withPlan(stripSecrets(state.plan()))
                .withSync(state.sync().withSecrets(SecretBindings.NONE)));
  }

  /** A version of a plan as it is, or with no secrets if some use in it is not bound. */
  static Plan stripSecretsUnlessBound(PlanState state, Plan next) {
    return areBound(state, next) ? next : stripSecrets(next);
  }

  static boolean areBound(PlanState state, Plan next) {
    return state.boundSecrets().containsAll(SecretUse.in(next));
  }

  /** Whether calling the target at this site would send secrets only where they are bound. */
  static boolean areBound(PlanState state, Site site, Target target) {
    List<SecretUse> uses = SecretUse.by(state.plan(), site, target);
    return uses.isEmpty() || state.boundSecrets().containsAll(uses);
  }

  private static Plan stripSecrets(Plan plan) {
    Map<SiteName, Site> sites = new TreeMap<>(plan.sites());
    sites.replaceAll((name, site) -> SecretUse.stripSecrets(site));
    return plan.withSites(sites)
        .withRoutes(
            plan.routes().stream()
                .map(route -> route.withTarget(SecretUse.stripSecrets(route.target())))
                .toList());
  }

  /** A hold for each target and secret whose use needs approval. */
  static List<Finding> holds(PlanContext context, Plan next) {
    Set<SecretUse> bound = context.state().boundSecrets();
    List<Finding> holds = new ArrayList<>();
    for (NewSecretUse use : new PlanDiff(context.plan(), next).secretUsesBeyond(bound)) {
      whyHeld(context, bound, use.secret(), use.label())
          .map(reason -> PlanChangeFindings.needingApproval(context.name(), use.site(), reason))
          .ifPresent(holds::add);
    }
    return holds;
  }

  private static Optional<String> whyHeld(
      PlanContext context, Set<SecretUse> bound, String secret, String target) {
    PlanName holder = context.facts().takenDevices().get(takenKey(secret));
    String sends =
        target
            + " would send the secret "
            + secret
            + " to a destination or program that it is not bound to";
    if (holder != null) {
      return Optional.of(sends + " in plan " + holder);
    }
    if (bound.stream().anyMatch(use -> use.secret().equals(secret))) {
      return Optional.of(sends);
    }
    return context.state().phase() == Phase.PENDING
        ? Optional.empty()
        : Optional.of(target + " names the secret " + secret + ", which is new to this plan");
  }
}
