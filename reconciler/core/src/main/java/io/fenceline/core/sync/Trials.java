package io.fenceline.core.sync;

import io.fenceline.core.command.Finding;
import io.fenceline.core.command.Next;
import io.fenceline.core.evidence.SiteEvidence;
import io.fenceline.core.evidence.Situation;
import io.fenceline.core.evidence.Standing;
import io.fenceline.core.plan.Plan;
import io.fenceline.core.plan.PlanName;
import io.fenceline.core.plan.Site;
import io.fenceline.core.plan.Target;
import io.fenceline.core.state.Action;
import io.fenceline.core.state.Evidence;
import io.fenceline.core.state.PlanState;
import io.fenceline.driver.FenceState;
import io.fenceline.driver.Place;
import java.util.List;
import java.util.Optional;

/**
 * Tries new settings of the owner's workloads and probe beside those in force. A mistake in them
 * would otherwise make a healthy owner look down, and have it fenced.
 */
public final class Trials {
  private Trials() {}

  /** Whether a trial has started, and its first reading is on its way. */
  public static boolean areAwaited(PlanState state) {
    return state.plan().sites().values().stream()
        .anyMatch(
            site ->
                site.trials().stream()
                    .anyMatch(
                        trial -> state.site(site.name()).target(trial.name()).evidence() == null));
  }

  /** Whether a version of the plan needs a trial that can be read and has not been. */
  static boolean areUnread(Situation situation, Plan next) {
    return situation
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
  static Plan started(Situation situation, Plan inForce, Plan next) {
    Plan plain = inForce.withoutTrials();
    return situation
        .owner()
        .map(owner -> plain.site(owner.name()))
        .map(
            site ->
                plain.withSite(
                    site.withTrials(
                        needed(site, next).stream()
                            .map(Target::asTrial)
                            .filter(trial -> situation.at(site).canReach(trial, Action.CHECK))
                            .filter(trial -> Secrets.areBound(situation.state(), site, trial))
                            .toList())))
        .orElse(plain);
  }

  static List<Finding> holds(Situation situation, Plan next) {
    SiteEvidence owner = situation.owner().orElse(null);
    if (owner == null || !situation.state().phase().isSettled() || next.retired()) {
      return List.of();
    }
    return needed(owner.site(), next).stream()
        .filter(target -> !hasPassed(owner, target))
        .map(target -> hold(situation.name(), owner, target))
        .toList();
  }

  /** The reading with which a target's new settings found their site running, if they have. */
  static Optional<Evidence> pass(SiteEvidence site, Target later) {
    return reading(site, later.asTrial())
        .filter(found -> found.reading().state() == FenceState.NOT_FENCED);
  }

  static boolean hasPassed(SiteEvidence site, Target later) {
    return pass(site, later).isPresent();
  }

  private static Finding hold(PlanName plan, SiteEvidence owner, Target later) {
    String until =
        "a change is held until the new settings of %s/%s have read the owner as running"
            .formatted(owner.name(), later.name());
    Target trial = later.asTrial();
    Optional<String> failure =
        owner.canReach(trial, Action.CHECK)
            ? reading(owner, trial)
                .map(found -> "they read " + SiteEvidence.describe(found.reading()))
            : Optional.of("node " + owner.site().node() + " is silent");
    String ifDown = "if " + owner.name() + " is really down: " + Next.approve(plan);
    return new Finding(
        Finding.Code.NEEDS_APPROVAL,
        owner.name(),
        until + failure.map(why -> "; " + why).orElse(""),
        failure.isEmpty()
            ? "it applies by itself then; " + ifDown
            : "correct the commit; to read them again: "
                + Next.check(plan, owner.name())
                + "; "
                + ifDown);
  }

  private static Optional<Evidence> reading(SiteEvidence site, Target trial) {
    return site.site().trials().contains(trial)
        ? Optional.ofNullable(site.of(trial).evidence())
        : Optional.empty();
  }

  /**
   * Another node's reading could not be told from this one's, so a change of node needs approval
   * instead.
   */
  private static List<Target> needed(Site owner, Plan next) {
    Site later = next.sites().get(owner.name());
    if (later == null) {
      return List.of();
    }
    List<Target> inForce = Standing.witnesses(owner);
    return Standing.witnesses(later).stream()
        .filter(target -> target.runOn() == Place.LEADER || later.node().equals(owner.node()))
        .filter(target -> inForce.stream().noneMatch(earlier -> readsAlike(earlier, target)))
        .toList();
  }

  private static boolean readsAlike(Target earlier, Target later) {
    return earlier.name().equals(later.name())
        && earlier.driver().equals(later.driver())
        && earlier.settings().equals(later.settings())
        && earlier.runOn() == later.runOn()
        && earlier.timeout().compareTo(later.timeout()) <= 0;
  }
}
