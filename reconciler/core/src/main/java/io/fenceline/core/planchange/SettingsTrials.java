package io.fenceline.core.planchange;

import io.fenceline.core.planchange.PlanDiff.SiteDiff;
import io.fenceline.driver.FenceState;
import io.fenceline.driver.Place;
import io.fenceline.kernel.PlanContext;
import io.fenceline.kernel.SiteEvidence;
import io.fenceline.kernel.StandbyReadiness;
import io.fenceline.model.command.Finding;
import io.fenceline.model.command.Remedy;
import io.fenceline.model.plan.Plan;
import io.fenceline.model.plan.PlanName;
import io.fenceline.model.plan.Site;
import io.fenceline.model.plan.Target;
import io.fenceline.model.state.Action;
import io.fenceline.model.state.Evidence;
import io.fenceline.model.state.PlanState;
import java.util.List;
import java.util.Optional;

/**
 * Tries new settings for the owner's workloads and probe before they apply. A typo in them would
 * make a healthy owner look down, and an automatic failover would then fence it. So {@link
 * PlanChanges} adds each changed target to the site as a read-only trial, and holds the change
 * until the trial has read the owner as running.
 */
public final class SettingsTrials {
  private SettingsTrials() {}

  /** Whether a trial has started, and its first reading is on its way. */
  public static boolean awaitFirstReading(PlanState state) {
    return state.plan().sites().values().stream()
        .anyMatch(
            site ->
                site.trials().stream()
                    .anyMatch(
                        trial -> state.site(site.name()).target(trial.name()).evidence() == null));
  }

  /** Whether a version of the plan needs a trial that can be read and has not been. */
  static boolean areUnread(PlanContext context, Plan next) {
    return context
        .owner()
        .filter(
            owner ->
                needed(owner.site(), next).stream()
                    .map(Target::asTrial)
                    .anyMatch(
                        trial ->
                            owner.canReach(trial, Action.CHECK) && reading(owner, trial).isEmpty()))
        .isPresent();
  }

  /** A plan with the trials that Git's version needs, and no others. */
  static Plan withTrialsFor(PlanContext context, Plan inForce, Plan next) {
    Plan plain = inForce.withoutTrials();
    return context
        .owner()
        .map(owner -> plain.site(owner.name()))
        .map(
            site ->
                plain.withSite(
                    site.withTrials(
                        needed(site, next).stream()
                            .map(Target::asTrial)
                            .filter(trial -> context.at(site).canReach(trial, Action.CHECK))
                            .filter(trial -> SecretHolds.areBound(context.state(), site, trial))
                            .toList())))
        .orElse(plain);
  }

  static List<Finding> holds(PlanContext context, Plan next) {
    SiteEvidence owner = context.owner().orElse(null);
    if (owner == null || !context.state().phase().isSettled() || next.retired()) {
      return List.of();
    }
    return needed(owner.site(), next).stream()
        .filter(target -> !hasPassed(owner, target))
        .map(target -> hold(context.name(), owner, target))
        .toList();
  }

  /** The reading with which a target's new settings found their site running, if they have. */
  static Optional<Evidence> passingReading(SiteEvidence site, Target later) {
    return reading(site, later.asTrial())
        .filter(found -> found.reading().state() == FenceState.NOT_FENCED);
  }

  static boolean hasPassed(SiteEvidence site, Target later) {
    return passingReading(site, later).isPresent();
  }

  private static Finding hold(PlanName plan, SiteEvidence owner, Target later) {
    String until =
        "a change is held until a check with the new settings of %s/%s finds the owner running"
            .formatted(owner.name(), later.name());
    Target trial = later.asTrial();
    Optional<String> failure =
        owner.canReach(trial, Action.CHECK)
            ? reading(owner, trial)
                .map(found -> "the last check read " + SiteEvidence.describe(found.reading()))
            : Optional.of("node " + owner.site().node() + " is silent");
    Remedy ifDown =
        Remedy.approve(plan).withAdvice("if " + owner.name() + " is really down: ").continuing();
    return new Finding(
        Finding.Code.NEEDS_APPROVAL,
        owner.name(),
        until + failure.map(why -> "; " + why).orElse(""),
        List.of(
            failure.isEmpty()
                ? Remedy.manual("it is then applied automatically")
                : Remedy.check(plan, owner.name())
                    .withAdvice("correct the settings in Git; to check them again: "),
            ifDown));
  }

  private static Optional<Evidence> reading(SiteEvidence site, Target trial) {
    return site.site().trials().contains(trial)
        ? Optional.ofNullable(site.of(trial).evidence())
        : Optional.empty();
  }

  /**
   * The owner's workloads and probe that need a trial. If the owner also moves to another node, a
   * target that runs at the site cannot be tried, since the old node would do the reading. That
   * change needs approval instead.
   */
  private static List<Target> needed(Site owner, Plan next) {
    Site later = next.sites().get(owner.name());
    if (later == null) {
      return List.of();
    }
    SiteDiff site = new SiteDiff(owner, later);
    List<Target> inForce = StandbyReadiness.livenessTargets(owner);
    return StandbyReadiness.livenessTargets(later).stream()
        .filter(target -> target.runOn() == Place.LEADER || !site.nodeChanged())
        .filter(
            target ->
                site.target(target.name())
                    .map(change -> !inForce.contains(change.before()) || change.mayBreakChecks())
                    .orElse(true))
        .toList();
  }
}
