package io.fenceline.sim.promises;

import io.fenceline.core.plan.PlanName;
import io.fenceline.core.plan.Site;
import io.fenceline.core.plan.SiteName;
import io.fenceline.core.state.Phase;
import io.fenceline.core.state.PlanState;
import io.fenceline.core.state.SiteState;
import io.fenceline.sim.Coverage;
import io.fenceline.sim.time.Timeline;
import io.fenceline.sim.world.Blueprint;
import io.fenceline.sim.world.Health;
import io.fenceline.sim.world.Instance;
import io.fenceline.sim.world.Waiver;
import java.time.Duration;
import java.util.List;
import java.util.function.Predicate;
import org.jspecify.annotations.Nullable;

/**
 * What has really happened to one plan, beside the last state that the store held of it. Times are
 * nanoseconds.
 */
final class Truth {
  static final long NEVER = Long.MIN_VALUE / 2;
  private static final long TIME_TO_INSTALL_A_GATE = Duration.ofSeconds(45).toNanos();

  /** Longer than a call can be late, and than a reading can stay unrevised. */
  private static final long TO_FORGET_A_FAULT = Duration.ofSeconds(20).toNanos();

  /** One site, with the last moment at which each thing was so. */
  static final class Past {
    final Instance instance;
    long quiet = NEVER;
    long durablyFenced = NEVER;
    long leased = NEVER;
    long answeredFenced = NEVER;

    /** When its node last had no duty or no way to install its start gate. */
    long gateHindered;

    /** When the store last began to doubt it. A proof must be of a later moment. */
    long doubted;

    boolean inPlan;
    boolean owes;
    boolean owns;

    /** The attestations that operators have sent, and that no failover has taken up. */
    int offered;

    boolean attested;

    /** Whether an admin's word stands that it will never return. */
    boolean decommissioned;

    /** Since when the store and the world have agreed about it, while it is excused. */
    long repaired = NEVER;

    int excuses;

    /** Whether it is a second writer under a waiver, which is counted once. */
    boolean waivedWriter;

    Past(Instance instance) {
      this.instance = instance;
    }

    SiteName site() {
      return instance.site();
    }
  }

  final PlanName plan;
  final List<Past> sites;
  @Nullable PlanState state;
  long revoked;

  /** The last moment at which a fence was owed, or the plan was changing hands. */
  long unsettled = NEVER;

  long granted = NEVER;

  /** The last moment at which the plan asked for self-fencing. */
  long selfFencing = NEVER;

  private final Coverage coverage;
  private final Timeline timeline;

  Truth(PlanName plan, List<Instance> instances, Timeline timeline, Coverage coverage) {
    this.coverage = coverage;
    this.plan = plan;
    this.sites = instances.stream().map(Past::new).toList();
    this.timeline = timeline;
  }

  long now() {
    return timeline.nanos();
  }

  Past at(SiteName site) {
    return sites.stream().filter(past -> past.site().equals(site)).findFirst().orElseThrow();
  }

  /** For a check that would otherwise fail: whether the promises do not hold at a site. */
  boolean waives(Past past) {
    Waiver waiver = past.instance.waiver();
    return !past.inPlan || (waiver != null && waived(waiver));
  }

  /** Counts a check that a waiver skipped. Always true. */
  boolean waived(Waiver waiver) {
    coverage.reached(waiver);
    return true;
  }

  boolean anyoneOwes() {
    return sites.stream().anyMatch(past -> past.owes);
  }

  void adopt(PlanState next) {
    state = next;

    for (Past past : sites) {
      SiteState site = next.sites().get(past.site());
      if (site != null && !past.inPlan && next.ownership().owner() != null) {
        past.instance.joinedAnOwnedPlan();
      }
      past.inPlan = site != null;
      past.owes = site != null && site.exposure().debt() != null;
      past.owns = next.isOwner(past.site());
      past.decommissioned = site != null && site.decommission() != null;
    }
  }

  /** Runs after every step, so it allocates nothing. */
  void observe() {
    long now = now();
    boolean owned = state != null && state.ownership().owner() != null;
    boolean stopped = state != null && state.phase() == Phase.STOPPED;
    for (int i = 0; i < sites.size(); i++) {
      Past past = sites.get(i);
      if (past.instance.isDurablyFenced()) {
        past.durablyFenced = now;
      }
      if (past.owns && !stopped) {
        past.leased = now;
      }
      if (past.owes) {
        unsettled = now;
      }
      if (past.instance.isExcused()) {
        endExcuseOnceRepaired(past, now);
      }
      if (!past.instance.acceptsWrites()) {
        past.quiet = now;
        past.waivedWriter = false;
      } else if (owned && !past.owns && !past.waivedWriter) {
        secondWriter(past);
      }
    }
    if (state != null && state.plan().fencing().selfFence().enabled()) {
      selfFencing = now;
    }
  }

  /** Only a site that was attested down can have been writing at the grant, and it owes a fence. */
  private void secondWriter(Past past) {
    boolean resumed = past.quiet >= granted;
    if (past.owes && !resumed) {
      return;
    }
    past.waivedWriter =
        waives(past)
            || (past.owes
                && past.instance.mayBootAsPrimary()
                && waived(Waiver.BOOTED_WITHOUT_GATE));
    Promise.ONE_WRITER.require(
        past.waivedWriter,
        () ->
            past.instance
                + (past.owes
                    ? " starts writing again while another site holds the plan"
                    : " accepts writes while another site holds the plan, and owes no fence"));
  }

  private void endExcuseOnceRepaired(Past past, long now) {
    Instance instance = past.instance;
    boolean agrees =
        state != null
            && state.phase() == Phase.ACTIVE
            && state.operation() == null
            && past.excuses == instance.excuses()
            && (past.owns
                ? instance.acceptsWrites()
                : !instance.database().hasPrimaryShape() && !past.owes)
            && !instance.hasBrokenAssumption();
    past.excuses = instance.excuses();
    if (!agrees || past.repaired == NEVER) {
      past.repaired = agrees ? now : NEVER;
    } else if (now - past.repaired > TO_FORGET_A_FAULT) {
      instance.endExcuse();
      past.repaired = NEVER;
    }
  }

  /** A gate that the product has had time to install is counted on, whether or not it is there. */
  void sampleGates(Predicate<SiteName> nodeIsWell) {
    for (Past past : sites) {
      Site site = state == null ? null : state.plan().sites().get(past.site());
      boolean wanted =
          state != null
              && state.isEnforced()
              && state.phase() != Phase.PENDING
              && site != null
              && site.bootsSafely();
      if (!wanted
          || !nodeIsWell.test(past.site())
          || past.instance.health(Blueprint.DATABASE) != Health.WORKING) {
        past.gateHindered = now();
      }
      if (!wanted || now() - past.gateHindered > TIME_TO_INSTALL_A_GATE) {
        past.instance.setGateDue(wanted);
      }
    }
  }
}
