package io.fenceline.core.failover;

import io.fenceline.core.failover.FailoverSteps.Step;
import io.fenceline.core.shield.ShieldRaiser;
import io.fenceline.driver.FenceState;
import io.fenceline.driver.Layer;
import io.fenceline.kernel.Draft;
import io.fenceline.kernel.Ledger;
import io.fenceline.kernel.PlanContext;
import io.fenceline.kernel.RetrySchedule;
import io.fenceline.kernel.SharedPowerFindings;
import io.fenceline.kernel.SiteEvidence;
import io.fenceline.kernel.StepResult;
import io.fenceline.model.command.Finding;
import io.fenceline.model.plan.SiteName;
import io.fenceline.model.plan.Target;
import io.fenceline.model.state.Action;
import io.fenceline.model.state.Attempt;
import io.fenceline.model.state.Consent;
import io.fenceline.model.state.Exposure;
import io.fenceline.model.state.HistoryEntry.Event;
import io.fenceline.model.state.Milestone;
import io.fenceline.model.state.Operation;
import io.fenceline.model.state.Tick;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.TreeMap;
import java.util.stream.Collectors;

/**
 * The {@link FailoverSteps} from the grant to ACTIVE. The destination holds the plan by now, and
 * takes writes once its fences have been released.
 */
final class PromotionSteps {
  private final Draft draft;
  private final Operation operation;
  private final SiteEvidence owner;
  private final Tick granted;

  private PromotionSteps(Draft draft, Operation operation) {
    this.draft = draft;
    this.operation = operation;
    this.owner = draft.at(operation.to());
    this.granted = operation.stageBegan();
  }

  /** An optional fence proves nothing, so the promotion does not wait for it. */
  static StepResult cutOptionalPower(Draft draft, Operation operation) {
    SiteName from = operation.from();
    if (from != null && !from.equals(operation.to()) && !draft.at(from).owesFence()) {
      SiteEvidence site = draft.at(from);
      Tick since = site.exposure().proofFloor();
      site.site().optionalFences(true).stream()
          .filter(target -> target.layer() == Layer.POWER)
          .filter(target -> site.of(target).attemptSince(Action.FENCE, since).isEmpty())
          .forEach(target -> draft.want(site, target, Action.FENCE));
    }
    return StepResult.DONE;
  }

  static StepResult unfence(Draft draft, Operation operation) {
    return draft.plan().observesOnly()
        ? StepResult.DONE
        : new PromotionSteps(draft, operation).unfenceLayers();
  }

  /**
   * Power comes first, because the shields may run on the host. Every later layer is released only
   * while the shields are up and no other site is running.
   */
  private StepResult unfenceLayers() {
    Map<Layer, List<Target>> layers =
        owner.site().fences().stream()
            .collect(Collectors.groupingBy(Target::layer, TreeMap::new, Collectors.toList()));
    StepResult power = StepResult.DONE;
    for (List<Target> layer : layers.values()) {
      StepResult result =
          layer.get(0).layer() == Layer.POWER
              ? StepResult.DONE
              : raiseShields().and(checkOtherSites());
      if (result.done()) {
        for (Target target : layer) {
          result = result.and(release(target));
        }
      }
      // If the host's node sends heartbeats, writes need not wait for a BMC to confirm the power.
      if (draft.isLive(owner.site().node()) && layer.stream().allMatch(this::isEvidentlyOn)) {
        power = result;
      } else if (!result.done()) {
        return result;
      }
    }
    return power;
  }

  private StepResult raiseShields() {
    FailoverSteps steps = FailoverSteps.of(operation);
    if (!steps.has(Step.CHECK_SHIELDS)) {
      return StepResult.DONE;
    }
    // Unless this operation raised them, an old reading may be from before the host's last boot.
    NeededShields.keepUp(draft, operation);
    ShieldRaiser.Result shields =
        ShieldRaiser.raise(
            draft,
            owner,
            NeededShields.of(draft, operation),
            steps.has(Step.RAISE_SHIELDS) ? Tick.ZERO : granted);
    // If every other site is proven fenced, a broken shield is no reason to prolong an outage.
    boolean dispensable =
        !shields.failures().isEmpty()
            && draft.nonOwners().stream().noneMatch(SiteEvidence::owesFence);
    if (shields.up() || dispensable) {
      return StepResult.DONE;
    }
    return isBooting() ? StepResult.WAITING : new StepResult(false, shields.failures());
  }

  /** Whether the host was just powered on, so that its node may still send a first heartbeat. */
  private boolean isBooting() {
    return owner.nodeIsSilent()
        && owner.site().requiredFences(Layer.POWER).stream()
            .anyMatch(
                power ->
                    owner.readsSince(power, FenceState.NOT_FENCED, granted)
                        && !draft.timedOut(granted, power.timeout()));
  }

  /**
   * A promotion can take long, and another site can start meanwhile. The promotion then waits until
   * that site is fenced again, or attested down.
   */
  private StepResult checkOtherSites() {
    StepResult result = StepResult.DONE;
    for (SiteEvidence site : draft.nonOwners()) {
      Tick drifted = site.exposure().driftSince();
      Consent.Attestation attestation = operation.consent().attestations().get(site.name());
      if (drifted != null
          && attestation != null
          && attestation.made().isAtLeast(drifted)
          && !site.workloadSeenActiveSince(attestation.made())) {
        new Ledger(draft).recordAttestedDebt(site.name(), operation.origin());
        return StepResult.WAITING;
      }
      if (mayHaveStarted(site, attestation != null) && !site.verdict().isFenced()) {
        Finding running = new FailoverFindings(draft, operation).noLongerFenced(site.name());
        result = result.and(StepResult.blockedBy(running));
      }
    }
    return result;
  }

  private boolean mayHaveStarted(SiteEvidence site, boolean attested) {
    Exposure.Debt debt = site.exposure().debt();
    if (debt == null) {
      return site.exposure().driftSince() != null
          || site.verdict().state() == FenceState.NOT_FENCED;
    }
    // At a shared host, a debt from after the grant means that another plan has powered it on.
    boolean poweredOn = !site.site().sharedFences().isEmpty() && granted.isBefore(debt.since());
    return (poweredOn && !attested) || site.workloadSeenActiveSince(granted.max(debt.since()));
  }

  private StepResult release(Target target) {
    // Powering on a shared host puts every plan on it on guard, so that is done only if it is off.
    if (target.isShared()) {
      if (isEvidentlyOn(target) || owner.readsSince(target, FenceState.NOT_FENCED, granted)) {
        return StepResult.DONE;
      }
      if (!draft.awaitReadings(owner, List.of(target), granted)) {
        return StepResult.WAITING;
      }
    }
    Attempt last = owner.of(target).attemptSince(Action.UNFENCE, granted).orElse(null);
    boolean released = last != null && owner.readsSince(target, FenceState.NOT_FENCED, granted);
    boolean tried = last != null || !owner.canReach(target, Action.UNFENCE);
    if (released || (tried && (!target.required() || isEvidentlyOn(target)))) {
      return StepResult.DONE;
    }
    // Time has passed since a failed attempt, so the other sites are read before the next one.
    if (RetrySchedule.isDueSoon(draft, owner, target, Action.UNFENCE, granted)
        && (last == null || awaitProofs(draft, draft.nonOwners(), last.ended()))) {
      draft.want(owner, target, Action.UNFENCE);
    }
    Optional<Finding> notOnGuard = SharedPowerFindings.notOnGuard(owner, target);
    if (!tried && notOnGuard.isPresent() && draft.timedOut(granted, target.timeout())) {
      return target.required() ? StepResult.blockedBy(notOnGuard.get()) : StepResult.DONE;
    }
    if (!tried || (last == null && isBooting())) {
      return StepResult.WAITING;
    }
    return StepResult.blockedBy(new FailoverFindings(draft, operation).unfenceFailed(target));
  }

  /** Reads the targets that prove each site fenced. True once all have been read since a tick. */
  static boolean awaitProofs(Draft draft, List<SiteEvidence> sites, Tick since) {
    boolean read = true;
    for (SiteEvidence site : sites) {
      read &= draft.awaitReadings(site, site.verdict().proofTargets(), since);
    }
    return read;
  }

  /**
   * Whether this is a power fence of a host that is running. A BMC that does not answer must not
   * keep such a host from being promoted.
   */
  private boolean isEvidentlyOn(Target target) {
    return target.layer() == Layer.POWER
        && !owner.of(target).reads(FenceState.FENCED)
        && !owner.fencesToRelease().contains(target);
  }

  static StepResult repointStandbys(Draft draft, Operation operation) {
    boolean sameOwner = keepsOwner(draft, operation);
    for (SiteEvidence site : draft.othersThan(operation.to())) {
      // A catch-up that was given up may have left a standby following another standby.
      if (!sameOwner || (draft.plan().sites().size() > 2 && wasAsked(site, Action.CATCH_UP))) {
        repoint(draft, operation, site);
      }
    }
    return StepResult.DONE;
  }

  private static void repoint(Draft draft, Operation operation, SiteEvidence site) {
    for (Target workload : site.site().workloads()) {
      draft.updateTarget(
          site.name(),
          workload.name(),
          known -> known.withoutReadiness().withAttempt(Action.CATCH_UP, null));
    }
    // An old owner that did not stop cleanly may hold writes that the new one lacks. Whether to
    // discard them is an operator's decision.
    boolean mayHaveDiverged =
        site.name().equals(operation.from())
            && !OwnerChange.of(operation).handsOver(site.name())
            && !wasAsked(site, Action.POSITION);
    boolean follows = !site.mayBeActive() && !mayHaveDiverged;
    draft.updateSite(site.name(), state -> state.withRepointSince(follows ? draft.now() : null));
  }

  private static boolean wasAsked(SiteEvidence site, Action action) {
    return site.site().workloads().stream()
        .anyMatch(workload -> site.of(workload).attempt(action).isPresent());
  }

  /** Whether the plan has come back to its last owner with no other site granted it in between. */
  private static boolean keepsOwner(PlanContext context, Operation operation) {
    return operation.to().equals(context.state().ownership().lastOwner())
        && operation.to().equals(operation.from());
  }

  /** The automatic restart of a stopped owner moves nothing, so it starts no cooldown. */
  static StepResult startCooldown(Draft draft, Operation operation) {
    if (!(keepsOwner(draft, operation) && operation.origin().isAutomatic())) {
      draft.updateAutomation(automation -> automation.withCooldownSince(draft.now()));
    }
    draft.updateAutomation(automation -> automation.withDetection(null));
    return StepResult.DONE;
  }

  static StepResult activate(Draft draft, Operation operation) {
    SiteName owner = operation.to();
    new Ledger(draft).activate(owner);
    String active = owner + " is active at generation " + draft.state().generation();
    String failure = operation.failure();
    if (failure == null) {
      draft.note(operation.origin(), Event.COMPLETED, owner, active);
    } else {
      String message = "the planned failover was rolled back, and " + active + ": " + failure;
      draft.note(operation.origin(), Event.FAILED, owner, message);
    }
    draft.markMilestone(Milestone.Kind.ACTIVE, null);
    return StepResult.DONE;
  }
}
