package io.fenceline.core.planchange;

import io.fenceline.core.drill.DrillRule;
import io.fenceline.core.selffence.Disarming;
import io.fenceline.kernel.Draft;
import io.fenceline.kernel.Facts;
import io.fenceline.kernel.Ledger;
import io.fenceline.kernel.SiteEvidence;
import io.fenceline.kernel.StandbyReadiness;
import io.fenceline.model.command.Finding;
import io.fenceline.model.command.Finding.Code;
import io.fenceline.model.plan.Generation;
import io.fenceline.model.plan.Plan;
import io.fenceline.model.plan.SecretUse;
import io.fenceline.model.plan.Site;
import io.fenceline.model.plan.SiteName;
import io.fenceline.model.state.GitSyncState;
import io.fenceline.model.state.HistoryEntry.Event;
import io.fenceline.model.state.Phase;
import io.fenceline.model.state.PlanState;
import io.fenceline.model.state.SiteState;
import io.fenceline.model.state.Tick;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.TreeMap;

/**
 * Applies the accepted commit's version of a plan. If the change has to be held, it applies the
 * safe part and records why the rest waits. The decider calls {@link #apply} in every decision, and
 * {@code fenceline approve} calls {@link #approve}.
 */
public final class PlanChanges {
  private PlanChanges() {}

  public static void apply(Draft draft) {
    PlanInstaller.clearReconfiguredMarks(draft);
    Facts.Desired desired = draft.facts().desired();
    if (desired == null) {
      return;
    }
    Plan next = desired.plan();
    if (next != null) {
      DriverUpgrade.apply(draft, next);
    }
    boolean retired = draft.state().phase() == Phase.RETIRED;
    boolean orphaned = next == null && !retired;
    if (orphaned && !draft.state().sync().orphaned()) {
      draft.note(Event.ORPHANED, null, "the plan was deleted from Git, but is still enforced");
    }
    draft.updateSync(sync -> sync.withOrphaned(orphaned));
    if (next == null) {
      requestDisarming(draft, false);
      draft
          .owner()
          .map(SiteEvidence::site)
          .filter(site -> !site.trials().isEmpty())
          .ifPresent(site -> draft.update(state -> state.withPlan(state.plan().withoutTrials())));
      setHeld(draft, List.of());
    } else if (!retired) {
      SecretHolds.withholdFromNewPlan(draft);
      PlanInstaller.install(draft, KeptSites.withoutReleasedResources(draft, next));
      applyOrHold(draft, KeptSites.effectivePlan(next, draft.state()));
    } else if (!next.retired()) {
      revive(draft, next.withMove(null));
    }
  }

  /**
   * Brings back a retired plan, frozen. Sites that may be active and that Git now omits are kept.
   * Retiring freed their devices for other plans, so they keep only the devices that are still
   * unused.
   */
  private static void revive(Draft draft, Plan next) {
    Plan revived = next;
    StringBuilder leftOut = new StringBuilder();
    for (SiteEvidence site : draft.allSites()) {
      if (KeptSites.mayBeActiveOrOwesFence(site.state())
          && !next.sites().containsKey(site.name())) {
        Site rest =
            KeptSites.withoutReusedDevices(site.site(), next, KeptSites.takenByOthers(draft));
        if (rest.requiredFences().isEmpty() && site.state().decommission() == null) {
          leftOut.append(
              ". It no longer has %s, which may be active and will not be fenced: other sites have its devices now"
                  .formatted(site.name()));
        } else {
          revived = revived.withSite(rest.asKept());
          leftOut.append(". It keeps %s, which may be active".formatted(site.name()));
        }
      }
    }
    PlanInstaller.install(draft, SecretHolds.stripSecretsUnlessBound(draft.state(), revived));
    new Ledger(draft)
        .freeze(
            Generation.NONE,
            "a retired plan is back in Git; an admin must name its owner" + leftOut);
  }

  /**
   * Applies a change that waited only for an admin's approval, or returns the holds that approval
   * cannot lift. If the owner is running and its new settings have not been tried yet, the approval
   * is stored and the change applies once the trial passes.
   */
  public static List<Finding> approve(Draft draft, Facts.Desired desired) {
    Plan next = KeptSites.effectivePlan(Objects.requireNonNull(desired.plan()), draft.state());
    boolean ending = retiresFrozenPlan(draft, next);
    Plan approved =
        acceptsCorrections(draft.state()) && !ending ? withCorrections(draft.plan(), next) : next;
    List<Finding> lifted = ChangeHolds.against(draft, approved);
    List<Finding> holds = new ArrayList<>(lifted);
    holds.removeIf(hold -> hold.code() == Code.NEEDS_APPROVAL);
    if (!ending
        && isMidOperation(draft.state())
        && (!acceptsCorrections(draft.state()) || approved.equals(draft.plan()))) {
      holds.add(midOperationHold(draft));
    }
    if (holds.isEmpty()
        && needsDisarming(draft, approved)
        && draft
            .state()
            .automation()
            .disarmSince()
            .filter(since -> Disarming.isDone(draft, since))
            .isEmpty()) {
      holds.add(PlanChangeFindings.stillArmed(draft.name(), draft.state().ownership().owner()));
    }
    if (holds.isEmpty() && needsTrialFirst(draft, approved)) {
      draft.updateSync(
          sync ->
              sync.withApproval(new GitSyncState.Approval(desired.commit(), lifted))
                  .withSecrets(sync.secrets().plus(SecretUse.in(approved), draft.plan())));
    } else if (holds.isEmpty()) {
      PlanInstaller.install(draft, approved, true);
      draft.updateSync(sync -> sync.withApproval(null));
    }
    return holds;
  }

  private static boolean needsTrialFirst(Draft draft, Plan next) {
    return draft.state().phase() == Phase.ACTIVE
        && !next.retired()
        && draft
            .owner()
            .filter(
                owner ->
                    !owner.nodeIsSilent() && StandbyReadiness.ownerAnsweredSince(owner, Tick.ZERO))
            .isPresent()
        && SettingsTrials.areUnread(draft, next);
  }

  private static void applyOrHold(Draft draft, Plan next) {
    GitSyncState.Approval approval = draft.state().sync().approval();
    if (approval != null
        && !approval.commit().equals(Objects.requireNonNull(draft.facts().desired()).commit())) {
      draft.updateSync(sync -> sync.withApproval(null));
    }
    // Disarming is the last step. While anything else holds the change, self-fencing stays armed.
    requestDisarming(
        draft,
        needsDisarming(draft, next)
            && !isMidOperation(draft.state())
            && unapprovedHolds(draft, next).isEmpty());
    if (!next.equals(draft.plan())) {
      if (allHolds(draft, next).isEmpty()) {
        PlanInstaller.install(draft, next, draft.state().sync().approval() != null);
        draft.updateSync(sync -> sync.withApproval(null));
      } else {
        Plan harmless = SafePartOfChange.of(draft, next, acceptsCorrections(draft.state()));
        PlanInstaller.install(draft, SettingsTrials.withTrialsFor(draft, harmless, next));
      }
    }
    setHeld(
        draft,
        next.equals(draft.plan()) || draft.plan().retired() ? List.of() : allHolds(draft, next));
    if (draft.plan().retired()) {
      DrillRule.retire(draft);
      new Ledger(draft).retire();
    }
  }

  /** The holds that depend on the change itself, less those that an admin has lifted. */
  private static List<Finding> unapprovedHolds(Draft draft, Plan next) {
    List<Finding> holds = new ArrayList<>(ChangeHolds.against(draft, next));
    GitSyncState.Approval approval = draft.state().sync().approval();
    if (approval != null) {
      holds.removeAll(approval.holds());
    }
    holds.addAll(SettingsTrials.holds(draft, next));
    return holds;
  }

  private static List<Finding> allHolds(Draft draft, Plan next) {
    List<Finding> holds = unapprovedHolds(draft, next);
    if (retiresFrozenPlan(draft, next)) {
      holds.add(PlanChangeFindings.retiresFrozenPlan(draft.name()));
    } else if (acceptsCorrections(draft.state())
        && !withCorrections(draft.plan(), next).equals(draft.plan())) {
      holds.add(
          PlanChangeFindings.correctionNeedsApproval(
              draft.name(),
              draft.state().phase(),
              draft.plan().observesOnly() && !next.observesOnly()));
    } else if (isMidOperation(draft.state())) {
      holds.add(midOperationHold(draft));
    }
    Tick disarmRequested = draft.state().automation().disarmRequested();
    if (holds.isEmpty() && disarmRequested != null && !Disarming.isDone(draft, disarmRequested)) {
      holds.add(
          PlanChangeFindings.heldUntilDisarmed(draft.name(), draft.state().ownership().owner()));
    }
    return holds;
  }

  /**
   * Whether the owner's armed self-fence must be disarmed first. After the plan is retired, only
   * observed or handed to another node, nothing would renew or disarm it.
   */
  private static boolean needsDisarming(Draft draft, Plan next) {
    return draft
            .owner()
            .flatMap(owner -> new PlanDiff(draft.plan(), next).site(owner.name()))
            .filter(owner -> next.retired() || next.observesOnly() || owner.nodeChanged())
            .isPresent()
        && Disarming.isNeeded(draft);
  }

  private static void requestDisarming(Draft draft, boolean needed) {
    draft.updateAutomation(
        automation ->
            automation.withDisarmRequested(
                needed
                    ? Objects.requireNonNullElse(automation.disarmRequested(), draft.now())
                    : null));
  }

  private static boolean retiresFrozenPlan(Draft draft, Plan next) {
    return next.retired() && draft.state().phase() == Phase.FROZEN;
  }

  private static Finding midOperationHold(Draft draft) {
    return draft.state().phase() == Phase.FROZEN
        ? PlanChangeFindings.heldUntilRecovered(draft.name())
        : PlanChangeFindings.heldUntilOperationEnds(draft.name());
  }

  private static boolean isMidOperation(PlanState state) {
    return state.phase() != Phase.PENDING
        && (state.operation() != null
            || state.phase() == Phase.FROZEN
            || state.restart() != null
            || state.sites().values().stream().anyMatch(SiteState::isReturningToStandby));
  }

  private static boolean acceptsCorrections(PlanState state) {
    return state.phase() == Phase.BLOCKED
        || state.phase() == Phase.PROMOTING
        || state.phase() == Phase.FROZEN;
  }

  /**
   * What an admin can approve while the plan is stuck: the new version of each site that both plans
   * have, and a switch from observe to enforce.
   */
  private static Plan withCorrections(Plan current, Plan next) {
    Map<SiteName, Site> sites = new TreeMap<>(current.sites());
    sites.replaceAll((name, site) -> next.sites().getOrDefault(name, site));
    Plan merged = current.withSites(sites);
    return next.observesOnly() ? merged : merged.withEnforcement(next.enforcement());
  }

  private static void setHeld(Draft draft, List<Finding> holds) {
    List<Finding> before = draft.state().sync().held();
    holds.stream()
        .filter(hold -> before.stream().noneMatch(hold::isSameAs))
        .forEach(hold -> draft.note(Event.HELD, hold.site(), hold.message()));
    draft.updateSync(sync -> sync.withHeld(holds));
  }
}
