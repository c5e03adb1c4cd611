package io.fenceline.core.standby;

import io.fenceline.core.shield.ShieldRaiser;
import io.fenceline.core.shield.ShieldRule;
import io.fenceline.core.shield.ZoneDebtors;
import io.fenceline.driver.Ability;
import io.fenceline.driver.FenceState;
import io.fenceline.driver.Layer;
import io.fenceline.driver.Outcome;
import io.fenceline.kernel.Draft;
import io.fenceline.kernel.Ledger;
import io.fenceline.kernel.RetrySchedule;
import io.fenceline.kernel.Rule;
import io.fenceline.kernel.SharedPowerFindings;
import io.fenceline.kernel.SiteEvidence;
import io.fenceline.kernel.StandbyReadiness;
import io.fenceline.kernel.StepResult;
import io.fenceline.model.call.Want;
import io.fenceline.model.command.Command;
import io.fenceline.model.command.Finding;
import io.fenceline.model.plan.Level;
import io.fenceline.model.plan.Site;
import io.fenceline.model.plan.Target;
import io.fenceline.model.state.Action;
import io.fenceline.model.state.Attempt;
import io.fenceline.model.state.HistoryEntry.Event;
import io.fenceline.model.state.SiteTask;
import io.fenceline.model.state.SiteTask.Step;
import io.fenceline.model.state.TargetState;
import io.fenceline.model.state.Tick;
import java.util.EnumSet;
import java.util.List;
import java.util.Optional;

/**
 * Carries out {@code fenceline standby}, which brings a fenced site back as a standby of the owner.
 * It goes through each {@link Step} in turn. The workload is never unfenced, because that would
 * promote it.
 */
public final class StandbyRule implements Rule {
  @Override
  public void apply(Draft draft) {
    for (SiteEvidence site : draft.nonOwners()) {
      SiteTask task = site.state().task();
      if (task != null && task.command() instanceof Command.ReturnToStandby command) {
        advance(draft, site, StandbyProgress.record(draft, site, task), command);
      }
    }
  }

  private static void advance(
      Draft draft, SiteEvidence site, SiteTask task, Command.ReturnToStandby command) {
    if (draft.timedOut(task.lastAdvanced(), command.timeout())) {
      draft.endTask(site.name(), Event.FAILED, StandbyFindings.timedOut(draft, site, task));
      return;
    }
    // The power was released earlier, and is off again. Whoever cut it may have had a
    // reason, so the command fails instead of switching the host on a second time.
    if (task.step().needsPower() && site.isPoweredOff()) {
      draft.endTask(
          site.name(), Event.FAILED, StandbyFindings.lostPower(draft.name(), site.name(), task));
      return;
    }
    Tick since = task.stepBegan();
    StepResult result =
        switch (task.step()) {
          case SHIELD ->
              draft.state().phase().isSettled()
                  ? raiseOwnerShields(draft, site, since)
                  : awaitAdoption(draft, site, since);
          case STORAGE ->
              draft.plan().sharedStorage()
                  ? confirmStorageFence(draft, site, since)
                  : StepResult.DONE;
          case POWER -> releaseFences(draft, site, task, fences(site.site(), Layer.POWER));
          case WORKLOAD -> demoteWorkload(draft, site, since);
          case NETWORK -> releaseFences(draft, site, task, fences(site.site(), Layer.NETWORK));
          case REJOIN ->
              ZoneDebtors.isStillRefused(draft, site)
                  ? StepResult.WAITING
                  : rejoin(draft, site, since, command);
          // Other plans on a shared host do not cut its power during a return to standby. So the
          // command lasts until they have fenced their own workloads there.
          case READY ->
              StandbyReadiness.isStandbyReady(draft, site)
                      && SharedPowerFindings.plansOwedAFence(site).isEmpty()
                  ? StepResult.DONE
                  : StepResult.WAITING;
        };
    if (!result.obstacles().isEmpty()) {
      Finding obstacle = result.obstacles().get(0);
      draft.endTask(site.name(), Event.FAILED, obstacle);
    } else if (result.done()) {
      enterNextStep(draft, site, task);
    }
  }

  private static void enterNextStep(Draft draft, SiteEvidence site, SiteTask task) {
    if (task.step() == Step.READY) {

      draft.endTask(site.name(), Event.COMPLETED, site.name() + " is a ready standby");
      return;
    }
    Step step = EnumSet.range(task.step(), Step.READY).stream().skip(1).findFirst().orElseThrow();
    draft.updateSite(
        site.name(),
        state -> state.withTask(task.entering(step, draft.now())).withRepointSince(null));
    if (step == Step.READY) {
      site.site()
          .workloads()
          .forEach(
              workload ->
                  draft.updateTarget(site.name(), workload.name(), TargetState::withoutReadiness));
    }
    if (step != Step.STORAGE && step != Step.NETWORK) {
      draft.note(task.origin(), Event.PROGRESS, site.name(), StandbyFindings.describe(step));
    }
  }

  /** A new plan is adopted once this site reads as fenced. Only then is there an owner to copy. */
  private static StepResult awaitAdoption(Draft draft, SiteEvidence site, Tick since) {
    StepResult result = StepResult.WAITING;
    for (Target workload : site.site().workloads(Ability.STANDBY)) {
      if (site.of(workload).readsEmpty()) {
        result = result.and(sealEmpty(draft, site, workload, since));
      }
    }
    return result;
  }

  private static StepResult raiseOwnerShields(Draft draft, SiteEvidence site, Tick since) {
    // Repairing a standby must not cut off the applications at its site.
    if (ShieldRule.isProvenStandby(site)) {
      return StepResult.DONE;
    }
    ShieldRaiser.Result raising = ShieldRaiser.raise(draft, draft.owner().orElseThrow(), since);
    return new StepResult(raising.up(), raising.failures());
  }

  private static StepResult confirmStorageFence(Draft draft, SiteEvidence site, Tick since) {
    StepResult result = StepResult.DONE;
    for (Target storage : site.site().requiredFences(Layer.STORAGE)) {
      if (!site.readsSince(storage, FenceState.FENCED, since)) {
        result =
            result.and(
                attemptOnce(draft, site, Want.of(site.site(), storage, Action.FENCE), since));
      }
    }
    return result;
  }

  /** A layer's fences, except any in the workload level, which keep the standby from serving. */
  private static List<Target> fences(Site site, Layer layer) {
    List<Target> kept =
        layer == Layer.POWER
            ? List.of()
            : site.workloadLevel().map(Level::targets).orElse(List.of());
    return site.fences().stream()
        .filter(target -> target.layer() == layer && !kept.contains(target))
        .toList();
  }

  private static StepResult releaseFences(
      Draft draft, SiteEvidence site, SiteTask task, List<Target> fences) {
    StepResult result = StepResult.DONE;

    for (Target fence : fences) {
      boolean power = fence.layer() == Layer.POWER;
      if (!site.needsRelease(fence)) {
        // The fence is open now, but an earlier call for a debt may still land and close it.
        result = result.and(site.isBeingFenced(fence) ? StepResult.WAITING : StepResult.DONE);
        continue;
      }
      // The power-on must wait for the open fence call. If the debt were recorded now, that
      // call would prove the site fenced and clear the debt again, over and over.
      if (power && !site.owesFence() && site.isBeingFenced()) {
        return StepResult.WAITING;
      }
      StepResult released =
          attemptOnce(draft, site, Want.of(site.site(), fence, Action.UNFENCE), task.stepBegan());
      Optional<Finding> unready = SharedPowerFindings.notOnGuard(site, fence);
      if (unready.isPresent()
          && released.obstacles().isEmpty()
          && draft.timedOut(task.stepBegan(), fence.timeout())) {
        released = StepResult.blockedBy(unready.get());
      }
      boolean waitsForOthers = fence.isShared() && !site.shared(fence).isBeingPoweredOn();
      if (power && !waitsForOthers && released.obstacles().isEmpty()) {
        new Ledger(draft)
            .recordDebtBeforePowerOn(
                site.name(), task.origin(), "its host is being powered on again");
      }
      result =
          result.and(
              fence.required() || released.obstacles().isEmpty() ? released : StepResult.DONE);
    }
    return result;
  }

  /**
   * Asks for a call whose effect has not been read yet. If it was made already, the step has
   * failed.
   */
  private static StepResult attemptOnce(Draft draft, SiteEvidence site, Want want, Tick since) {
    if (site.canReach(want.target(), want.action())
        && site.of(want.target()).attemptSince(want.action(), since).isEmpty()) {
      draft.want(want);
      return StepResult.WAITING;
    }
    return StepResult.blockedBy(StandbyFindings.deviceFailure(draft, site, want, since));
  }

  private static StepResult demoteWorkload(Draft draft, SiteEvidence site, Tick since) {
    Level level = site.site().workloadLevel().orElseThrow();
    // The first attempts fail while the host boots, so they are retried at the faster rate.
    List<Target> unproven =
        level.targets().stream()
            .filter(target -> !(site.provesDurably(target) && site.of(target).readSince(since)))
            .toList();
    StepResult result = StepResult.doneIf(unproven.isEmpty());
    for (Target target : unproven) {
      if (StandbyAssessment.isEmpty(site, target)) {
        result = result.and(sealEmpty(draft, site, target, since));
      } else if (RetrySchedule.isDueSoon(draft, site, target, Action.FENCE, since)) {
        draft.want(site, target, Action.FENCE);
      }
    }
    return result;
  }

  /** This is never done by itself: the proof is the reading that follows the call. */
  private static StepResult sealEmpty(Draft draft, SiteEvidence site, Target workload, Tick since) {
    Want want = Want.of(site.site(), workload, Action.SEAL_EMPTY);
    if (site.of(workload)
        .attemptSince(Action.SEAL_EMPTY, since)
        .filter(last -> last.is(Outcome.Kind.FAILED) || last.is(Outcome.Kind.UNSUPPORTED))
        .isPresent()) {
      return StepResult.blockedBy(StandbyFindings.deviceFailure(draft, site, want, since));
    }
    if (RetrySchedule.isDueSoon(draft, site, workload, Action.SEAL_EMPTY, since)) {
      draft.want(want);
    }
    return StepResult.WAITING;
  }

  private static StepResult rejoin(
      Draft draft, SiteEvidence site, Tick since, Command.ReturnToStandby command) {
    StepResult result = StepResult.DONE;
    for (Target workload : site.site().workloads(Ability.STANDBY)) {
      Want want =
          Want.of(site.site(), workload, Action.STANDBY)
              .withTimeout(command.timeout())
              .withDiscardDiverged(command.discardDiverged());
      Attempt last = site.of(workload).attemptSince(Action.STANDBY, since).orElse(null);
      if (last == null || last.is(Outcome.Kind.NO_ANSWER) || last.is(Outcome.Kind.IN_PROGRESS)) {
        if (RetrySchedule.isDueSoon(draft, site, workload, Action.STANDBY, since)) {
          draft.want(want);
        }
        result = result.and(StepResult.WAITING);
      } else if (last.is(Outcome.Kind.DIVERGED)) {
        result =
            result.and(
                StepResult.blockedBy(
                    StandbyFindings.diverged(draft.name(), site.name(), last.outcome().detail())));
      } else if (last.is(Outcome.Kind.FAILED)) {
        result =
            result.and(
                StepResult.blockedBy(StandbyFindings.deviceFailure(draft, site, want, since)));
      }
    }
    return result;
  }
}
