package io.fenceline.core.planchange;

import io.fenceline.core.planchange.PlanDiff.SiteDiff;
import io.fenceline.core.planchange.PlanDiff.TargetDiff;
import io.fenceline.driver.Ability;
import io.fenceline.driver.Layer;
import io.fenceline.driver.Outcome;
import io.fenceline.kernel.Draft;
import io.fenceline.kernel.Facts;
import io.fenceline.kernel.Ledger;
import io.fenceline.kernel.SiteEvidence;
import io.fenceline.model.plan.Plan;
import io.fenceline.model.plan.SecretUse;
import io.fenceline.model.plan.Site;
import io.fenceline.model.plan.SiteName;
import io.fenceline.model.plan.Target;
import io.fenceline.model.plan.TargetName;
import io.fenceline.model.state.Action;
import io.fenceline.model.state.Attempt;
import io.fenceline.model.state.HistoryEntry;
import io.fenceline.model.state.Operation;
import io.fenceline.model.state.Phase;
import io.fenceline.model.state.PlanState;
import io.fenceline.model.state.SecretBindings;
import io.fenceline.model.state.ShieldGuard;
import io.fenceline.model.state.SiteState;
import io.fenceline.model.state.TargetState;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import java.util.TreeMap;
import java.util.TreeSet;

/**
 * Replaces the plan in force with a version that {@link PlanChanges} has let through. A target
 * keeps its readings only if it still acts on the same thing; the others start unread.
 */
final class PlanInstaller {
  private PlanInstaller() {}

  static void install(Draft draft, Plan next) {
    install(draft, next, false);
  }

  static void install(Draft draft, Plan next, boolean approved) {
    PlanState before = draft.state();
    if (next.equals(before.plan())) {
      return;
    }
    PlanDiff diff = new PlanDiff(before.plan(), next);
    Map<SiteName, SiteState> sites = new TreeMap<>();
    for (Site site : next.sites().values()) {
      sites.put(
          site.name(),
          before.sites().containsKey(site.name())
              ? carryOverEvidence(draft, diff, site)
              : SiteState.added(draft.now()));
    }
    draft.allSites().stream()
        .filter(site -> !sites.containsKey(site.name()))
        .forEach(
            site ->
                draft.endTaskOfDroppedSite(
                    site.name(), site.name() + " was dropped from the plan"));
    draft.allSites().forEach(site -> noteTargetsLeftFenced(draft, site, next));
    Facts.Desired desired = Objects.requireNonNull(draft.facts().desired());
    boolean whole =
        next.equals(KeptSites.effectivePlan(Objects.requireNonNull(desired.plan()), before));
    String commit = whole ? desired.commit() : before.sync().commit();
    // An adoption that has not been granted starts afresh.
    Operation operation = before.phase() == Phase.PENDING ? null : before.operation();
    draft.update(
        state ->
            state
                .withPlan(next)
                .withSites(sites)
                .withOperation(operation)
                .withSync(
                    state
                        .sync()
                        .withCommit(commit)
                        .withSecrets(bindings(before, next, desired.commit()))
                        .withUnapprovedFences(unapprovedFences(before, diff, approved))));
    // A shield that loses "mode: always" must not drop at once. Like any other shield, it comes
    // down after two rechecks have found the other sites fenced.
    SiteName owner = before.ownership().owner();
    if (owner != null
        && permanentShields(next.site(owner)) < permanentShields(before.plan().site(owner))) {
      draft.update(state -> state.withGuard(ShieldGuard.NEEDED));
    }
    // The proof that a site is fenced was about its old devices, and says nothing of the new ones.
    for (SiteName site : next.sites().keySet()) {
      if (diff.site(site).filter(SiteDiff::replacesFenceDevice).isPresent()) {
        new Ledger(draft).markMayBeActive(site);
      }
    }

    if (!next.withoutTrials().equals(before.plan().withoutTrials())) {
      draft.note(
          HistoryEntry.Event.APPLIED,
          null,
          whole
              ? "applied the accepted commit"
              : "applied the part of the accepted commit that is not held");
    }
  }

  /** Secrets stay bound even after the target that bound them has been dropped. */
  private static SecretBindings bindings(PlanState before, Plan next, String commit) {
    Set<SecretUse> bound = before.boundSecrets();
    SecretBindings kept = before.sync().secrets().plus(bound, next);
    return before.phase() == Phase.PENDING ? kept.withNewSecretsOf(next, bound, commit) : kept;
  }

  /**
   * The sites whose fences a commit chose with no admin's approval. A committed move avoids them.
   */
  private static Set<SiteName> unapprovedFences(PlanState before, PlanDiff diff, boolean approved) {
    Set<SiteName> sites = new TreeSet<>(before.sync().unapprovedFences());
    sites.retainAll(diff.after().sites().keySet());
    if (!approved && before.phase() != Phase.PENDING) {
      diff.after().sites().keySet().stream()
          .filter(site -> diff.site(site).map(SiteDiff::weakensFencing).orElse(true))
          .forEach(sites::add);
    }
    return sites;
  }

  private static void noteTargetsLeftFenced(Draft draft, SiteEvidence site, Plan next) {
    for (Target fence : site.closedNonPowerFences()) {
      if (next.sites().containsKey(site.name())
          && fence.layer() != Layer.WORKLOAD
          && !next.devices().contains(fence.device())) {
        draft.note(
            HistoryEntry.Event.PROGRESS,
            site.name(),
            "%s/%s was removed from the plan while fenced; release it by hand if %s still needs it"
                .formatted(site.name(), fence.name(), site.name()));
      }
    }
  }

  private static long permanentShields(Site site) {
    return site.shields().stream().filter(ShieldGuard.NOT_NEEDED::requires).count();
  }

  private static SiteState carryOverEvidence(Draft draft, PlanDiff diff, Site site) {
    SiteEvidence before = draft.at(site.name());
    Map<TargetName, TargetState> targets = new TreeMap<>();
    for (Target target : site.readableTargets()) {
      TargetDiff change = diff.target(site.name(), target.name()).orElse(null);
      TargetState known = before.of(target);
      if (change == null
          || !change.keepsEvidence()
          || (site.trials().contains(target) && change.changed())) {
        known =
            TargetState.UNREAD
                .withConfigured(draft.now())
                .withPowerOnPending(known.powerOnPending())
                .withEvidence(SettingsTrials.passingReading(before, target).orElse(null))
                .outdated();
      } else if (change.changed() || diff.perimeterChanged(site.name(), change)) {
        known = withCheckDueNow(known);
      }
      targets.put(target.name(), known);
    }
    SiteState carried = before.state().withTargets(targets);
    return draft.state().operation() != null && losesSightOfWrites(before, diff)
        ? carried.withReconfigured(draft.now())
        : carried;
  }

  /**
   * Whether the change discards the readings of a database that has given its position, or could.
   * If the new settings are wrong, the site would look dead, and a failover would go on without its
   * writes.
   */
  private static boolean losesSightOfWrites(SiteEvidence site, PlanDiff diff) {
    return site.site().workloads(Ability.REPLICATION).stream()
        .filter(
            workload ->
                site.of(workload)
                        .attempt(Action.POSITION)
                        .filter(last -> last.is(Outcome.Kind.DONE))
                        .isPresent()
                    || (site.canReach(workload, Action.POSITION) && site.proves(workload)))
        .anyMatch(
            workload ->
                diff.target(site.name(), workload.name())
                    .filter(
                        change ->
                            change.keepsEvidence()
                                && diff.after()
                                    .site(site.name())
                                    .workloads()
                                    .contains(change.after()))
                    .isEmpty());
  }

  /** The mark that {@link #losesSightOfWrites} leads to lasts until the plan has no operation. */
  static void clearReconfiguredMarks(Draft draft) {
    if (draft.state().operation() == null) {
      draft
          .state()
          .sites()
          .forEach(
              (name, site) -> {
                if (site.reconfigured() != null) {
                  draft.updateSite(name, known -> known.withReconfigured(null));
                }
              });
    }
  }

  /** Forgets failed attempts, so that a corrected password is tried without the back-off. */
  private static TargetState withCheckDueNow(TargetState known) {
    Map<Action, Attempt> attempts = new TreeMap<>(known.attempts());
    attempts.values().removeIf(attempt -> attempt.is(Outcome.Kind.FAILED));
    return known.withAttempts(attempts).outdated();
  }
}
