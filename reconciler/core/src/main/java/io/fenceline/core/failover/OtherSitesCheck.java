package io.fenceline.core.failover;

import static java.util.Objects.requireNonNull;

import io.fenceline.core.kernel.Draft;
import io.fenceline.core.kernel.Findings;
import io.fenceline.core.kernel.Ledger;
import io.fenceline.core.kernel.SiteEvidence;
import io.fenceline.core.kernel.StepResult;
import io.fenceline.driver.FenceState;
import io.fenceline.driver.Layer;
import io.fenceline.model.command.Finding;
import io.fenceline.model.command.Next;
import io.fenceline.model.plan.Level;
import io.fenceline.model.plan.SiteName;
import io.fenceline.model.state.Action;
import io.fenceline.model.state.Consent;
import io.fenceline.model.state.Operation;
import io.fenceline.model.state.Tick;

/**
 * The other sites, between a grant and the promotion. That can take long, and they can start
 * meanwhile.
 */
final class OtherSitesCheck {
  private OtherSitesCheck() {}

  /** Shut while another site has been found running since the grant, and is not fenced again. */
  static StepResult hold(Draft draft, Operation operation) {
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
      boolean running =
          site.owesFence()
              ? (attestation == null && wasReleasedAfter(site, operation.stageBegan()))
                  || site.workloadSeenActiveSince(
                      operation.stageBegan().max(requireNonNull(site.exposure().debt()).since()))
              : site.exposure().driftSince() != null
                  || site.verdict().state() == FenceState.NOT_FENCED;
      if (running && !site.verdict().isFenced()) {
        result =
            result.and(
                StepResult.blockedBy(
                    new Finding(
                        Finding.Code.DRIFT,
                        site.name(),
                        site.name()
                            + " is not fenced any more, so "
                            + operation.to()
                            + " is not promoted",
                        Next.fence(draft.name(), site.name())
                            + "; or, if it is really down: "
                            + Next.attest(draft.name(), site.name())
                            + Findings.abortRemedy(draft, operation))));
      }
    }
    return result;
  }

  /** Whether another plan has had its host switched on since a grant. */
  private static boolean wasReleasedAfter(SiteEvidence site, Tick grant) {
    return !site.site().sharedFences().isEmpty()
        && grant.isBefore(requireNonNull(site.exposure().debt()).since());
  }

  /** Has each proof read again; true once they all have been. */
  static boolean areRereadSince(Draft draft, Tick since) {
    boolean read = true;
    for (SiteEvidence site : draft.nonOwners()) {
      Level proof = site.verdict().level();
      read &= proof == null || draft.awaitReadings(site, proof.targets(), since);
    }
    return read;
  }

  /** Tries the old owner's optional power fences, now that nothing more is needed from its host. */
  static void cutOptionalPower(Draft draft, Operation operation) {
    SiteName from = operation.from();
    if (operation.kind() == Operation.Kind.FAILOVER
        && from != null
        && !from.equals(operation.to())) {
      SiteEvidence site = draft.at(from);
      site.site().optionalFences(true).stream()
          .filter(
              target ->
                  target.layer() == Layer.POWER
                      && !site.owesFence()
                      && site.of(target)
                          .attemptSince(Action.FENCE, site.exposure().proofFloor())
                          .isEmpty())
          .forEach(target -> draft.want(site, target, Action.FENCE));
    }
  }
}
