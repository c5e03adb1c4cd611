package io.fenceline.core.rules;

import static java.util.Objects.requireNonNull;

import io.fenceline.core.command.Finding;
import io.fenceline.core.command.Next;
import io.fenceline.core.draft.Draft;
import io.fenceline.core.draft.Ledger;
import io.fenceline.core.evidence.SiteEvidence;
import io.fenceline.core.judge.Troubles;
import io.fenceline.core.plan.Level;
import io.fenceline.core.plan.SiteName;
import io.fenceline.core.state.Action;
import io.fenceline.core.state.Consent;
import io.fenceline.core.state.Operation;
import io.fenceline.core.state.Tick;
import io.fenceline.driver.FenceState;
import io.fenceline.driver.Layer;

/**
 * The other sites, between a grant and the promotion. That can take long, and they can start
 * meanwhile.
 */
final class Rivals {
  private Rivals() {}

  /** Shut while another site has been found running since the grant, and is not fenced again. */
  static Gate hold(Draft draft, Operation operation) {
    Gate gate = Gate.OPEN;
    for (SiteEvidence site : draft.nonOwners()) {
      Tick drifted = site.exposure().driftSince();
      Consent.Attestation attestation = operation.consent().attestations().get(site.name());
      if (drifted != null
          && attestation != null
          && attestation.made().isAtLeast(drifted)
          && !site.workloadSeenActiveSince(attestation.made())) {
        new Ledger(draft).passAttested(site.name(), operation.origin());
        return Gate.TRYING;
      }
      boolean running =
          site.owesFence()
              ? (attestation == null && wasReleasedAfter(site, operation.stageBegan()))
                  || site.workloadSeenActiveSince(
                      operation.stageBegan().max(requireNonNull(site.exposure().debt()).since()))
              : site.exposure().driftSince() != null
                  || site.verdict().state() == FenceState.NOT_FENCED;
      if (running && !site.verdict().isFenced()) {
        gate =
            gate.and(
                Gate.blockedBy(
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
                            + Troubles.goingBack(draft, operation))));
      }
    }
    return gate;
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
      read &= proof == null || draft.refresh(site, proof.targets(), since);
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
