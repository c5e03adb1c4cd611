package io.fenceline.core.rules;

import io.fenceline.core.draft.Draft;
import io.fenceline.core.evidence.Facts;
import io.fenceline.core.evidence.SiteEvidence;
import io.fenceline.core.evidence.Standing;
import io.fenceline.core.plan.NodeName;
import io.fenceline.core.plan.Target;
import io.fenceline.core.state.Phase;
import io.fenceline.core.state.Sample;
import io.fenceline.core.state.TargetState;
import io.fenceline.core.state.Tick;
import io.fenceline.driver.Ability;
import io.fenceline.driver.FenceState;
import io.fenceline.driver.Place;
import io.fenceline.driver.Readiness;
import java.time.Duration;
import java.util.Collections;
import java.util.List;

/**
 * Trusts a standby's readiness only if it was read while the owner answered, and only while it is
 * recent.
 */
final class ReadinessRule implements Rule {
  /** Keeps a short recheck interval from spoiling readiness over a node's restart. */
  private static final Duration LEAST_SHELF_LIFE = Duration.ofSeconds(30);

  @Override
  public void apply(Draft draft) {
    for (SiteEvidence site : draft.nonOwners()) {
      for (Target workload : site.site().workloads(Ability.READINESS)) {
        TargetState known = site.of(workload);
        Sample latest = known.latest();
        Sample trusted = known.trusted();
        boolean promoted = known.reads(FenceState.NOT_FENCED);
        if (trusted != null
            && trusted.readiness().ready()
            && (promoted || isStale(draft, site, workload, trusted))) {
          String why =
              promoted
                  ? "it has run as a primary since its readiness was read"
                  : "its readiness went unread for too long";
          Sample stale =
              new Sample(
                  new Readiness(false, null, why, trusted.readiness().quorum()),
                  draft.now(),
                  draft.now());
          draft.updateTarget(
              site.name(), workload.name(), state -> state.withLatest(null).withTrusted(stale));
        } else if (latest != null && !latest.equals(trusted) && isVouchedFor(draft, latest)) {
          draft.updateTarget(site.name(), workload.name(), state -> state.withTrusted(latest));
        }
      }
    }
  }

  private static boolean isVouchedFor(Draft draft, Sample sample) {
    SiteEvidence owner = draft.owner().orElse(null);
    if (owner == null || !draft.state().phase().isSettled()) {
      return draft.state().phase() == Phase.PENDING;
    }
    boolean measuredBadNews =
        sample.readiness().lagBytes() != null
            && sample.readiness().lagBytes() > draft.plan().failover().maxLagBytes();
    Tick from = Standing.vouchedFrom(sample, draft.plan());
    List<Target> witnesses = Standing.witnesses(owner.site());
    if (measuredBadNews || witnesses.isEmpty() || Standing.answeredSince(owner, from)) {
      return true;
    }
    draft.refresh(owner, witnesses, from);
    return false;
  }

  private static boolean isStale(Draft draft, SiteEvidence site, Target workload, Sample trusted) {
    Duration shelfLife =
        Collections.max(
            List.of(draft.plan().fencing().recheck().multipliedBy(2), LEAST_SHELF_LIFE));
    if (draft.facts().lastOutage().compareTo(shelfLife) > 0
        && draft.predatesOutage(trusted.recorded())) {
      return true;
    }
    SiteEvidence owner = draft.owner().orElse(null);
    NodeName reader = workload.runOn() == Place.SITE ? site.site().node() : draft.facts().leader();
    if (owner == null || reader == null) {
      return false;
    }
    // Time during which the owner was silent too is left to LossLimit, which asks for consent.
    boolean ownerGone = owner.nodeIsSilent() && !Standing.answeredSince(owner, Tick.ZERO);
    Duration limit = shelfLife.plus(ownerGone ? draft.silence(owner.site().node()) : Duration.ZERO);
    Facts.NodeFacts seen = draft.facts().nodes().get(reader);
    return (seen != null
            && seen.checksLate().compareTo(limit) > 0
            && draft.hasRun(trusted.recorded(), limit))
        || draft.isSilentFor(reader, limit);
  }
}
