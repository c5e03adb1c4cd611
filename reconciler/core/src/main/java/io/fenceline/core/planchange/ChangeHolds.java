package io.fenceline.core.planchange;

import io.fenceline.core.planchange.PlanDiff.SiteDiff;
import io.fenceline.core.planchange.PlanDiff.TargetDiff;
import io.fenceline.core.planchange.PlanDiff.Weakening;
import io.fenceline.driver.FenceState;
import io.fenceline.kernel.Destinations;
import io.fenceline.kernel.Findings;
import io.fenceline.kernel.PlanContext;
import io.fenceline.kernel.SiteEvidence;
import io.fenceline.kernel.StandbyReadiness;
import io.fenceline.model.command.Finding;
import io.fenceline.model.command.Finding.Code;
import io.fenceline.model.command.Remedy;
import io.fenceline.model.plan.Fencing;
import io.fenceline.model.plan.Level;
import io.fenceline.model.plan.Plan;
import io.fenceline.model.plan.Site;
import io.fenceline.model.plan.SiteName;
import io.fenceline.model.plan.Target;
import io.fenceline.model.state.Action;
import io.fenceline.model.state.Phase;
import io.fenceline.model.state.PlanState;
import io.fenceline.model.state.ShieldGuard;
import io.fenceline.model.state.Tick;
import java.util.ArrayList;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * Finds the reasons why a new version of a plan may not replace the one in force, by checking each
 * difference in the {@link PlanDiff} against the plan's state. {@link PlanChanges} calls it, and
 * adds the holds that come from an operation under way and from {@link SettingsTrials}.
 */
final class ChangeHolds {
  private final PlanContext context;
  private final Plan next;
  private final PlanDiff diff;
  private final List<Finding> holds = new ArrayList<>();

  private ChangeHolds(PlanContext context, Plan next) {
    this.context = context;
    this.next = next;
    this.diff = new PlanDiff(context.plan(), next);
  }

  /** Each hold is {@link Code#HELD}, or {@link Code#NEEDS_APPROVAL} where an admin can lift it. */
  static List<Finding> against(PlanContext context, Plan next) {
    ChangeHolds found = new ChangeHolds(context, next);
    if (context.state().phase() != Phase.PENDING) {
      found.checkEnforcement();
      if (next.retired()) {
        context.owner().ifPresent(found::checkRetiringOwner);
      } else {
        context.allSites().forEach(found::checkSite);
        context.owner().ifPresent(found::checkFailureDetection);
        found.checkOnDrift();
        found.checkTakenDevices();
      }
    }
    found.holds.addAll(SecretHolds.holds(context, next));
    return found.holds;
  }

  private void checkTakenDevices() {
    context
        .facts()
        .takenDevices()
        .forEach(
            (device, holder) -> {
              if (next.devices().contains(device)) {
                askApproval(
                    null,
                    "it takes the device " + device + ", which plan " + holder + " still has");
              }
            });
  }

  /** Holds a change that would start an automatic failover as soon as it applied. */
  private void checkFailureDetection(SiteEvidence owner) {
    Site after = next.sites().get(owner.name());
    if (after == null || !next.failsOverAutomatically()) {
      return;
    }
    if (diff.turnsOn(Plan::failsOverAutomatically)
        && !StandbyReadiness.ownerAnsweredSince(owner, Tick.ZERO)) {
      askApproval(
          owner.name(),
          "it starts automatic failover while the owner "
              + owner.name()
              + " does not appear to be running");
    }
    if (diff.turnsOn(plan -> plan.needsNode(plan.site(owner.name())))
        && !context.isLive(after.node())) {
      askApproval(
          owner.name(),
          "it makes the owner depend on node "
              + after.node()
              + ", which is not sending heartbeats");
    }
  }

  /**
   * With {@code on_drift: fence}, a non-owner that reads as running is fenced at once. A new target
   * with a wrong address may be reading the owner, and would then fence it.
   */
  private void checkOnDrift() {
    if (!next.fencesDrift() || !context.state().phase().isSettled()) {
      return;
    }
    for (Site site : next.sitesOtherThan(context.state().ownership().owner())) {
      if (diff.site(site.name()).map(SiteDiff::addsFenceDevice).orElse(true)) {
        askApproval(
            site.name(),
            "it gives "
                + site.name()
                + " a device that has not been read, which on_drift may fence at once");
      } else if (diff.turnsOn(Plan::fencesDrift)
          && context.state().sync().unapprovedFences().contains(site.name())
          && !context.at(site.name()).verdict().isFenced()
          && !context.at(site.name()).owesFence()) {
        askApproval(
            site.name(),
            "it starts fencing drift while "
                + site.name()
                + ", whose fences no admin has approved, does not appear to be fenced");
      }
    }
  }

  private void checkOwner(SiteDiff site) {
    SiteName name = site.name();
    List<String> changes = new ArrayList<>();
    for (Target fence : site.before().requiredFences()) {
      String label = "the required fence " + name + "/" + fence.name();
      site.weakeningsOf(fence).stream()
          .findFirst()
          .ifPresent(weakening -> changes.add(describe(weakening, label)));
    }
    site.addedLevels().forEach(level -> changes.add("adds level " + level + " to " + name));
    if (site.nodeChanged()) {
      changes.add("hands " + name + " to node " + site.after().node());
    }
    if (diff.redirectsClients(site)) {
      changes.add("changes the endpoint of " + name + " to " + site.after().endpoint());
    }
    if (site.becomesLeaseGated()) {
      changes.add("assumes, without proof, that a reboot leaves " + name + " stopped");
    }
    changes.forEach(
        change -> askApproval(name, "it " + change + " while " + name + " owns the plan"));

    Target deadman = site.before().deadman().orElse(null);
    Target later = site.after().deadman().orElse(null);
    if (deadman != null
        && later != null
        && next.fencing().selfFence().enabled()
        && new TargetDiff(deadman, later).mayBreakRenewals()) {
      askApproval(
          name,
          "it changes the login or time-out of %s/%s, which resets the owner's host unless it is renewed"
              .formatted(name, deadman.name()));
    }
  }

  private static String describe(Weakening weakening, String fence) {
    return switch (weakening) {
      case DROPPED -> "drops " + fence;
      case MADE_OPTIONAL -> "makes " + fence + " optional";
      case OTHER_DEVICE -> "points " + fence + " at another device";
      case OTHER_LEVEL_OR_LAYER, OTHER_PLACE -> "changes the level, layer or place of " + fence;
      case OTHER_PROOF_SETTINGS -> "changes the settings of " + fence;
    };
  }

  private void checkEnforcement() {
    Plan current = context.plan();
    if (next.retired() || diff.turnsOn(Plan::observesOnly)) {
      String change = next.retired() ? "it retires the plan" : "it switches to observe mode";
      for (SiteEvidence site : context.allSites()) {
        if (site.owesFence() && !site.isDecommissioned()) {
          hold(
              site.name(),
              change + " while " + site.name() + " owes a fence",
              remedyForDebt(site.name()));
        } else if (!current.observesOnly()
            && needsShields(site)
            && !site.site().shields().isEmpty()) {
          String reason = change + " while " + site.name() + "'s shields are needed";
          // If a site is gone for good, the shields never come down. An admin can end the plan
          // anyway.
          if (next.retired()
              || context.allSites().stream().anyMatch(SiteEvidence::isDecommissioned)) {
            askApproval(site.name(), reason + ", and would leave them up");
          } else {
            hold(site.name(), reason, untilShieldsAreDown());
          }
        } else if (context.state().isEnforced() && isLoweringShields(site)) {
          hold(
              site.name(),
              change + " while " + site.name() + "'s shields are being lowered",
              Remedy.status(current.name()));
        }
      }
    } else if (diff.turnsOff(Plan::observesOnly) && context.owner().isPresent()) {
      context.nonOwners().stream()
          .filter(SiteEvidence::workloadIsActive)
          .forEach(
              site ->
                  askApproval(
                      site.name(),
                      "it starts enforcing while "
                          + site.name()
                          + " is running and does not own the plan"));
    }
  }

  /** A retired plan must keep its owner's site, so that the owner's node is told to disarm. */
  private void checkRetiringOwner(SiteEvidence owner) {
    if (!next.sites().containsKey(owner.name())) {
      hold(
          owner.name(),
          "it retires the plan and drops its owner " + owner.name(),
          Remedy.manual(
              "in Git, set retired: true with " + owner.name() + " still among the sites"));
    }
  }

  private void checkSite(SiteEvidence site) {
    boolean frozen = context.state().phase() == Phase.FROZEN;
    boolean owner = context.state().isOwner(site.name());
    SiteDiff change = diff.site(site.name()).orElse(null);
    if (change == null) {
      if (site.mayBeActive() || frozen) {
        String reason = "it drops " + site.name() + ", which may be active";
        if (owner) {
          hold(site.name(), reason, remedyToMoveAway(site.name()));
        } else {
          hold(site.name(), reason, remedyToFence(site.name()), ifGoneForGood(site.name()));
        }
      }
      return;
    }
    if (change.after().kept()) {
      return;
    }
    if (owner) {
      checkOwner(change);
    } else if (site.mayBeActive() || frozen) {
      checkUnfencedNonOwner(change);
    } else if (losesProof(site, change.after())) {
      askApproval(
          site.name(),
          "it drops what proves "
              + site.name()
              + " fenced, so on_drift would fence it at another level");
    }
    site.site().shields().forEach(shield -> checkShield(site, shield, change));
  }

  /**
   * Stricter than for the owner: this site still has to be proven fenced, and its readings are kept
   * by target name, so even a renamed fence counts as dropped.
   */
  private void checkUnfencedNonOwner(SiteDiff site) {
    SiteName name = site.name();
    for (Target target : site.before().requiredFences()) {
      String label = name + "/" + target.name();
      TargetDiff fence = site.target(target.name()).orElse(null);
      if (fence == null || !fence.after().isRequiredFence() || fence.levelOrLayerChanged()) {
        hold(
            name,
            "it drops or weakens " + label + " while " + name + " may be active",
            remedyToFence(name));
      } else if (fence.deviceChanged()) {
        askApproval(
            name, "it points " + label + " at another device while " + name + " may be active");
      } else if (fence.changedBeyondCredentialsAndTimeout()) {
        askApproval(
            name, "it changes the settings of " + label + " while " + name + " may be active");
      }
    }
    // Otherwise a commit could add a level that always reads as fenced, and so end a fence debt.
    for (int level : site.addedLevels()) {
      askApproval(name, "it adds level " + level + " to " + name + ", which may be active");
    }
  }

  private void checkShield(SiteEvidence site, Target shield, SiteDiff change) {
    String label = site.name() + "/" + shield.name();
    TargetDiff later = change.successorOf(shield).orElse(null);
    boolean needed = needsShields(site) && !context.plan().observesOnly();
    if (later == null && needed) {
      hold(
          site.name(),
          "it drops the shield " + label + " while that is needed",
          untilShieldsAreDown());
    } else if (later == null || later.deviceChanged()) {
      if (needed || site.of(shield).reads(FenceState.FENCED)) {
        askApproval(
            site.name(), "it would leave the shield " + label + " up with nothing to lower it");
      }
    } else if ((needed || isPermanent(site, shield))
        && (later.changedBeyondCredentialsAndTimeout()
            || diff.letsMoreThrough(site.name(), later))) {
      askApproval(
          site.name(), "it changes what the shield " + label + " blocks while that is needed");
    }
  }

  private boolean isPermanent(SiteEvidence site, Target shield) {
    return context.state().isOwner(site.name())
        && !context.plan().observesOnly()
        && ShieldGuard.NOT_NEEDED.requires(shield);
  }

  /**
   * Whether the change drops a fence that now proves the site fenced. With {@code on_drift: fence}
   * the site would then be fenced again at another level, perhaps by power.
   */
  private boolean losesProof(SiteEvidence site, Site after) {
    Level proof = site.verdict().level();
    return proof != null
        && next.fencing().onDrift() == Fencing.OnDrift.FENCE
        && proof.targets().stream()
            .anyMatch(
                target -> after.target(target.name()).filter(Target::isRequiredFence).isEmpty());
  }

  private boolean needsShields(SiteEvidence site) {
    PlanState state = context.state();
    return state.isDestination(site.name())
        || state.phase() == Phase.FROZEN
        || (state.isOwner(site.name())
            && (state.guard().needed() || state.guard().neededForDebt()));
  }

  /**
   * Whether a shield that is no longer needed is about to be lowered. After one attempt this is
   * false even if the attempt failed, so that a stuck shield cannot keep a plan from ending.
   */
  private boolean isLoweringShields(SiteEvidence site) {
    return (context.state().isOwner(site.name()) || site.verdict().isFenced())
        && site.site().shields().stream()
            .anyMatch(
                shield ->
                    !isPermanent(site, shield)
                        && site.of(shield).reads(FenceState.FENCED)
                        && site.canReach(shield, Action.UNFENCE)
                        && !site.of(shield)
                            .ended(Action.FENCE)
                            .isBefore(site.of(shield).ended(Action.UNFENCE)));
  }

  /** How to end a fence debt. A frozen plan fences nothing, but it accepts a check as proof. */
  private Remedy remedyForDebt(SiteName debtor) {
    return context.state().phase() == Phase.FROZEN
        ? Remedy.check(context.name(), debtor)
            .withAdvice(
                "stop "
                    + debtor
                    + " so that it cannot restart, or move away any plan that runs on its devices; then: ")
        : remedyToFence(debtor);
  }

  private Remedy remedyToFence(SiteName site) {
    return context.state().phase() == Phase.FROZEN
        ? Remedy.recover(context.name())
        : Findings.remedyToFence(context, site);
  }

  private Remedy ifGoneForGood(SiteName site) {
    return Remedy.decommission(context.name(), site).withAdvice("if it will never return: ");
  }

  private Remedy remedyToMoveAway(SiteName owner) {
    if (context.state().phase() == Phase.FROZEN) {
      return Remedy.recover(context.name());
    }
    Remedy failover =
        Remedy.plannedFailover(context.name(), Destinations.insteadOf(context, owner));
    return context.plan().observesOnly()
        ? failover.withAdvice(
            "in Git, set enforcement: enforce with " + owner + " still among the sites, then: ")
        : failover;
  }

  private Remedy untilShieldsAreDown() {
    return Remedy.status(context.name())
        .withAdvice("it applies once two rechecks have found the other sites fenced: ");
  }

  private void hold(SiteName site, String reason, Remedy... remedies) {
    holds.add(PlanChangeFindings.held(site, reason, remedies));
  }

  private void askApproval(@Nullable SiteName site, String reason) {
    holds.add(PlanChangeFindings.needingApproval(context.name(), site, reason));
  }
}
