package io.fenceline.core.failover;

import io.fenceline.driver.FenceState;
import io.fenceline.driver.Layer;
import io.fenceline.kernel.Draft;
import io.fenceline.kernel.FenceEscalation;
import io.fenceline.kernel.LastWriter;
import io.fenceline.kernel.SharedDeviceUsage;
import io.fenceline.kernel.SiteEvidence;
import io.fenceline.kernel.StepResult;
import io.fenceline.model.command.Finding;
import io.fenceline.model.plan.Site;
import io.fenceline.model.state.Action;
import io.fenceline.model.state.Consent;
import io.fenceline.model.state.HistoryEntry.Event;
import io.fenceline.model.state.Operation;
import io.fenceline.model.state.PreviousWriter;
import java.time.Duration;
import java.util.List;
import java.util.stream.Stream;

/**
 * The {@link FailoverSteps} that make sure that no site but the destination can write. A site
 * passes when it is proven fenced, attested down or decommissioned. In an unplanned failover the
 * old owner also passes once its armed self-fence must have fired.
 */
final class FenceSteps {
  /**
   * Plans that leave a shared host together are revoked in separate commits, a moment apart. For
   * this long, another plan that still holds the host is not reported as an obstacle.
   */
  private static final Duration GROUP_REVOKE_GRACE = Duration.ofSeconds(2);

  private final Draft draft;
  private final Operation operation;
  private final OwnerChange change;

  private FenceSteps(Draft draft, Operation operation) {
    this.draft = draft;
    this.operation = operation;
    this.change = OwnerChange.of(operation);
  }

  /**
   * The same fencing as {@link #fenceOthers}, but with no wait for a self-fence. {@link
   * OwnerChange} limits it to the old owner's workload level, because the procedure has this step.
   */
  static StepResult stopOldOwner(Draft draft, Operation operation) {
    return new FenceSteps(draft, operation).fenceSites();
  }

  static StepResult fenceOthers(Draft draft, Operation operation) {
    FenceSteps steps = new FenceSteps(draft, operation);
    if (steps.hasOutlivedSelfFence()) {
      // The self-fence did not work. If the workload falls silent later, that proves nothing.
      draft.setOperation(operation.withBackedGrant(null));
      draft.note(
          operation.origin(),
          Event.PROGRESS,
          operation.from(),
          operation.from()
              + " is still running after its self-fence was due, so the failover no longer relies on the self-fence");
      return StepResult.WAITING;
    }
    return steps.fenceSites();
  }

  /** Whether an operator has attested a site down, and it has not been seen serving since. */
  static boolean isAttested(Operation operation, SiteEvidence site) {
    Consent.Attestation attestation = operation.consent().attestations().get(site.name());
    return attestation != null && !site.seenServingSince(attestation.made(), operation.from());
  }

  private StepResult fenceSites() {
    StepResult loss = LossLimit.checkAfterRevoke(draft, operation);
    PreviousWriter writer = LastWriter.recordedIn(operation).orElse(null);
    if (!loss.obstacles().isEmpty() && writer != null && writer.overLimitSince() == null) {
      // The loss limit needs this moment, to tell whether a fence began within the limit.
      draft.setOperation(operation.withWriter(writer.withOverLimitSince(draft.now())));
      return StepResult.WAITING;
    }
    StepResult result = StepResult.DONE;
    for (SiteEvidence site : change.sitesToFence(draft)) {
      if (!site.isDecommissioned()) {
        boolean readOnly = change.onlyVerifies(site.name()) || draft.plan().observesOnly();
        result = result.and(readOnly ? verifyFenced(site) : fence(site, loss));
      }
    }
    return result;
  }

  private boolean isFencedOrAttested(SiteEvidence site) {
    return site.verdict().isFenced() || isAttested(operation, site);
  }

  private StepResult verifyFenced(SiteEvidence site) {
    if (isFencedOrAttested(site)) {
      return StepResult.DONE;
    }
    if (!draft.awaitReadings(site, site.site().requiredFences(), operation.stageBegan())) {
      return StepResult.WAITING;
    }
    return StepResult.blockedBy(
        draft.plan().observesOnly()
            ? FailoverRefusals.unfencedWhileObserving(draft.name(), site)
            : FailoverRefusals.unfencedThirdSite(draft.name(), site));
  }

  private StepResult fence(SiteEvidence site, StepResult loss) {
    // The old owner may still be serving its own clients. Cutting its power would lose their
    // writes, so it keeps its power until the loss is known to be acceptable.
    boolean keepsPower = !loss.done() && LastWriter.is(draft, site.name());
    boolean exhausted =
        escalation(site.site(), keepsPower).run(draft, site) == FenceEscalation.Result.EXHAUSTED;
    if (isFencedOrAttested(site)) {
      return StepResult.DONE;
    }
    boolean overLimit = keepsPower && exhausted && !loss.obstacles().isEmpty();
    if (overLimit && lacksOnlyConsent(site)) {
      return loss;
    }
    SelfFenceTimeout selfFence = SelfFenceTimeout.at(draft, change, site.name()).orElse(null);
    if (selfFence != null && !site.seenServingSince(operation.stageBegan(), operation.from())) {
      return StepResult.doneIf(selfFence.hasElapsed(draft, operation));
    }
    if (!exhausted || (keepsPower && !overLimit) || mayBeLeftByOtherPlans(site)) {
      return new StepResult(false, earlierObstacles(site, keepsPower));
    }
    Finding unproven = new FailoverFindings(draft, operation).unproven(site);
    return StepResult.blockedBy(unproven).and(overLimit ? loss : StepResult.DONE);
  }

  private FenceEscalation escalation(Site site, boolean keepsPower) {
    FenceEscalation allLevels = FenceEscalation.of(site, operation.stageBegan());
    if (change.sparesPower(site)) {
      return allLevels.within(change.levels(site)).once().cleanly();
    }
    return keepsPower ? allLevels.withoutPower() : allLevels;
  }

  /** Whether a power cut or a self-fence would get past the site, if someone accepted the loss. */
  private boolean lacksOnlyConsent(SiteEvidence site) {
    return change.likelyProof(site).filter(level -> level.has(Layer.POWER)).isPresent()
        || SelfFenceTimeout.of(draft, change).isPresent();
  }

  private boolean mayBeLeftByOtherPlans(SiteEvidence site) {
    return site.anyShared(power -> power.others().any(SharedDeviceUsage::holdsSite))
        && !draft.timedOut(operation.stageBegan(), GROUP_REVOKE_GRACE);
  }

  /** A plan that is BLOCKED stays so during each retry, so that its status does not flap. */
  private List<Finding> earlierObstacles(SiteEvidence site, boolean keepsPower) {
    return operation.obstacles().stream()
        .filter(
            obstacle ->
                site.name().equals(obstacle.site())
                    || (keepsPower && obstacle.code() == Finding.Code.UNKNOWN_LOSS))
        .toList();
  }

  /** Whether the old owner still reads as running, although its self-fence should have fired. */
  private boolean hasOutlivedSelfFence() {
    SelfFenceTimeout selfFence = SelfFenceTimeout.of(draft, change).orElse(null);
    if (selfFence == null) {
      return false;
    }
    SiteEvidence site = draft.at(selfFence.site());
    return Stream.concat(site.site().workloads().stream(), site.probeUnlessStandby().stream())
            .anyMatch(
                target ->
                    site.readsSince(target, FenceState.NOT_FENCED, operation.stageBegan())
                        && site.canReach(target, Action.CHECK))
        && selfFence.hasElapsed(draft, operation);
  }
}
