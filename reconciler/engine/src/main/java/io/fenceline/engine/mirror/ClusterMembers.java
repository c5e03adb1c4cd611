package io.fenceline.engine.mirror;

import io.fenceline.engine.port.Store;
import io.fenceline.engine.port.Transaction;
import io.fenceline.engine.store.Heartbeat;
import io.fenceline.engine.store.LeaderRecord;
import io.fenceline.engine.store.RecordCodec;
import io.fenceline.engine.store.StoreKeys;
import io.fenceline.engine.store.StoreRecord;
import io.fenceline.engine.store.Stored;
import io.fenceline.engine.support.NodeIdentity;
import io.fenceline.kernel.Facts;
import io.fenceline.kernel.NodeDrivers;
import io.fenceline.model.plan.NodeName;
import io.fenceline.model.plan.PlanName;
import io.fenceline.model.state.HighWaterMark;
import io.soabase.recordbuilder.core.RecordBuilder;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.Set;
import java.util.TreeMap;
import org.jspecify.annotations.Nullable;

/**
 * The nodes' last heartbeats, the leader and the store's identity, as the mirror has them. It is
 * immutable.
 *
 * @param store null until the first election
 * @param termGuard a guard that holds for as long as the present leadership lasts
 */
@RecordBuilder
public record ClusterMembers(
    @Nullable Stored<StoreRecord> store,
    Map<NodeName, SeenHeartbeat> heartbeats,
    @Nullable Stored<LeaderRecord> leadership,
    Transaction.Guard termGuard,
    StoreConnectivity connectivity)
    implements ClusterMembersBuilder.With {

  /** At the default interval, this many heartbeats take {@link Facts#SILENT_AFTER}. */
  private static final int MISSED_HEARTBEATS_UNTIL_SILENT = 6;

  /**
   * How late a node's checks are changes with every heartbeat. Every plan is decided again only
   * when it crosses a multiple of this.
   */
  private static final long LATENESS_STEP_SECONDS = 5;

  /** A node that restarts must still fit the plans, but one that is gone must not limit them. */
  private static final Duration HEAP_COUNTS_FOR = Duration.ofHours(1);

  /**
   * A node's last heartbeat, and when this node first saw it.
   *
   * @param connectedTime that moment on the clock of {@link StoreConnectivity#connectedTimeAt}
   */
  public record SeenHeartbeat(Stored<Heartbeat> stored, Duration seenAt, Duration connectedTime) {
    public Heartbeat value() {
      return stored.value();
    }
  }

  static ClusterMembers startingAt(Duration now, Duration heartbeatInterval) {
    return new ClusterMembers(
        null,
        Map.of(),
        null,
        Stored.unchanged(StoreKeys.LEADER, null),
        StoreConnectivity.startingAt(now, heartbeatInterval));
  }

  /** Empty until the first election. */
  public String storeId() {
    return store == null ? "" : store.value().id();
  }

  /** The format of the store's records. A store that no node has led yet will get this build's. */
  public int storeFormat() {
    return store == null ? RecordCodec.FORMAT : store.value().format();
  }

  public @Nullable LeaderRecord leader() {
    return leadership == null ? null : leadership.value();
  }

  public Map<NodeName, Facts.NodeFacts> nodes(Duration now) {
    Map<NodeName, Facts.NodeFacts> nodes = new TreeMap<>();
    heartbeats.forEach((name, seen) -> nodes.put(name, factsOf(seen, now)));
    return nodes;
  }

  /** Empty for a node that has no heartbeat in the store. */
  public Optional<Facts.NodeFacts> node(NodeName name, Duration now) {
    return Optional.ofNullable(heartbeats.get(name)).map(seen -> factsOf(seen, now));
  }

  private Facts.NodeFacts factsOf(SeenHeartbeat seen, Duration now) {
    Heartbeat heartbeat = seen.value();
    Duration silence = connectivity.connectedTimeAt(now).minus(seen.connectedTime());
    // The longer of the two nodes' intervals counts, because this node's clock advances only with
    // its own heartbeats. Duration.multipliedBy is too slow to call this often.
    long intervalNanos =
        Math.max(heartbeat.interval().toNanos(), connectivity.interval().toNanos());
    Duration silentAfter = Duration.ofNanos(intervalNanos * MISSED_HEARTBEATS_UNTIL_SILENT);
    boolean mayLead = heartbeat.mayLead() && silence.compareTo(silentAfter) < 0;
    Set<String> drivers = heartbeat.drivers();
    Integer heapMib = silence.compareTo(HEAP_COUNTS_FOR) < 0 ? heartbeat.heapMib() : null;
    return new Facts.NodeFacts(
        heartbeat.incarnation(),
        silence,
        silentAfter,
        now.minus(seen.seenAt()),
        heartbeat.checksLate(),
        drivers == null ? null : new NodeDrivers(mayLead, drivers, heapMib),
        heartbeat.machine(),
        Objects.requireNonNullElse(heartbeat.gateProblems(), Map.of()),
        heartbeat.journalProblem(),
        Objects.requireNonNullElse(heartbeat.relaxed(), Set.of()));
  }

  /** Whether a given process of a node is still sending heartbeats. */
  public boolean isRunning(NodeName node, String incarnation, Duration now) {
    return node(node, now)
        .filter(seen -> seen.isLive() && seen.incarnation().equals(incarnation))
        .isPresent();
  }

  /**
   * How far the nodes' journals have seen a plan get, from those that say the store is behind them.
   */
  public List<HighWaterMark> remembered(PlanName plan) {
    List<HighWaterMark> marks = new ArrayList<>();
    for (SeenHeartbeat seen : heartbeats.values()) {
      Optional.ofNullable(seen.value().remembered().get(plan)).ifPresent(marks::add);
    }
    return marks;
  }

  public Optional<String> haltReason(PlanName plan) {
    return Optional.ofNullable(leader())
        .map(leader -> heartbeats.get(leader.node()))
        .map(seen -> seen.value().halted().get(plan));
  }

  /**
   * What decisions depend on about the nodes. Every plan is decided again when this value changes.
   */
  List<Object> decisionInputs(Duration now) {
    List<Object> inputs =
        new ArrayList<>(List.of(connectivity.isCurrent(now), connectivity.steadySince()));
    heartbeats.forEach(
        (name, seen) -> {
          Facts.NodeFacts node = factsOf(seen, now);
          long lateness = node.checksOverdueBy().toSeconds() / LATENESS_STEP_SECONDS;
          inputs.add(
              List.of(
                  name,
                  node.incarnation(),
                  node.isLive(),
                  lateness,
                  seen.value().remembered(),
                  node.relaxedLocally()));
        });
    return inputs;
  }

  ClusterMembers afterLeaderChange(Store.Change change) {
    String value = change.value();
    return withLeadership(Mirror.decode(change, LeaderRecord.class))
        .withTermGuard(
            value == null
                ? Stored.unchanged(StoreKeys.LEADER, null)
                : new Transaction.ValueIs(StoreKeys.LEADER, value));
  }

  ClusterMembers afterHeartbeat(Store.Change change, NodeIdentity self, Duration now) {
    NodeName node = new NodeName(StoreKeys.lastSegment(change.key()));
    Stored<Heartbeat> heartbeat = Mirror.decode(change, Heartbeat.class);
    Map<NodeName, SeenHeartbeat> all = new TreeMap<>(heartbeats);
    StoreConnectivity next = connectivity;
    if (heartbeat == null) {
      all.remove(node);
    } else {
      String incarnation = heartbeat.value().incarnation();
      LeaderRecord leader = leader();
      if (incarnation.equals(self.incarnation())) {
        next = connectivity.afterOwnHeartbeat(heartbeat.value().sent(), now);
      } else if (connectivity.steadyFor(now).compareTo(Duration.ZERO) > 0
          && leader != null
          && leader.incarnation().equals(incarnation)) {
        next = connectivity.withoutLastOutage();
      }
      all.put(node, new SeenHeartbeat(heartbeat, now, next.connectedTimeAt(now)));
    }
    return new ClusterMembers(store, Collections.unmodifiableMap(all), leadership, termGuard, next);
  }
}
