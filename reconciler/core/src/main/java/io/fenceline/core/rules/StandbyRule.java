package io.fenceline.core.rules;

import io.fenceline.core.calls.Want;
import io.fenceline.core.command.Command;
import io.fenceline.core.command.Finding;
import io.fenceline.core.command.Next;
import io.fenceline.core.draft.Draft;
import io.fenceline.core.draft.Ledger;
import io.fenceline.core.evidence.SiteEvidence;
import io.fenceline.core.evidence.Stake;
import io.fenceline.core.evidence.Standing;
import io.fenceline.core.judge.Sharing;
import io.fenceline.core.judge.StandbyCourse;
import io.fenceline.core.judge.Troubles;
import io.fenceline.core.plan.Level;
import io.fenceline.core.plan.Target;
import io.fenceline.core.state.Action;
import io.fenceline.core.state.Attempt;
import io.fenceline.core.state.Errand;
import io.fenceline.core.state.Errand.Step;
import io.fenceline.core.state.HistoryEntry.Event;
import io.fenceline.core.state.TargetState;
import io.fenceline.core.state.Tick;
import io.fenceline.driver.Ability;
import io.fenceline.driver.FenceState;
import io.fenceline.driver.Layer;
import io.fenceline.driver.Outcome;
import java.util.List;
import java.util.Optional;
import java.util.stream.Collectors;

/** Brings a fenced site back as a standby. Its workload is never unfenced. */
final class StandbyRule implements Rule {
  @Override
  public void apply(Draft draft) {
    for (SiteEvidence site : draft.nonOwners()) {
      Errand errand = site.state().errand();
      if (errand != null && errand.command() instanceof Command.ReturnToStandby command) {
        advance(draft, site, errand, command);
      }
    }
  }

  private static void advance(
      Draft draft, SiteEvidence site, Errand errand, Command.ReturnToStandby command) {
    if (draft.hasRun(errand.began(), command.timeout())) {
      List<Stake> creditors = Sharing.creditors(site);
      String doubts =
          Standing.doubts(draft, site).stream()
              .map(doubt -> "; " + doubt.message())
              .collect(Collectors.joining());
      draft.endErrand(
          site.name(),
          Event.FAILED,
          "timed out while "
              + doing(errand.step())
              + doubts
              + (creditors.isEmpty()
                  ? ""
                  : "; its host still owes a fence to " + Sharing.names(creditors))
              + ". Next: "
              + Next.standby(draft.name(), site.name()));
      return;
    }
    // Whoever cut the power may have had a reason, so it is not switched on again unasked.
    if (errand.step().needsPower() && site.isPoweredOff()) {
      draft.endErrand(
          site.name(),
          Event.FAILED,
          site.name()
              + " lost its power while "
              + doing(errand.step())
              + ". Next: find out why (a dead-man switch that was still running may have fired), then: "
              + Next.standby(draft.name(), site.name()));
      return;
    }
    Tick since = errand.stepBegan();
    Gate gate =
        switch (errand.step()) {
          case SHIELD -> shield(draft, since);
          case STORAGE -> draft.plan().sharedStorage() ? storage(draft, site, since) : Gate.OPEN;
          case POWER -> release(draft, site, errand, StandbyCourse.powerFences(site.site()));
          case WORKLOAD -> workload(draft, site, since);
          case NETWORK -> release(draft, site, errand, StandbyCourse.networkFences(site.site()));
          case REJOIN -> rejoin(draft, site, since, command);
          // While this lasts, other plans on the host collect their debts without cutting its
          // power.
          case READY ->
              Standing.isStandbyReady(draft, site) && Sharing.creditors(site).isEmpty()
                  ? Gate.OPEN
                  : Gate.TRYING;
        };
    if (!gate.obstacles().isEmpty()) {
      Finding obstacle = gate.obstacles().get(0);
      draft.endErrand(site.name(), Event.FAILED, obstacle.message() + ". Next: " + obstacle.next());
    } else if (gate.open()) {
      next(draft, site, errand);
    }
  }

  private static void next(Draft draft, SiteEvidence site, Errand errand) {
    Step step =
        switch (errand.step()) {
          case SHIELD -> Step.STORAGE;
          case STORAGE -> Step.POWER;
          case POWER -> Step.WORKLOAD;
          case WORKLOAD -> Step.NETWORK;
          case NETWORK -> Step.REJOIN;
          case REJOIN -> Step.READY;
          case READY -> null;
        };
    if (step == null) {
      draft.endErrand(site.name(), Event.COMPLETED, site.name() + " is a ready standby");
      return;
    }
    draft.updateSite(
        site.name(),
        state -> state.withErrand(errand.entering(step, draft.now())).withRepointSince(null));
    if (step == Step.READY) {
      site.site()
          .workloads()
          .forEach(
              workload ->
                  draft.updateTarget(site.name(), workload.name(), TargetState::withoutReadiness));
    }
    if (step != Step.STORAGE && step != Step.NETWORK) {
      draft.note(errand.origin(), Event.PROGRESS, site.name(), doing(step));
    }
  }

  private static String doing(Step step) {
    return switch (step) {
      case SHIELD -> "raising the owner's shields";
      case STORAGE -> "confirming the storage fence";
      case POWER -> "making sure that the site has power";
      case WORKLOAD -> "waiting to put the workload into its standby shape";
      case NETWORK -> "releasing the network fences";
      case REJOIN -> "rejoining the owner";
      case READY -> "waiting for the standby to be ready";
    };
  }

  private static Gate shield(Draft draft, Tick since) {
    Raising.Result raising = Raising.run(draft, draft.owner().orElseThrow(), since);
    return new Gate(raising.up(), raising.failures());
  }

  private static Gate storage(Draft draft, SiteEvidence site, Tick since) {
    Gate gate = Gate.OPEN;
    for (Target storage : site.site().provers(Layer.STORAGE)) {
      if (!site.readsSince(storage, FenceState.FENCED, since)) {
        gate = gate.and(once(draft, site, Want.of(site.site(), storage, Action.FENCE), since));
      }
    }
    return gate;
  }

  private static Gate release(Draft draft, SiteEvidence site, Errand errand, List<Target> fences) {
    Gate gate = Gate.OPEN;

    for (Target fence : fences) {
      boolean power = fence.layer() == Layer.POWER;
      if (!StandbyCourse.needsRelease(site, fence)) {
        // It is open now, but a fence that was sent for a debt since paid may yet shut it.
        gate = gate.and(site.isBeingFenced(fence) ? Gate.TRYING : Gate.OPEN);
        continue;
      }
      // A debt recorded while the release must wait would be cleared by a proof, over and over.
      if (power && !site.owesFence() && site.isBeingFenced()) {
        return Gate.TRYING;
      }
      Gate released =
          once(draft, site, Want.of(site.site(), fence, Action.UNFENCE), errand.stepBegan());
      Optional<Finding> unready = Sharing.notOnGuard(site, fence);
      if (unready.isPresent()
          && released.obstacles().isEmpty()
          && draft.hasRun(errand.stepBegan(), fence.timeout())) {
        released = Gate.blockedBy(unready.get());
      }
      boolean waitsForOthers = fence.isShared() && !site.shared(fence).isBeingReleased();
      if (power && !waitsForOthers && released.obstacles().isEmpty()) {
        new Ledger(draft).releasePower(site.name(), errand.origin(), "its power was released");
      }
      gate = gate.and(fence.required() || released.obstacles().isEmpty() ? released : Gate.OPEN);
    }
    return gate;
  }

  /** Wants a change that has not had its effect; having been tried, it is an obstacle. */
  private static Gate once(Draft draft, SiteEvidence site, Want want, Tick since) {
    if (site.canReach(want.target(), want.action())
        && site.of(want.target()).attemptSince(want.action(), since).isEmpty()) {
      draft.want(want);
      return Gate.TRYING;
    }
    return Gate.blockedBy(failed(draft, site, want, since));
  }

  private static Finding failed(Draft draft, SiteEvidence site, Want want, Tick since) {
    return new Finding(
        Finding.Code.DEVICE_FAILING,
        site.name(),
        site.name() + "/" + Troubles.shortfall(site, want.target(), want.action(), since),
        "mend it, then: " + Next.standby(draft.name(), site.name()));
  }

  private static Gate workload(Draft draft, SiteEvidence site, Tick since) {
    Level level = site.site().workloadLevel().orElseThrow();
    // A host that is booting fails its first attempts, so these are paced faster than a debt's.
    List<Target> unproven =
        level.targets().stream()
            .filter(target -> !(site.provesDurably(target) && site.of(target).readSince(since)))
            .toList();
    unproven.stream()
        .filter(target -> Retry.isDueSoon(draft, site, target, Action.FENCE, since))
        .forEach(target -> draft.want(site, target, Action.FENCE));
    return unproven.isEmpty() ? Gate.OPEN : Gate.TRYING;
  }

  private static Gate rejoin(
      Draft draft, SiteEvidence site, Tick since, Command.ReturnToStandby command) {
    Gate gate = Gate.OPEN;
    for (Target workload : site.site().workloads(Ability.STANDBY)) {
      Want want =
          Want.of(site.site(), workload, Action.STANDBY)
              .withTimeout(command.timeout())
              .withDiscardDiverged(command.discardDiverged());
      Attempt last = site.of(workload).attemptSince(Action.STANDBY, since).orElse(null);
      if (last == null || last.is(Outcome.Kind.NO_ANSWER)) {
        if (Retry.isDueSoon(draft, site, workload, Action.STANDBY, since)) {
          draft.want(want);
        }
        gate = gate.and(Gate.TRYING);
      } else if (last.is(Outcome.Kind.DIVERGED)) {
        gate =
            gate.and(
                Gate.blockedBy(
                    StandbyCourse.diverged(draft.name(), site.name(), last.outcome().detail())));
      } else if (last.is(Outcome.Kind.FAILED)) {
        gate = gate.and(Gate.blockedBy(failed(draft, site, want, since)));
      }
    }
    return gate;
  }
}
