package io.fenceline.core.failover;

import io.fenceline.core.kernel.Draft;
import io.fenceline.core.kernel.Findings;
import io.fenceline.core.kernel.Ledger;
import io.fenceline.core.kernel.RetrySchedule;
import io.fenceline.core.kernel.Rule;
import io.fenceline.core.kernel.SharedPowerFindings;
import io.fenceline.core.kernel.SiteEvidence;
import io.fenceline.core.kernel.StepResult;
import io.fenceline.core.shield.ShieldRaiser;
import io.fenceline.driver.FenceState;
import io.fenceline.driver.Layer;
import io.fenceline.model.command.Finding;
import io.fenceline.model.plan.SiteName;
import io.fenceline.model.plan.Target;
import io.fenceline.model.state.Action;
import io.fenceline.model.state.Attempt;
import io.fenceline.model.state.HistoryEntry.Event;
import io.fenceline.model.state.Milestone;
import io.fenceline.model.state.Operation;
import io.fenceline.model.state.Tick;
import java.util.List;
import java.util.Optional;

/** From the grant to ACTIVE: unfences the new owner, layer by layer. */
public final class PromotionRule implements Rule {
  @Override
  public void apply(Draft draft) {
    Operation operation = draft.state().operation();
    if (operation == null || operation.stage() != Operation.Stage.UNFENCE) {
      return;
    }
    OtherSitesCheck.cutOptionalPower(draft, operation);
    StepResult result = draft.plan().observesOnly() ? StepResult.DONE : unfence(draft, operation);
    if (result.done()) {
      finish(draft, operation);
      return;
    }
    draft.setOperation(operation.withObstacles(result.obstacles()));
    if (operation.obstacles().isEmpty()) {
      result
          .obstacles()
          .forEach(
              obstacle ->
                  draft.note(
                      operation.origin(),
                      Event.PROMOTION_STUCK,
                      obstacle.site(),
                      obstacle.message() + ". Next: " + obstacle.next()));
    }
  }

  private static StepResult unfence(Draft draft, Operation operation) {
    SiteEvidence owner = draft.at(operation.to());
    StepResult power = StepResult.DONE;
    for (List<Target> layer : OwnerChange.of(operation).unfenceOrder(draft.plan())) {
      StepResult result =
          layer.get(0).layer() == Layer.POWER
              ? StepResult.DONE
              : shield(draft, operation, owner).and(OtherSitesCheck.hold(draft, operation));
      if (result.done()) {
        for (Target target : layer) {
          result = result.and(release(draft, operation, owner, target));
        }
      }
      if (isRunningOn(draft, owner, layer)) {
        power = result;
      } else if (!result.done()) {
        return result;
      }
    }
    return power;
  }

  /** Writes need not wait for a BMC to confirm the power of a host whose node is reporting. */
  private static boolean isRunningOn(Draft draft, SiteEvidence owner, List<Target> layer) {
    return draft.isLive(owner.site().node())
        && layer.stream()
            .allMatch(target -> target.layer() == Layer.POWER && isEvidentlyOn(owner, target));
  }

  private static StepResult shield(Draft draft, Operation operation, SiteEvidence owner) {
    if (operation.kind() == Operation.Kind.ADOPTION) {
      return StepResult.DONE;
    }
    ShieldRaiser.Result raising =
        ShieldRaiser.raise(
            draft, owner, operation.kind().promotesStandby() ? Tick.ZERO : operation.stageBegan());
    // With every other site proven, a broken shield is no reason to prolong an outage.
    boolean dispensable =
        !raising.failures().isEmpty()
            && draft.nonOwners().stream().noneMatch(SiteEvidence::owesFence);
    if (raising.up() || dispensable) {
      return StepResult.DONE;
    }
    return isBooting(draft, operation, owner)
        ? StepResult.WAITING
        : new StepResult(false, raising.failures());
  }

  /** Whether the site was just powered on, and its node may yet report. */
  private static boolean isBooting(Draft draft, Operation operation, SiteEvidence owner) {
    return owner.nodeIsSilent()
        && owner.site().requiredFences(Layer.POWER).stream()
            .anyMatch(
                power ->
                    owner.readsSince(power, FenceState.NOT_FENCED, operation.stageBegan())
                        && !draft.timedOut(operation.stageBegan(), power.timeout()));
  }

  private static StepResult release(
      Draft draft, Operation operation, SiteEvidence owner, Target target) {
    Tick since = operation.stageBegan();
    // Releasing a shared host puts every plan on it on guard, so that is done only when it is off.
    if (target.isShared()) {
      if (isEvidentlyOn(owner, target) || owner.readsSince(target, FenceState.NOT_FENCED, since)) {
        return StepResult.DONE;
      }
      if (!draft.awaitReadings(owner, List.of(target), since)) {
        return StepResult.WAITING;
      }
    }
    Attempt last = owner.of(target).attemptSince(Action.UNFENCE, since).orElse(null);
    boolean tried = last != null || !owner.canReach(target, Action.UNFENCE);
    if ((last != null && owner.readsSince(target, FenceState.NOT_FENCED, since))
        || (tried && !target.required())) {
      return StepResult.DONE;
    }
    if (tried && target.layer() == Layer.POWER && isEvidentlyOn(owner, target)) {
      return StepResult.DONE;
    }
    if (RetrySchedule.isDueSoon(draft, owner, target, Action.UNFENCE, since)
        && (last == null || OtherSitesCheck.areRereadSince(draft, last.ended()))) {
      draft.want(owner, target, Action.UNFENCE);
    }
    Optional<Finding> unready = SharedPowerFindings.notOnGuard(owner, target);
    if (!tried && unready.isPresent() && draft.timedOut(since, target.timeout())) {
      return target.required() ? StepResult.blockedBy(unready.get()) : StepResult.DONE;
    }
    if (!tried || (last == null && isBooting(draft, operation, owner))) {
      return StepResult.WAITING;
    }
    return StepResult.blockedBy(
        new Finding(
            Finding.Code.PROMOTION_STUCK,
            owner.name(),
            owner.name()
                + " holds the plan but is not unfenced ("
                + Findings.describeFailure(owner, target, Action.UNFENCE, since)
                + ")",
            "mend it, and it is tried again; or: fenceline failover "
                + draft.name()
                + " --to SITE"
                + Findings.abortRemedy(draft, operation)));
  }

  // A dark BMC must not keep a running host from being promoted.
  private static boolean isEvidentlyOn(SiteEvidence owner, Target power) {
    return !owner.of(power).reads(FenceState.FENCED) && !owner.fencesToRelease().contains(power);
  }

  private static void finish(Draft draft, Operation operation) {
    SiteName owner = operation.to();
    if (operation.kind() != Operation.Kind.ADOPTION) {
      boolean sameUpstream =
          owner.equals(draft.state().ownership().lastOwner()) && owner.equals(operation.from());
      draft.othersThan(owner).stream()

          // A catch-up that was given up may have pointed a standby at another standby.
          .filter(site -> !sameUpstream || (draft.plan().sites().size() > 2 && hasCaughtUp(site)))
          .forEach(site -> startFollowing(draft, operation, site));
      draft.updateAutomation(
          automation ->
              automation
                  .withCooldownSince(
                      sameUpstream && operation.origin().isAutomatic()
                          ? automation.cooldownSince()
                          : draft.now())
                  .withDetection(null));
    }
    new Ledger(draft).activate(owner);
    String active = owner + " is active at generation " + draft.state().generation();
    String failure = operation.failure();
    draft.note(
        operation.origin(),
        failure == null ? Event.COMPLETED : Event.FAILED,
        owner,
        failure == null
            ? active
            : "the planned failover turned back, and " + active + ": " + failure);
    draft.markMilestone(Milestone.Kind.ACTIVE, null);
  }

  private static boolean hasCaughtUp(SiteEvidence site) {
    return site.site().workloads().stream()
        .anyMatch(workload -> site.of(workload).attempt(Action.CATCH_UP).isPresent());
  }

  private static void startFollowing(Draft draft, Operation operation, SiteEvidence site) {
    site.site()
        .workloads()
        .forEach(
            workload ->
                draft.updateTarget(
                    site.name(),
                    workload.name(),
                    known -> known.withoutReadiness().withAttempt(Action.CATCH_UP, null)));
    boolean handedOver =
        OwnerChange.of(operation).handsOver(site.name())
            || site.site().workloads().stream()
                .anyMatch(workload -> site.of(workload).attempt(Action.POSITION).isPresent());
    // An old owner that was cut down may have diverged: its way back is an operator's decision.
    boolean follows = !site.mayBeActive() && (handedOver || !site.name().equals(operation.from()));
    draft.updateSite(site.name(), state -> state.withRepointSince(follows ? draft.now() : null));
  }
}
