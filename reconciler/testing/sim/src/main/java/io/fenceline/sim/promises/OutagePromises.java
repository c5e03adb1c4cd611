package io.fenceline.sim.promises;

import static java.util.Objects.requireNonNull;

import io.fenceline.core.command.Seconds;
import io.fenceline.core.plan.SiteName;
import io.fenceline.core.plan.Target;
import io.fenceline.core.state.HistoryEntry;
import io.fenceline.core.state.PlanState;
import io.fenceline.sim.world.Blueprint;
import io.fenceline.sim.world.Health;
import io.fenceline.sim.world.Instance;
import java.time.Duration;
import java.util.Comparator;
import java.util.HashMap;
import java.util.Map;
import java.util.function.Predicate;
import org.jspecify.annotations.Nullable;

/**
 * Checks that an owner is failed over, powered off or self-fenced only when the simulated world
 * gave a cause. What an operator or a committed move asked for is judged elsewhere.
 */
final class OutagePromises {
  /**
   * A conclusion can rest on readings this old: a call's time-outs, and a commit that lands late.
   */
  private static final long RECENT = Duration.ofSeconds(20).toNanos();

  /**
   * A switch is renewed for {@code after_seconds} and then runs out, so its cause can be this old.
   */
  private static final long RECENT_FOR_A_SWITCH = Duration.ofSeconds(45).toNanos();

  /** When something last happened at a site that could make it look down, or lose its switch. */
  private static final class Causes {
    long probe = Truth.NEVER;
    long workloadOrNode = Truth.NEVER;
    long deadman = Truth.NEVER;
    long deposed = Truth.NEVER;
  }

  /** A site can be granted the plan again just as its switch runs out, too late to renew it. */
  private static final long TIME_TO_RENEW = Duration.ofSeconds(1).toNanos();

  private final Truth truth;
  private long storeLost = Truth.NEVER;
  private final Map<SiteName, Causes> causes = new HashMap<>();

  /** When the plan last had each {@code after_seconds}. */
  private final Map<Duration, Long> afters = new HashMap<>();

  OutagePromises(Truth truth) {
    this.truth = truth;
    truth.sites.forEach(past -> causes.put(past.site(), new Causes()));
  }

  /** Called a few times a second. */
  void sample(Predicate<SiteName> nodeIsWell, boolean networkIsWhole) {
    long now = truth.now();
    for (Truth.Past past : truth.sites) {
      Instance instance = past.instance;
      Causes of = requireNonNull(causes.get(past.site()));
      boolean nodeWell = nodeIsWell.test(past.site());
      if (!instance.acceptsWrites()
          || !networkIsWhole
          || instance.health(Target.PROBE) != Health.WORKING) {
        of.probe = now;
      }
      if (!instance.acceptsWrites()
          || !nodeWell
          || instance.health(Blueprint.DATABASE) != Health.WORKING) {
        of.workloadOrNode = now;
      }
      if (!nodeWell || instance.health(Blueprint.SWITCH) != Health.WORKING) {
        of.deadman = now;
      }
      if (isDeposed(past)) {
        of.deposed = now;
      }
    }
    PlanState state = truth.state;
    if (state != null && state.plan().fencing().selfFence().enabled()) {
      afters.put(state.plan().fencing().selfFence().after(), now);
    }
  }

  void storeLost() {
    storeLost = truth.now();
  }

  /** Called before the state that the same transaction wrote. */
  void recorded(HistoryEntry entry) {
    PlanState state = truth.state;
    SiteName owner = state == null ? null : state.ownership().owner();
    if (owner == null
        || entry.event() != HistoryEntry.Event.STARTED
        || !entry.message().startsWith("automatic failover")) {
      return;
    }
    Causes of = requireNonNull(causes.get(owner));
    Truth.Past past = truth.at(owner);
    Promise.NO_NEEDLESS_OUTAGE.require(
        truth.now() - Math.max(past.quiet, Math.min(of.probe, of.workloadOrNode)) < RECENT
            || truth.waives(past),
        () ->
            past.instance
                + " is failed over, though it serves and nothing has kept it from being read");
  }

  /**
   * A node is about to fence its own site.
   *
   * @param cutOff for how long its heartbeats have not come back; null if it is shutting down, or
   *     has not reached the store since it started
   */
  void selfFencing(SiteName site, @Nullable Duration cutOff) {
    Truth.Past past = truth.at(site);
    if (!past.owns || !past.instance.acceptsWrites()) {
      return;
    }
    Duration after =
        afters.entrySet().stream()
            .filter(each -> truth.now() - each.getValue() < RECENT_FOR_A_SWITCH)
            .map(Map.Entry::getKey)
            .min(Comparator.naturalOrder())
            .orElse(Duration.ZERO);
    Duration least = after.minus(after.dividedBy(10));
    // A report that was sent during the outage can come back from the restored store. It makes the
    // node's view look recent, but does not count, as that store is behind the node's journal.
    boolean lapsedSinceLoss =
        storeLost != Truth.NEVER
            && truth.now() - storeLost >= least.minusSeconds(1).toNanos()
            && truth.now() - storeLost <= after.plusSeconds(2).toNanos();
    Promise.NO_NEEDLESS_OUTAGE.require(
        cutOff == null || cutOff.compareTo(least) >= 0 || lapsedSinceLoss || truth.waives(past),
        () ->
            "%s fences itself after %s without the store, and after_seconds is %s"
                .formatted(past.instance, Seconds.of(requireNonNull(cutOff)), Seconds.of(after)));
  }

  /** Whether this plan explains why a host's dead-man switch was not renewed. */
  boolean explainsSwitch(SiteName site) {
    Truth.Past past = truth.at(site);
    Causes of = requireNonNull(causes.get(site));
    return isDeposed(past)
        || truth.now() - of.deposed < TIME_TO_RENEW
        || truth.now() - of.deadman < RECENT_FOR_A_SWITCH
        || past.instance.isExcused();
  }

  private boolean isDeposed(Truth.Past past) {
    PlanState state = truth.state;
    return state == null
        || (!past.owns && past.inPlan && state.site(past.site()).exposure().mayBeActive());
  }

  void switchFiringWithoutCause(SiteName site) {
    Truth.Past past = truth.at(site);
    Promise.NO_NEEDLESS_OUTAGE.require(
        !past.owns || !past.instance.acceptsWrites(),
        () ->
            "the dead-man switch powers off "
                + past.instance
                + ", though its node and the switch are well");
  }
}
