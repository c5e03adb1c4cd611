package io.fenceline.core.rules;

import io.fenceline.core.command.Finding;
import io.fenceline.core.draft.Draft;
import io.fenceline.core.draft.Ledger;
import io.fenceline.core.evidence.SiteEvidence;
import io.fenceline.core.judge.Course;
import io.fenceline.core.judge.Sharing;
import io.fenceline.core.judge.Troubles;
import io.fenceline.core.plan.SiteName;
import io.fenceline.core.plan.Target;
import io.fenceline.core.state.Action;
import io.fenceline.core.state.Attempt;
import io.fenceline.core.state.HistoryEntry.Event;
import io.fenceline.core.state.Milestone;
import io.fenceline.core.state.Operation;
import io.fenceline.core.state.Tick;
import io.fenceline.driver.FenceState;
import io.fenceline.driver.Layer;
import java.util.List;
import java.util.Optional;

/** From the grant to ACTIVE: unfences the new owner, layer by layer. */
final class PromotionRule implements Rule {
  @Override
  public void apply(Draft draft) {
    Operation operation = draft.state().operation();
    if (operation == null || operation.stage() != Operation.Stage.UNFENCE) {
      return;
    }
    Rivals.cutOptionalPower(draft, operation);
    Gate gate = draft.plan().observesOnly() ? Gate.OPEN : unfence(draft, operation);
    if (gate.open()) {
      finish(draft, operation);
      return;
    }
    draft.setOperation(operation.withObstacles(gate.obstacles()));
    if (operation.obstacles().isEmpty()) {
      gate.obstacles()
          .forEach(
              obstacle ->
                  draft.note(
                      operation.origin(),
                      Event.PROMOTION_STUCK,
                      obstacle.site(),
                      obstacle.message() + ". Next: " + obstacle.next()));
    }
  }

  private static Gate unfence(Draft draft, Operation operation) {
    SiteEvidence owner = draft.at(operation.to());
    Gate power = Gate.OPEN;
    for (List<Target> layer : Course.of(operation).unfenceOrder(draft.plan())) {
      Gate gate =
          layer.get(0).layer() == Layer.POWER
              ? Gate.OPEN
              : shield(draft, operation, owner).and(Rivals.hold(draft, operation));
      if (gate.open()) {
        for (Target target : layer) {
          gate = gate.and(release(draft, operation, owner, target));
        }
      }
      if (isRunningOn(draft, owner, layer)) {
        power = gate;
      } else if (!gate.open()) {
        return gate;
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

  private static Gate shield(Draft draft, Operation operation, SiteEvidence owner) {
    if (operation.kind() == Operation.Kind.ADOPTION) {
      return Gate.OPEN;
    }
    Raising.Result raising =
        Raising.run(
            draft, owner, operation.kind().promotesStandby() ? Tick.ZERO : operation.stageBegan());
    // With every other site proven, a broken shield is no reason to prolong an outage.
    boolean dispensable =
        !raising.failures().isEmpty()
            && draft.nonOwners().stream().noneMatch(SiteEvidence::owesFence);
    if (raising.up() || dispensable) {
      return Gate.OPEN;
    }
    return isBooting(draft, operation, owner) ? Gate.TRYING : new Gate(false, raising.failures());
  }

  /** Whether the site was just powered on, and its node may yet report. */
  private static boolean isBooting(Draft draft, Operation operation, SiteEvidence owner) {
    return owner.nodeIsSilent()
        && owner.site().provers(Layer.POWER).stream()
            .anyMatch(
                power ->
                    owner.readsSince(power, FenceState.NOT_FENCED, operation.stageBegan())
                        && !draft.hasRun(operation.stageBegan(), power.timeout()));
  }

  private static Gate release(Draft draft, Operation operation, SiteEvidence owner, Target target) {
    Tick since = operation.stageBegan();
    // Releasing a shared host puts every plan on it on guard, so that is done only when it is off.
    if (target.isShared()) {
      if (isEvidentlyOn(owner, target) || owner.readsSince(target, FenceState.NOT_FENCED, since)) {
        return Gate.OPEN;
      }
      if (!draft.refresh(owner, List.of(target), since)) {
        return Gate.TRYING;
      }
    }
    Attempt last = owner.of(target).attemptSince(Action.UNFENCE, since).orElse(null);
    boolean tried = last != null || !owner.canReach(target, Action.UNFENCE);
    if ((last != null && owner.readsSince(target, FenceState.NOT_FENCED, since))
        || (tried && !target.required())) {
      return Gate.OPEN;
    }
    if (tried && target.layer() == Layer.POWER && isEvidentlyOn(owner, target)) {
      return Gate.OPEN;
    }
    if (Retry.isDueSoon(draft, owner, target, Action.UNFENCE, since)
        && (last == null || Rivals.areRereadSince(draft, last.ended()))) {
      draft.want(owner, target, Action.UNFENCE);
    }
    Optional<Finding> unready = Sharing.notOnGuard(owner, target);
    if (!tried && unready.isPresent() && draft.hasRun(since, target.timeout())) {
      return target.required() ? Gate.blockedBy(unready.get()) : Gate.OPEN;
    }
    if (!tried || (last == null && isBooting(draft, operation, owner))) {
      return Gate.TRYING;
    }
    return Gate.blockedBy(
        new Finding(
            Finding.Code.PROMOTION_STUCK,
            owner.name(),
            owner.name()
                + " holds the plan but is not unfenced ("
                + Troubles.shortfall(owner, target, Action.UNFENCE, since)
                + ")",
            "mend it, and it is tried again; or: fenceline failover "
                + draft.name()
                + " --to SITE"
                + Troubles.goingBack(draft, operation)));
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
    draft.mark(Milestone.Kind.ACTIVE, null);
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
        Course.of(operation).handsOver(site.name())
            || site.site().workloads().stream()
                .anyMatch(workload -> site.of(workload).attempt(Action.POSITION).isPresent());
    // An old owner that was cut down may have diverged: its way back is an operator's decision.
    boolean follows = !site.mayBeActive() && (handedOver || !site.name().equals(operation.from()));
    draft.updateSite(site.name(), state -> state.withRepointSince(follows ? draft.now() : null));
  }
}
