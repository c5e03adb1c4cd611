package io.fenceline.core.status;

import io.fenceline.driver.FenceState;
import io.fenceline.driver.Place;
import io.fenceline.kernel.Facts;
import io.fenceline.kernel.PlanContext;
import io.fenceline.kernel.SiteEvidence;
import io.fenceline.model.plan.NodeName;
import io.fenceline.model.plan.Target;
import java.time.Duration;
import java.util.List;
import java.util.Optional;

/**
 * Whether a site can be reached, going by its node's heartbeats and by the targets that the leader
 * reads from outside. It tells a lost site from a stopped node. No decision depends on it.
 */
public enum SiteContact {
  /** Its node sends heartbeats, or it needs no node and one of its targets answers. */
  REPORTING,
  /** Its node is silent, but its workload has answered since. */
  WORKLOAD_ANSWERS,
  /** Its node is silent, and the leader may not have read its targets again yet. */
  CHECKING,
  /** Its node is silent, and no reading tells whether its workload runs. */
  SILENT,
  /** Its node is silent, and it is powered off or does not answer from outside either. */
  LOST;

  /** For the leader to notice a silence, and for its reading to reach this node. */
  private static final Duration READ_DELAY = Duration.ofSeconds(2);

  static SiteContact of(PlanContext context, SiteEvidence site) {
    if (context.plan().needsNode(site.site()) && !site.nodeIsSilent()) {
      return REPORTING;
    }
    // A probe is read only for the owner, so at any other site its reading may be very old.
    boolean probed = site.mayBeActive() && !site.owesFence();
    List<Target> outside =
        site.site().readableTargets().stream()
            .filter(target -> target.runOn() == Place.LEADER && site.of(target).evidence() != null)
            .filter(target -> probed || target.role() != Target.Role.PROBE)
            .toList();
    if (!site.nodeIsSilent()) {
      return outside.size() > 1 && noneAnswers(site, outside) ? LOST : REPORTING;
    }
    List<Target> witnesses =
        outside.stream()
            .filter(
                target ->
                    target.role() == Target.Role.PROBE || site.site().workloads().contains(target))
            .filter(target -> !site.of(target).reading().isMisconfigured())
            .toList();
    List<Target> deciding = witnesses.isEmpty() ? outside : witnesses;
    if (site.readsOff() || (!deciding.isEmpty() && noneAnswers(site, deciding))) {
      return LOST;
    } else if (deciding.stream().anyMatch(target -> mayPredateSilence(context, site, target))) {
      return CHECKING;
    }
    boolean serves =
        context.state().isOwner(site.name())
            && witnesses.stream().anyMatch(target -> site.of(target).reads(FenceState.NOT_FENCED));
    return serves ? WORKLOAD_ANSWERS : SILENT;
  }

  /** A fence device of a silent owner that last read as working, but may have died with it. */
  static Optional<Target> unconfirmedFence(PlanContext context, SiteEvidence owner) {
    if (!owner.nodeIsSilent() || of(context, owner) == WORKLOAD_ANSWERS) {
      return Optional.empty();
    }
    return owner.site().requiredFences().stream()
        .filter(fence -> owner.of(fence).reads(FenceState.NOT_FENCED))
        .filter(fence -> mayPredateSilence(context, owner, fence))
        .findFirst();
  }

  private static boolean noneAnswers(SiteEvidence site, List<Target> targets) {
    return targets.stream().noneMatch(target -> site.of(target).reading().answered());
  }

  /**
   * The leader reads a site again when its node falls silent; see {@link
   * RoutineCheck#isRepeatedOnSilence}. An unchanged reading is not stored, so it counts as
   * confirmed only once that read must have ended, and not while there is no leader to make it.
   */
  private static boolean mayPredateSilence(PlanContext context, SiteEvidence site, Target target) {
    Duration readAfter =
        context.plan().failover().automatic()
            ? context.plan().failover().detect()
            : Facts.SILENT_AFTER;
    Duration confirmedAfter = readAfter.plus(target.timeout()).plus(READ_DELAY);
    NodeName leader = context.facts().leader();
    return leader == null
        || !context.isLive(leader)
        || context.silence(site.site().node()).compareTo(confirmedAfter) < 0;
  }
}
