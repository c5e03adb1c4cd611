package io.fenceline.core.sync;

import io.fenceline.core.command.Finding;
import io.fenceline.core.draft.Draft;
import io.fenceline.core.evidence.Situation;
import io.fenceline.core.plan.Plan;
import io.fenceline.core.plan.PlanName;
import io.fenceline.core.plan.SecretUse;
import io.fenceline.core.plan.Site;
import io.fenceline.core.plan.SiteName;
import io.fenceline.core.plan.Target;
import io.fenceline.core.state.Phase;
import io.fenceline.core.state.PlanState;
import io.fenceline.core.state.SecretBindings;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.TreeMap;

/** Keeps a commit from sending a secret anywhere that it is not bound to. */
public final class Secrets {
  private Secrets() {}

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
    // The facts are from before this decision, which may have answered an approval since.
    if (taken.isEmpty()
        || draft.reply() != null
        || SecretUse.in(draft.plan()).stream()
            .noneMatch(use -> taken.containsKey(takenKey(use.secret())))) {
      return;
    }
    draft.update(
        state ->
            state
                .withPlan(withheldFrom(state.plan()))
                .withSync(state.sync().withSecrets(SecretBindings.NONE)));
  }

  /** A version of a plan as it is, or with no secrets if some use in it is not bound. */
  static Plan boundOrWithheld(PlanState state, Plan next) {
    return areBound(state, next) ? next : withheldFrom(next);
  }

  static boolean areBound(PlanState state, Plan next) {
    return state.boundSecrets().containsAll(SecretUse.in(next));
  }

  /** Whether a target may be called at a site of the plan in force. */
  static boolean areBound(PlanState state, Site site, Target target) {
    List<SecretUse> uses = SecretUse.by(state.plan(), site, target);
    return uses.isEmpty() || state.boundSecrets().containsAll(uses);
  }

  private static Plan withheldFrom(Plan plan) {
    Map<SiteName, Site> sites = new TreeMap<>(plan.sites());
    sites.replaceAll((name, site) -> SecretUse.withheldFrom(site));
    return plan.withSites(sites);
  }

  /** A hold for each target and secret whose use needs approval. */
  static List<Finding> holds(Situation situation, Plan next) {
    Set<SecretUse> bound = situation.state().boundSecrets();
    Set<Finding> holds = new LinkedHashSet<>();
    for (Site site : next.sites().values()) {
      for (Target target : site.targetsAndProbe()) {
        for (SecretUse use : SecretUse.by(next, site, target)) {
          if (!bound.contains(use)) {
            whyHeld(situation, bound, use.secret(), site.name() + "/" + target.name())
                .ifPresent(
                    reason ->
                        holds.add(Holds.needingApproval(situation.name(), site.name(), reason)));
          }
        }
      }
    }
    return List.copyOf(holds);
  }

  private static Optional<String> whyHeld(
      Situation situation, Set<SecretUse> bound, String secret, String target) {
    PlanName holder = situation.facts().takenDevices().get(takenKey(secret));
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
    return situation.state().phase() == Phase.PENDING
        ? Optional.empty()
        : Optional.of(target + " names the secret " + secret + ", which is new to this plan");
  }
}
