package io.fenceline.core.planchange;

import io.fenceline.core.planchange.PlanDiff.TargetDiff;
import io.fenceline.kernel.PlanContext;
import io.fenceline.kernel.SiteEvidence;
import io.fenceline.model.plan.Plan;
import io.fenceline.model.plan.SecretUse;
import io.fenceline.model.plan.Site;
import io.fenceline.model.plan.Target;
import io.fenceline.model.state.Phase;
import io.fenceline.model.state.PlanState;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import java.util.Set;

/**
 * Computes the part of a held change that {@link PlanChanges} applies at once, such as a corrected
 * password that a failover is waiting for. It never sends a secret to a new destination.
 */
final class SafePartOfChange {

  private SafePartOfChange() {}

  /**
   * The plan in force with the new credentials and time-outs. A stuck plan also gets the new
   * shields, and a frozen plan the new sites.
   */
  static Plan of(PlanContext context, Plan next, boolean stuck) {
    Plan plan = context.plan();
    for (SiteEvidence site : context.allSites()) {
      Site later = next.sites().get(site.name());
      if (later != null) {
        plan = plan.withSite(site(context, site, later, stuck));
      }
    }
    return context.state().phase() == Phase.FROZEN
        ? withAddedSites(context.state(), plan, next)
        : plan;
  }

  private static Site site(PlanContext context, SiteEvidence evidence, Site later, boolean stuck) {
    Site site = evidence.site();
    List<Target> targets = new ArrayList<>();
    for (Target target : site.targets()) {
      targets.add(
          later
              .target(target.name())
              .map(each -> new TargetDiff(target, each))
              .filter(change -> !change.deviceChanged())
              .map(change -> withSafeCredentialsAndTimeout(context, evidence, change))
              .orElse(target));
    }
    if (stuck) {
      later.shields().stream()
          .filter(
              shield ->
                  site.target(shield.name()).isEmpty()
                      && !context.plan().devices().contains(shield.device())
                      && SecretHolds.areBound(context.state(), site, shield))
          .forEach(targets::add);
    }
    // Kept in Git's order, so that a plan with nothing else changed equals Git's.
    targets.sort(Comparator.comparingInt(target -> later.targets().indexOf(target)));
    return Set.copyOf(targets).equals(Set.copyOf(site.targets()))
        ? site
        : site.withTargets(targets);
  }

  private static Target withSafeCredentialsAndTimeout(
      PlanContext context, SiteEvidence site, TargetDiff change) {
    Target target = change.before();
    Target later = change.after();
    PlanState state = context.state();
    boolean owner = state.isOwner(site.name());
    if (owner && target.isDeadman() && change.mayBreakRenewals()) {
      return target;
    }
    Target merged = target.withCredentialsAndTimeoutOf(later);
    boolean untried =
        owner
            && site.site().workloads().contains(target)
            && !SettingsTrials.hasPassed(site, merged);
    // New credentials for the owner's workload wait for their trial, except during an operation,
    // which may be blocked without them.
    if ((untried && state.operation() == null && !merged.settings().equals(target.settings()))
        || !SecretHolds.areBound(state, site.site(), merged)) {
      merged = target.withTimeout(later.timeout());
    }
    return untried && change.timeoutShortened() ? merged.withTimeout(target.timeout()) : merged;
  }

  /**
   * A plan that was restored from a backup may lack sites that were added since. The recovery has
   * to fence those too, and may name one of them as the owner.
   */
  private static Plan withAddedSites(PlanState state, Plan current, Plan next) {
    Plan plan = current;
    for (Site site : next.sites().values()) {
      if (!current.sites().containsKey(site.name())) {
        plan =
            plan.withSite(
                SecretHolds.areBound(state, plan.withSite(site))
                    ? site
                    : SecretUse.stripSecrets(site));
      }
    }
    return plan;
  }
}
