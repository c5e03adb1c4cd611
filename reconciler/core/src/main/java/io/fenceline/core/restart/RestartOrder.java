package io.fenceline.core.restart;

import io.fenceline.driver.Ability;
import io.fenceline.driver.RestartCheck;
import io.fenceline.kernel.PlanContext;
import io.fenceline.kernel.SiteEvidence;
import io.fenceline.kernel.StandbyReadiness;
import io.fenceline.model.call.RestartLimits;
import io.fenceline.model.command.Finding;
import io.fenceline.model.plan.SiteName;
import io.fenceline.model.plan.Target;
import io.fenceline.model.state.Action;
import io.fenceline.model.state.Attempt;
import io.fenceline.model.state.Tick;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/**
 * Refuses a restart that would leave a standby with a lower {@link RestartCheck.Limit} than its
 * owner. Such a standby does not start, or stops replaying. So a limit is raised at the standbys
 * first, and lowered at the owner first.
 */
record RestartOrder(PlanContext context, Tick fresh) {

  /** One setting at the owner and at a standby. */
  record Pair(
      SiteName ownerSite,
      RestartCheck.Limit owner,
      SiteName standbySite,
      RestartCheck.Limit standby) {

    boolean needsStandbyFirst() {
      return owner.afterRestart() > Math.max(owner.now(), standby.now());
    }

    boolean needsOwnerFirst() {
      return standby.afterRestart() < owner.now();
    }

    /** Whether no order helps, because the standby's value is too low once both have restarted. */
    boolean endsTooLow() {
      return standby.afterRestart() < owner.afterRestart();
    }
  }

  /**
   * @param sites those that are to be restarted
   * @param switchTo the next owner, in a rolling restart
   */
  List<Finding> refusals(List<SiteName> sites, @Nullable SiteName switchTo) {
    SiteEvidence owner = context.owner().orElseThrow();
    List<Finding> refusals = new ArrayList<>();
    for (SiteEvidence standby : context.nonOwners()) {
      List<Pair> pairs = pairs(owner, standby);
      boolean standbyFirst = sites.contains(standby.name());
      if (standbyFirst || sites.contains(owner.name())) {
        pairs.stream()
            .filter(standbyFirst ? Pair::needsOwnerFirst : Pair::needsStandbyFirst)
            .forEach(pair -> refusals.add(explain(pair, pairs)));
      }
    }
    if (refusals.isEmpty() && switchTo != null) {
      for (SiteEvidence follower : context.othersThan(switchTo)) {
        pairs(context.at(switchTo), follower).stream()
            .filter(Pair::endsTooLow)
            .forEach(pair -> refusals.add(RestartFindings.limitTooLow(pair)));
      }
    }
    return refusals;
  }

  private Finding explain(Pair pair, List<Pair> all) {
    if (pair.endsTooLow()) {
      return RestartFindings.limitTooLow(pair);
    }
    Optional<Pair> raised = all.stream().filter(Pair::needsStandbyFirst).findFirst();
    Optional<Pair> lowered = all.stream().filter(Pair::needsOwnerFirst).findFirst();
    if (raised.isPresent() && lowered.isPresent()) {
      return RestartFindings.limitsGoBothWays(context.name(), raised.get(), lowered.get());
    }
    return raised.isPresent()
        ? RestartFindings.standbyFirst(context.name(), pair)
        : RestartFindings.ownerFirst(context.name(), pair);
  }

  private List<Pair> pairs(SiteEvidence owner, SiteEvidence standby) {
    List<Pair> pairs = new ArrayList<>();
    for (Target workload : standby.site().workloads(Ability.RESTART)) {
      List<RestartCheck.Limit> ofOwner =
          StandbyReadiness.counterpart(workload, owner.site())
              .map(other -> limits(owner, other))
              .orElse(List.of());
      for (RestartCheck.Limit limit : limits(standby, workload)) {
        ofOwner.stream()
            .filter(other -> other.name().equals(limit.name()))
            .forEach(other -> pairs.add(new Pair(owner.name(), other, standby.name(), limit)));
      }
    }
    return pairs;
  }

  private List<RestartCheck.Limit> limits(SiteEvidence site, Target workload) {
    return RestartLimits.parse(
        site.of(workload)
            .attemptSince(Action.CHECK_RESTART, fresh)
            .map(Attempt::value)
            .orElse(null));
  }
}
