package io.fenceline.sim.promises;

import io.fenceline.core.plan.PlanName;
import io.fenceline.core.plan.SiteName;
import io.fenceline.core.state.Phase;
import io.fenceline.core.state.PlanState;
import io.fenceline.core.state.SiteState;
import io.fenceline.sim.time.Timeline;
import io.fenceline.sim.world.Instance;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * What has really happened to one plan, beside the last state that the store held of it. Times are
 * nanoseconds.
 */
final class Truth {
  static final long NEVER = Long.MIN_VALUE / 2;

  /** One site, with the last moment at which each thing was so. */
  static final class Past {
    final Instance instance;
    long quiet = NEVER;
    long durablyFenced = NEVER;
    long leased = NEVER;
    long answeredFenced = NEVER;

    /** When the store last began to doubt it. A proof must be of a later moment. */
    long doubted;

    boolean inPlan;
    boolean owes;
    boolean owns;

    /** The attestations that operators have sent, and that no failover has taken up. */
    int offered;

    boolean attested;

    Past(Instance instance) {
      this.instance = instance;
    }

    SiteName site() {
      return instance.site();
    }

    boolean isCovered() {
      return inPlan && instance.isWithinLimits();
    }
  }

  final PlanName plan;
  final List<Past> sites;
  @Nullable PlanState state;
  long revoked;

  /** The last moment at which a fence was owed, or the plan was changing hands. */
  long unsettled = NEVER;

  boolean everSelfFencing;
  private final Timeline timeline;

  Truth(PlanName plan, List<Instance> instances, Timeline timeline) {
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

  boolean anyoneOwes() {
    return sites.stream().anyMatch(past -> past.owes);
  }

  void adopt(PlanState next) {
    state = next;
    everSelfFencing |= next.plan().fencing().selfFence().enabled();
    for (Past past : sites) {
      SiteState site = next.sites().get(past.site());
      if (site != null && !past.inPlan && next.ownership().owner() != null) {
        past.instance.joinedAnOwnedPlan();
      }
      past.inPlan = site != null;
      past.owes = site != null && site.exposure().debt() != null;
      past.owns = next.isOwner(past.site());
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
      if (!past.instance.acceptsWrites()) {
        past.quiet = now;
      } else if (owned && !past.owns && !past.owes && past.isCovered()) {
        throw Promise.ONE_WRITER.broken(
            past.instance + " accepts writes while another site holds the plan, and owes no fence");
      }
    }
  }
}
