package io.fenceline.sim.promises;

import static java.util.Objects.requireNonNull;

import io.fenceline.model.command.SecondsText;
import io.fenceline.model.plan.SiteName;
import io.fenceline.model.plan.Target;
import io.fenceline.model.state.HistoryEntry;
import io.fenceline.model.state.PlanState;
import io.fenceline.sim.world.DeviceBehavior;
import io.fenceline.sim.world.PlanTemplate;
import io.fenceline.sim.world.SimInstance;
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
  private static final long RECENT_NANOS = Duration.ofSeconds(20).toNanos();

  /**
   * A switch is renewed for {@code after_seconds} and then runs out, so its cause can be this old.
   */
  private static final long RECENT_FOR_DEADMAN_NANOS = Duration.ofSeconds(45).toNanos();

  /** When something last happened at a site that could make it look down, or lose its switch. */
  private static final class Causes {
    long probe = GroundTruth.NEVER;
    long workloadOrNode = GroundTruth.NEVER;
    long deadman = GroundTruth.NEVER;
    long revokedAndUnfenced = GroundTruth.NEVER;
  }

  /** A site can be granted the plan again just as its switch runs out, too late to renew it. */
  private static final long TIME_TO_RENEW_NANOS = Duration.ofSeconds(1).toNanos();

  private final GroundTruth truth;
  private long storeLost = GroundTruth.NEVER;
  private final Map<SiteName, Causes> causes = new HashMap<>();

  /** When the plan last had each {@code after_seconds}. */
  private final Map<Duration, Long> selfFenceDelaysLastSeen = new HashMap<>();

  OutagePromises(GroundTruth truth) {
    this.truth = truth;
    truth.sites.forEach(siteTruth -> causes.put(siteTruth.site(), new Causes()));
  }

  /** Called a few times a second. */
  void sample(Predicate<SiteName> nodeIsHealthy, boolean networkIsHealthy) {
    long now = truth.now();
    for (GroundTruth.SiteTruth siteTruth : truth.sites) {
      SimInstance instance = siteTruth.instance;
      Causes of = requireNonNull(causes.get(siteTruth.site()));
      boolean nodeHealthy = nodeIsHealthy.test(siteTruth.site());
      if (!instance.acceptsWrites()
          || !networkIsHealthy
          || instance.behavior(Target.PROBE) != DeviceBehavior.WORKING) {
        of.probe = now;
      }
      if (!instance.acceptsWrites()
          || !nodeHealthy
          || instance.behavior(PlanTemplate.DATABASE) != DeviceBehavior.WORKING) {
        of.workloadOrNode = now;
      }
      if (!nodeHealthy || instance.behavior(PlanTemplate.DEADMAN) != DeviceBehavior.WORKING) {
        of.deadman = now;
      }
      if (isRevokedAndUnfenced(siteTruth)) {
        of.revokedAndUnfenced = now;
      }
    }
    PlanState state = truth.state;
    if (state != null && state.plan().fencing().selfFence().enabled()) {
      selfFenceDelaysLastSeen.put(state.plan().fencing().selfFence().after(), now);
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
    GroundTruth.SiteTruth siteTruth = truth.at(owner);
    Promise.NO_NEEDLESS_OUTAGE.require(
        truth.now() - Math.max(siteTruth.lastNotWriting, Math.min(of.probe, of.workloadOrNode))
                < RECENT_NANOS
            || truth.waives(siteTruth),
        () ->
            siteTruth.instance
                + " is failed over, though it serves and nothing has kept it from being read");
  }

  /**
   * A node is about to fence its own site.
   *
   * @param cutOff for how long its heartbeats have not come back; null if it is shutting down, or
   *     has not reached the store since it started
   */
  void selfFencing(SiteName site, @Nullable Duration cutOff) {
    GroundTruth.SiteTruth siteTruth = truth.at(site);
    if (!siteTruth.owns || !siteTruth.instance.acceptsWrites()) {
      return;
    }
    Duration after =
        selfFenceDelaysLastSeen.entrySet().stream()
            .filter(each -> truth.now() - each.getValue() < RECENT_FOR_DEADMAN_NANOS)
            .map(Map.Entry::getKey)
            .min(Comparator.naturalOrder())
            .orElse(Duration.ZERO);
    Duration least = after.minus(after.dividedBy(10));
    // A report that was sent during the outage can come back from the restored store. It makes the
    // node's view look recent, but does not count, as that store is behind the node's journal.
    boolean lapsedSinceLoss =
        storeLost != GroundTruth.NEVER
            && truth.now() - storeLost >= least.minusSeconds(1).toNanos()
            && truth.now() - storeLost <= after.plusSeconds(2).toNanos();
    Promise.NO_NEEDLESS_OUTAGE.require(
        cutOff == null
            || cutOff.compareTo(least) >= 0
            || lapsedSinceLoss
            || truth.waives(siteTruth),
        () ->
            "%s fences itself after %s without the store, and after_seconds is %s"
                .formatted(
                    siteTruth.instance,
                    SecondsText.format(requireNonNull(cutOff)),
                    SecondsText.format(after)));
  }

  /** Whether this plan explains why a host's dead-man switch was not renewed. */
  boolean explainsDeadmanFiring(SiteName site) {
    GroundTruth.SiteTruth siteTruth = truth.at(site);
    Causes of = requireNonNull(causes.get(site));
    return isRevokedAndUnfenced(siteTruth)
        || truth.now() - of.revokedAndUnfenced < TIME_TO_RENEW_NANOS
        || truth.now() - of.deadman < RECENT_FOR_DEADMAN_NANOS
        || siteTruth.instance.isAssumptionWaived();
  }

  private boolean isRevokedAndUnfenced(GroundTruth.SiteTruth siteTruth) {
    PlanState state = truth.state;
    return state == null
        || (!siteTruth.owns
            && siteTruth.inPlan
            && state.site(siteTruth.site()).exposure().mayBeActive());
  }

  void deadmanFiringWithoutCause(SiteName site) {
    GroundTruth.SiteTruth siteTruth = truth.at(site);
    Promise.NO_NEEDLESS_OUTAGE.require(
        !siteTruth.owns || !siteTruth.instance.acceptsWrites(),
        () ->
            "the dead-man switch powers off "
                + siteTruth.instance
                + ", though its node and the switch are well");
  }
}
