package io.fenceline.kernel;

import io.fenceline.driver.Ability;
import io.fenceline.driver.FenceState;
import io.fenceline.driver.Place;
import io.fenceline.driver.Readiness;
import io.fenceline.model.plan.NodeName;
import io.fenceline.model.plan.Target;
import io.fenceline.model.state.Phase;
import io.fenceline.model.state.ReadinessSample;
import io.fenceline.model.state.TargetState;
import io.fenceline.model.state.Tick;
import java.time.Duration;
import java.util.Collections;
import java.util.List;

/**
 * Decides which readiness reading of a standby is trusted.
 *
 * <p>When the owner dies, replication breaks and every standby reports "not ready". If that
 * counted, no failover could ever start. So a reading becomes trusted only once the owner is known
 * to have been running at the time. A trusted "ready" is withdrawn if the standby has since run as
 * a primary, or has gone unread for too long.
 */
public final class ReadinessRule implements Rule {
  /**
   * A reading is trusted for two recheck intervals, but at least this long, so that restarting the
   * standby's node does not make the standby "not ready".
   */
  private static final Duration MIN_READINESS_LIFETIME = Duration.ofSeconds(30);

  @Override
  public void apply(Draft draft) {
    for (SiteEvidence site : draft.nonOwners()) {
      for (Target workload : site.site().workloads(Ability.READINESS)) {
        TargetState known = site.of(workload);
        ReadinessSample latest = known.latest();
        ReadinessSample trusted = known.trusted();
        boolean promoted = known.reads(FenceState.NOT_FENCED);
        if (trusted != null
            && trusted.readiness().ready()
            && (promoted || isStale(draft, site, workload, trusted))) {
          String why =
              promoted
                  ? "it has run as a primary since its readiness was last checked"
                  : "its readiness has not been checked for too long";
          ReadinessSample stale =
              new ReadinessSample(
                  new Readiness(false, null, why, trusted.readiness().quorum()),
                  draft.now(),
                  draft.now());
          draft.updateTarget(
              site.name(), workload.name(), state -> state.withLatest(null).withTrusted(stale));
        } else if (latest != null && !latest.equals(trusted) && awaitOwnerAnswer(draft, latest)) {
          draft.updateTarget(site.name(), workload.name(), state -> state.withTrusted(latest));
        }
      }
    }
  }

  private static boolean awaitOwnerAnswer(Draft draft, ReadinessSample sample) {
    SiteEvidence owner = draft.owner().orElse(null);
    if (owner == null || !draft.state().phase().isSettled()) {
      return draft.state().phase() == Phase.PENDING;
    }
    boolean overMaxLag =
        sample.readiness().lagBytes() != null
            && sample.readiness().lagBytes() > draft.plan().failover().maxLagBytes();
    Tick from = StandbyReadiness.ownerMustAnswerSince(sample, draft.plan());
    List<Target> livenessTargets = StandbyReadiness.livenessTargets(owner.site());
    if (overMaxLag
        || sample.readiness().qualifier() == Readiness.Qualifier.LOST_WRITES
        || livenessTargets.isEmpty()
        || StandbyReadiness.ownerAnsweredSince(owner, from)) {
      return true;
    }
    draft.awaitReadings(owner, livenessTargets, from);
    return false;
  }

  private static boolean isStale(
      PlanContext context, SiteEvidence site, Target workload, ReadinessSample trusted) {
    Duration lifetime =
        Collections.max(
            List.of(context.plan().fencing().recheck().multipliedBy(2), MIN_READINESS_LIFETIME));
    if (context.facts().lastOutage().compareTo(lifetime) > 0
        && context.predatesOutage(trusted.recorded())) {
      return true;
    }
    SiteEvidence owner = context.owner().orElse(null);
    NodeName reader =
        workload.runOn() == Place.SITE ? site.site().node() : context.facts().leader();
    if (owner == null || reader == null) {
      return false;
    }
    // Time during which the owner was silent too is left to LossLimit, which asks for consent.
    boolean ownerGone =
        owner.nodeIsSilent() && !StandbyReadiness.ownerAnsweredSince(owner, Tick.ZERO);
    Duration limit =
        lifetime.plus(ownerGone ? context.silence(owner.site().node()) : Duration.ZERO);
    Facts.NodeFacts seen = context.facts().nodes().get(reader);
    return (seen != null
            && seen.checksOverdueBy().compareTo(limit) > 0
            && context.timedOut(trusted.recorded(), limit))
        || context.isSilentFor(reader, limit);
  }
}
