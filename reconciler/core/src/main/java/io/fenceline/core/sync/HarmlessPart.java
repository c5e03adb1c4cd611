package io.fenceline.core.sync;

import io.fenceline.core.evidence.SiteEvidence;
import io.fenceline.core.evidence.Situation;
import io.fenceline.core.plan.Plan;
import io.fenceline.core.plan.SecretUse;
import io.fenceline.core.plan.Site;
import io.fenceline.core.plan.Target;
import io.fenceline.core.state.Phase;
import io.fenceline.core.state.PlanState;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import java.util.Set;

/** The part of a held change that applies at once. It sends no secret anywhere new. */
final class HarmlessPart {
  private static final Duration LEAST_RENEWAL_TIMEOUT = Duration.ofSeconds(1);

  private HarmlessPart() {}

  /**
   * The plan in force with new credentials and time-outs, with new shields if it is stuck, and with
   * new sites if it is frozen.
   */
  static Plan of(Situation situation, Plan next, boolean stuck) {
    Plan plan = situation.plan();
    for (SiteEvidence site : situation.allSites()) {
      Site later = next.sites().get(site.name());
      if (later != null) {
        plan = plan.withSite(site(situation, site, later, stuck));
      }
    }
    return situation.state().phase() == Phase.FROZEN
        ? withAddedSites(situation.state(), plan, next)
        : plan;
  }

  /**
   * Whether a running dead-man switch might not be renewed after a change, and so reset its host.
   */
  static boolean endangersRenewal(Target deadman, Target later) {
    return !deadman.withAccessOf(later).settings().equals(deadman.settings())
        || (later.timeout().compareTo(deadman.timeout()) < 0
            && later.timeout().compareTo(LEAST_RENEWAL_TIMEOUT) < 0);
  }

  private static Site site(Situation situation, SiteEvidence evidence, Site later, boolean stuck) {
    Site site = evidence.site();
    List<Target> targets = new ArrayList<>();
    for (Target target : site.targets()) {
      targets.add(
          later
              .target(target.name())
              .filter(each -> each.device().equals(target.device()))
              .map(each -> withAccess(situation, evidence, target, each))
              .orElse(target));
    }
    if (stuck) {
      later.shields().stream()
          .filter(
              shield ->
                  site.target(shield.name()).isEmpty()
                      && !situation.plan().devices().contains(shield.device())
                      && Secrets.areBound(situation.state(), site, shield))
          .forEach(targets::add);
    }
    // Kept in Git's order, so that a plan with nothing else changed equals Git's.
    targets.sort(Comparator.comparingInt(target -> later.targets().indexOf(target)));
    return Set.copyOf(targets).equals(Set.copyOf(site.targets()))
        ? site
        : site.withTargets(targets);
  }

  private static Target withAccess(
      Situation situation, SiteEvidence site, Target target, Target later) {
    PlanState state = situation.state();
    boolean owner = state.isOwner(site.name());
    if (owner && target.isDeadman() && endangersRenewal(target, later)) {
      return target;
    }
    Target merged = target.withAccessOf(later);
    boolean untried =
        owner && site.site().workloads().contains(target) && !Trials.hasPassed(site, merged);
    // An operation that is under way may be waiting for the new credentials.
    if ((untried && state.operation() == null && !merged.settings().equals(target.settings()))
        || !Secrets.areBound(state, site.site(), merged)) {
      merged = target.withTimeout(later.timeout());
    }
    return untried && later.timeout().compareTo(target.timeout()) < 0
        ? merged.withTimeout(target.timeout())
        : merged;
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
                Secrets.areBound(state, plan.withSite(site)) ? site : SecretUse.withheldFrom(site));
      }
    }
    return plan;
  }
}
