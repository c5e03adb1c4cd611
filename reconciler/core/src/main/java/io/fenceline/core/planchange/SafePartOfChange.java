package io.fenceline.core.planchange;

import io.fenceline.core.kernel.PlanContext;
import io.fenceline.core.kernel.SiteEvidence;
import io.fenceline.core.planchange.PlanDiff.TargetDiff;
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

/** The part of a held change that applies at once. It sends no secret anywhere new. */
final class SafePartOfChange {

  private SafePartOfChange() {}

  /**
   * The plan in force with new credentials and time-outs, with new shields if it is stuck, and with
   * new sites if it is frozen.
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
    // An operation that is under way may be waiting for the new credentials.
    if ((untried && state.operation() == null && !merged.settings().equals(target.settings()))
        || !SecretHolds.areBound(state, site.site(), merged)) {
      merged = target.withTimeout(later.timeout());
    }
    return untried && change.timeoutShortened() ? merged.withTimeout(target.timeout()) : merged;
  }

  /**
   * A frozen plan may be older than its sites. A recovery must fence them all, and may name any.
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
