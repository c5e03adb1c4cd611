package io.fenceline.sim.promises;

import io.fenceline.model.plan.PlanName;
import io.fenceline.model.plan.Site;
import io.fenceline.model.plan.SiteName;
import io.fenceline.model.state.Phase;
import io.fenceline.model.state.PlanState;
import io.fenceline.model.state.SiteState;
import io.fenceline.sim.Coverage;
import io.fenceline.sim.time.Timeline;
import io.fenceline.sim.world.DeviceBehavior;
import io.fenceline.sim.world.PlanTemplate;
import io.fenceline.sim.world.SimInstance;
import io.fenceline.sim.world.Waiver;
import java.time.Duration;
import java.util.List;
import java.util.function.Predicate;
import org.jspecify.annotations.Nullable;

/**
 * What has really happened to one plan, beside the last state that the store held of it. Times are
 * nanoseconds.
 */
final class GroundTruth {
  static final long NEVER = Long.MIN_VALUE / 2;
  private static final long GATE_INSTALL_NANOS = Duration.ofSeconds(45).toNanos();

  /** Longer than a call can be late, and than a reading can stay unrevised. */
  private static final long FAULT_AFTEREFFECT_NANOS = Duration.ofSeconds(20).toNanos();

  /** What is true of one site, and when each thing was last true. */
  static final class SiteTruth {
    final SimInstance instance;
    long lastNotWriting = NEVER;
    long lastDurablyFenced = NEVER;
    long lastLeased = NEVER;
    long lastAnsweredFenced = NEVER;

    /** When its node last had no duty or no way to install its start gate. */
    long lastUnableToInstallGate;

    /** When the store last began to doubt it. A proof must be of a later moment. */
    long doubtedSince;

    boolean inPlan;
    boolean owes;
    boolean owns;

    /** The attestations that operators have sent, and that no failover has taken up. */
    int unusedAttestations;

    boolean attested;

    /** Whether an admin's word stands that it will never return. */
    boolean decommissioned;

    /** While its checks are waived: since when the store and the world have agreed about it. */
    long repairedSince = NEVER;

    int brokenAssumptions;

    /** Whether it is a second writer under a waiver, which is counted once. */
    boolean waivedWriter;

    SiteTruth(SimInstance instance) {
      this.instance = instance;
    }

    SiteName site() {
      return instance.site();
    }
  }

  final PlanName plan;
  final List<SiteTruth> sites;
  @Nullable PlanState state;
  long revokedAt;

  /** The last moment at which a fence was owed, or the plan was changing hands. */
  long lastUnsettled = NEVER;

  long grantedAt = NEVER;

  /** The last moment at which the plan asked for self-fencing. */
  long lastSelfFenceEnabled = NEVER;

  private final Coverage coverage;
  private final Timeline timeline;

  GroundTruth(PlanName plan, List<SimInstance> instances, Timeline timeline, Coverage coverage) {
    this.coverage = coverage;
    this.plan = plan;
    this.sites = instances.stream().map(SiteTruth::new).toList();
    this.timeline = timeline;
  }

  long now() {
    return timeline.nanos();
  }

  SiteTruth at(SiteName site) {
    return sites.stream()
        .filter(siteTruth -> siteTruth.site().equals(site))
        .findFirst()
        .orElseThrow();
  }

  /** For a check that would otherwise fail: whether the promises do not hold at a site. */
  boolean waives(SiteTruth siteTruth) {
    Waiver waiver = siteTruth.instance.waiver();
    return !siteTruth.inPlan || (waiver != null && waived(waiver));
  }

  /** Counts a check that a waiver skipped. Always true. */
  boolean waived(Waiver waiver) {
    coverage.reached(waiver);
    return true;
  }

  boolean anyoneOwes() {
    return sites.stream().anyMatch(siteTruth -> siteTruth.owes);
  }

  void setStoredState(PlanState next) {
    state = next;

    for (SiteTruth siteTruth : sites) {
      SiteState site = next.sites().get(siteTruth.site());
      if (site != null && !siteTruth.inPlan && next.ownership().owner() != null) {
        siteTruth.instance.joinedAnOwnedPlan();
      }
      siteTruth.inPlan = site != null;
      siteTruth.owes = site != null && site.exposure().debt() != null;
      siteTruth.owns = next.isOwner(siteTruth.site());
      siteTruth.decommissioned = site != null && site.decommission() != null;
    }
  }

  /** Runs after every step, so it allocates nothing. */
  void observe() {
    long now = now();
    boolean owned = state != null && state.ownership().owner() != null;
    boolean stopped = state != null && state.phase() == Phase.STOPPED;
    for (int i = 0; i < sites.size(); i++) {
      SiteTruth siteTruth = sites.get(i);
      if (siteTruth.instance.isDurablyFenced()) {
        siteTruth.lastDurablyFenced = now;
      }
      if (siteTruth.owns && !stopped) {
        siteTruth.lastLeased = now;
      }
      if (siteTruth.owes) {
        lastUnsettled = now;
      }
      if (siteTruth.instance.isAssumptionWaived()) {
        endWaiverOnceRepaired(siteTruth, now);
      }
      if (!siteTruth.instance.acceptsWrites()) {
        siteTruth.lastNotWriting = now;
        siteTruth.waivedWriter = false;
      } else if (owned && !siteTruth.owns && !siteTruth.waivedWriter) {
        checkSecondWriter(siteTruth);
      }
    }
    if (state != null && state.plan().fencing().selfFence().enabled()) {
      lastSelfFenceEnabled = now;
    }
  }

  /** Only a site that was attested down can have been writing at the grant, and it owes a fence. */
  private void checkSecondWriter(SiteTruth siteTruth) {
    boolean resumed = siteTruth.lastNotWriting >= grantedAt;
    if (siteTruth.owes && !resumed) {
      return;
    }
    siteTruth.waivedWriter =
        waives(siteTruth)
            || (siteTruth.owes
                && siteTruth.instance.mayBootAsPrimary()
                && waived(Waiver.BOOTED_WITHOUT_GATE));
    Promise.ONE_WRITER.require(
        siteTruth.waivedWriter,
        () ->
            siteTruth.instance
                + (siteTruth.owes
                    ? " starts writing again while another site holds the plan"
                    : " accepts writes while another site holds the plan, and owes no fence"));
  }

  private void endWaiverOnceRepaired(SiteTruth siteTruth, long now) {
    SimInstance instance = siteTruth.instance;
    boolean agrees =
        state != null
            && state.phase() == Phase.ACTIVE
            && state.operation() == null
            && siteTruth.brokenAssumptions == instance.brokenAssumptions()
            && (siteTruth.owns
                ? instance.acceptsWrites()
                : !instance.database().isConfiguredAsPrimary() && !siteTruth.owes)
            && !instance.hasBrokenAssumption();
    siteTruth.brokenAssumptions = instance.brokenAssumptions();
    if (!agrees || siteTruth.repairedSince == NEVER) {
      siteTruth.repairedSince = agrees ? now : NEVER;
    } else if (now - siteTruth.repairedSince > FAULT_AFTEREFFECT_NANOS) {
      instance.endAssumptionWaiver();
      siteTruth.repairedSince = NEVER;
    }
  }

  /**
   * Once the node has had time to install a start gate, the checks rely on it, whether or not it is
   * really there.
   */
  void sampleGates(Predicate<SiteName> nodeIsHealthy) {
    for (SiteTruth siteTruth : sites) {
      Site site = state == null ? null : state.plan().sites().get(siteTruth.site());
      boolean wanted =
          state != null
              && state.isEnforced()
              && state.phase() != Phase.PENDING
              && site != null
              && site.staysStoppedAfterReboot();
      if (!wanted
          || !nodeIsHealthy.test(siteTruth.site())
          || siteTruth.instance.behavior(PlanTemplate.DATABASE) != DeviceBehavior.WORKING) {
        siteTruth.lastUnableToInstallGate = now();
      }
      if (!wanted || now() - siteTruth.lastUnableToInstallGate > GATE_INSTALL_NANOS) {
        siteTruth.instance.setGateDue(wanted);
      }
    }
  }
}
