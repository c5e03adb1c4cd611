package io.fenceline.sim;

import io.fenceline.core.command.OperationId;
import io.fenceline.core.command.Seconds;
import io.fenceline.core.plan.SiteName;
import io.fenceline.core.plan.Target;
import io.fenceline.core.state.Action;
import io.fenceline.core.state.HistoryEntry;
import io.fenceline.core.state.Operation;
import io.fenceline.core.state.Phase;
import io.fenceline.core.state.PlanState;
import io.fenceline.core.state.Tick;
import io.fenceline.core.view.Lease;
import io.fenceline.driver.Layer;
import io.fenceline.engine.port.Devices;
import io.fenceline.engine.records.Keys;
import io.fenceline.sim.time.Timeline;
import io.fenceline.sim.world.Blueprint;
import io.fenceline.sim.world.Host;
import io.fenceline.sim.world.World;
import java.time.Duration;
import java.util.ArrayDeque;
import java.util.Deque;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.TreeSet;
import org.jspecify.annotations.Nullable;

/**
 * Compares what the store says and what the nodes do with ground truth. It shares no rule with the
 * core.
 */
final class Promises {
  private static final Duration BURST = Duration.ofSeconds(5);
  private static final int MOST_IN_BURST = 5;
  private static final int MOST_DECISIONS = 90;

  private final World world;
  private final Timeline timeline;

  /**
   * Sites that an operator has attested, or that a late call has touched, until they are next
   * fenced or promoted.
   */
  private final Set<SiteName> attested = new TreeSet<>();

  private final Set<SiteName> touchedLate = new TreeSet<>();

  /** When each site last could not accept a write, and last was durably fenced. */
  private final Map<SiteName, Duration> lastQuiet = new HashMap<>();

  private final Map<SiteName, Duration> lastDurable = new HashMap<>();
  private final Map<SiteName, Duration> lastActiveLease = new HashMap<>();
  private final Map<SiteName, Duration> owingSince = new HashMap<>();
  private final Map<String, Deque<Duration>> changes = new HashMap<>();
  private final Deque<Duration> decisions = new ArrayDeque<>();
  private final Set<OperationId> ended = new HashSet<>();
  private @Nullable PlanState state;
  private boolean everSelfFenced;
  private Duration revokedAt = Duration.ZERO;

  Promises(World world, Timeline timeline) {
    this.world = world;
    this.timeline = timeline;
  }

  void attested(SiteName site) {
    attested.add(site);
  }

  /** The store was lost, so what it said no longer binds it. */
  void forgetStore() {
    state = null;
  }

  void stored(PlanState next) {
    observe();
    PlanState before = state;
    state = next;
    everSelfFenced |= next.plan().fencing().selfFence().enabled();
    if (before == null) {
      return;
    }
    require(
        !next.generation().isBelow(before.generation()),
        "generations only rise",
        before.generation() + " became " + next.generation());
    if (before.generation().isBelow(next.generation())) {
      revokedAt = timeline.now();
    }
    before.sites().keySet().forEach(site -> debt(site, before, next));
    SiteName owner = next.ownership().owner();
    if (owner != null && !before.isOwner(owner) && before.phase() != Phase.PENDING) {
      granted(world.host(owner), next);
    }
  }

  private void debt(SiteName site, PlanState before, PlanState after) {
    if (!owes(before, site) && owes(after, site)) {
      owingSince.put(site, revokedAt);
    } else if (owes(before, site) && !owes(after, site) && !after.isOwner(site)) {
      require(
          since(lastDurable, site, owingSince.getOrDefault(site, Duration.ZERO)),
          "no waiver",
          site + "'s debt ended, and it has not been durably fenced");
    }
  }

  private void granted(Host owner, PlanState next) {
    Operation operation = next.operation();
    for (Host other : others(owner, next)) {
      require(
          since(lastQuiet, other.name(), revokedAt)
              || attested.contains(other.name())
              || (everSelfFenced && other.isSwitchLost()),
          "one writer",
          owner.name()
              + " was granted the plan, and "
              + other.name()
              + " has been accepting writes since before the revoke");
      if (operation != null
          && operation.kind() == Operation.Kind.PLANNED
          && other.name().equals(operation.from())
          && !operation.consent().acceptDataLoss()
          && !next.plan().site(other.name()).workloads().isEmpty()) {
        require(
            owner.database().holds(other.database().position()),
            "a planned failover loses nothing",
            owner.name() + " lacks writes of " + other.name());
      }
    }
    attested.clear();
  }

  void changing(Devices.Task task, boolean late) {
    observe();
    PlanState now = state;
    SiteName site = task.site();
    paced(task);
    if (late) {
      touchedLate.add(site);
    } else if (now != null) {
      require(
          !now.plan().observesOnly() || task.began().isBefore(now.tick()),
          "an observed plan changes nothing",
          task.action() + " reached " + site);
      if (task.target().isShield()) {
        require(
            task.action() == Action.FENCE
                || !now.isOwner(site)
                || !world.host(site).acceptsWrites()
                || now.phase() == Phase.PROMOTING
                || !anyoneOwes(now),
            "a shield stands while a fence is owed",
            site + "'s was lowered");
      } else if (task.began().equals(Tick.ZERO)) {
        require(
            everSelfFenced,
            "the owner is safe from the leader",
            site + " fenced itself, and its plan never asked for that");
      } else if (task.action() != Action.UNFENCE) {
        require(
            !now.isOwner(site),
            "the owner is safe from the leader",
            task.action() + " reached " + site + "/" + task.target().name());
      } else if (task.target().layer() == Layer.WORKLOAD) {
        promoting(world.host(site), now);
      }
    }
  }

  private void paced(Devices.Task task) {
    Deque<Duration> recent =
        changes.computeIfAbsent(
            task.target().device() + "@" + task.generation(), key -> new ArrayDeque<>());
    recent.add(timeline.now());
    recent.removeIf(moment -> timeline.now().minus(moment).compareTo(BURST) > 0);
    require(
        recent.size() <= MOST_IN_BURST,
        "no device is hammered",
        task.target().device()
            + " was changed "
            + recent.size()
            + " times in "
            + Seconds.of(BURST));
  }

  /** An operator may ask for as many changes as they like. */
  void commanded() {
    changes.clear();
    decisions.clear();
  }

  private void promoting(Host host, PlanState now) {
    SiteName owner = now.ownership().owner();
    require(
        owner == null || owner.equals(host.name()),
        "one writer",
        host.name() + " was promoted while " + owner + " holds the plan");
    boolean needsShield =
        owner != null
            && anyoneOwes(now)
            && now.plan().site(host.name()).shields().stream().anyMatch(Target::required);
    require(
        !needsShield
            || host.isShieldUp()
            || host.isShieldLost()
            || touchedLate.contains(host.name()),
        "a shield stands while a fence is owed",
        host.name() + " was promoted without one");
  }

  /** Called often, and before anything changes. */
  void observe() {
    Duration moment = timeline.now();
    PlanState now = state;
    for (Host host : world.hosts()) {
      if (!host.acceptsWrites()) {
        lastQuiet.put(host.name(), moment);
      }
      if (host.isDurablyFenced()) {
        lastDurable.put(host.name(), moment);
      }
    }
    SiteName owner = now == null ? null : now.ownership().owner();
    if (now == null || owner == null) {
      return;
    }
    if (now.phase() != Phase.STOPPED) {
      lastActiveLease.put(owner, moment);
    }
    for (Host other : others(world.host(owner), now)) {
      require(
          !other.acceptsWrites() || owes(now, other.name()),
          "one writer",
          other.name() + " accepts writes while " + owner + " holds the plan, and owes no fence");
    }
  }

  void answered(Lease lease, Duration askedAt) {
    observe();
    require(
        !lease.active() || since(lastActiveLease, lease.site(), askedAt),
        "no stale lease",
        lease.answeredBy() + " said that " + lease.site() + " is active");
  }

  void recorded(HistoryEntry entry) {
    boolean ends =
        entry.event() == HistoryEntry.Event.COMPLETED || entry.event() == HistoryEntry.Event.FAILED;
    require(
        !ends || entry.operation() == null || ended.add(entry.operation()),
        "an operation ends once",
        entry.operation() + " ended again");
  }

  void written(String key) {
    if (key.equals(Keys.plan(Blueprint.PLAN))) {
      decisions.add(timeline.now());
      decisions.removeIf(
          moment -> timeline.now().minus(moment).compareTo(BURST.multipliedBy(2)) > 0);
      require(
          decisions.size() <= MOST_DECISIONS,
          "no plan spins",
          decisions.size() + " decisions in " + Seconds.of(BURST.multipliedBy(2)));
    }
  }

  boolean hasEnded(OperationId operation) {
    return ended.contains(operation);
  }

  /** The other sites of the plan that the promises cover. */
  private List<Host> others(Host owner, PlanState now) {
    return world.hosts().stream()
        .filter(
            host ->
                !host.equals(owner)
                    && now.sites().containsKey(host.name())
                    && !host.isTampered()
                    && !touchedLate.contains(host.name()))
        .toList();
  }

  private static boolean since(Map<SiteName, Duration> moments, SiteName site, Duration from) {
    Duration last = moments.get(site);
    return last != null && last.compareTo(from) >= 0;
  }

  private static boolean owes(PlanState state, SiteName site) {
    return state.sites().containsKey(site) && state.site(site).exposure().debt() != null;
  }

  private static boolean anyoneOwes(PlanState state) {
    return state.sites().keySet().stream().anyMatch(site -> owes(state, site));
  }

  static void require(boolean holds, String promise, String detail) {
    if (!holds) {
      throw new BrokenPromiseException(promise, detail);
    }
  }
}
