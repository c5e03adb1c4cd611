package io.fenceline.engine.mirror;

import static java.util.Objects.requireNonNull;

import io.fenceline.core.kernel.Facts;
import io.fenceline.core.kernel.NodeDrivers;
import io.fenceline.engine.port.Store;
import io.fenceline.engine.port.Transaction;
import io.fenceline.engine.store.Heartbeat;
import io.fenceline.engine.store.LeaderRecord;
import io.fenceline.engine.store.RecordCodec;
import io.fenceline.engine.store.StoreKeys;
import io.fenceline.engine.store.StoreRecord;
import io.fenceline.engine.store.Stored;
import io.fenceline.engine.support.NodeIdentity;
import io.fenceline.model.plan.NodeName;
import io.fenceline.model.plan.PlanName;
import io.fenceline.model.state.HighWaterMark;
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
public record ClusterMembers(
    @Nullable Stored<StoreRecord> store,
    Map<NodeName, SeenHeartbeat> heartbeats,
    @Nullable Stored<LeaderRecord> leadership,
    Transaction.Guard termGuard,
    StoreConnectivity connectivity) {

  /** At the default interval, this many heartbeats take {@link Facts#SILENT_AFTER}. */
  private static final int MISSED_HEARTBEATS_UNTIL_SILENT = 6;

  /**
   * How late a node's checks are changes with every heartbeat. Every plan is decided again only
   * when it crosses a multiple of this.
   */
  private static final long LATENESS_STEP_SECONDS = 5;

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

  static ClusterMembers startingAt(Duration now, Duration reportEvery) {
    return new ClusterMembers(
        null,
        Map.of(),
        null,
        Stored.unchanged(StoreKeys.LEADER, null),
        StoreConnectivity.startingAt(now, reportEvery));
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
    Duration heard = connectivity.connectedTimeAt(now);
    heartbeats.forEach(
        (name, seen) -> {
          Heartbeat heartbeat = seen.value();
          Duration silence = heard.minus(seen.connectedTime());
          // The slower of the two decides, since this node's clock runs in steps of its own.
          Duration silentAfter =
              Collections.max(List.of(heartbeat.interval(), connectivity.interval()))
                  .multipliedBy(MISSED_HEARTBEATS_UNTIL_SILENT);
          boolean mayLead = heartbeat.mayLead() && silence.compareTo(silentAfter) < 0;
          Set<String> drivers = heartbeat.drivers();
          nodes.put(
              name,
              new Facts.NodeFacts(
                  heartbeat.incarnation(),
                  silence,
                  silentAfter,
                  now.minus(seen.seenAt()),
                  heartbeat.checksLate(),
                  drivers == null ? null : new NodeDrivers(mayLead, drivers),
                  heartbeat.machine(),
                  Objects.requireNonNullElse(heartbeat.gateProblems(), Map.of())));
        });
    return nodes;
  }

  /** Whether a given process of a node is still sending heartbeats. */
  public boolean isRunning(NodeName node, String incarnation, Duration now) {
    Facts.NodeFacts seen = nodes(now).get(node);
    return seen != null && seen.isLive() && seen.incarnation().equals(incarnation);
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
    List<Object> outlook =
        new ArrayList<>(List.of(connectivity.isCurrent(now), connectivity.steadySince()));
    nodes(now)
        .forEach(
            (name, node) ->
                outlook.add(
                    List.of(
                        name,
                        node.incarnation(),
                        node.isLive(),
                        node.checksOverdueBy().toSeconds() / LATENESS_STEP_SECONDS,
                        requireNonNull(heartbeats.get(name)).value().remembered())));
    return outlook;
  }

  ClusterMembers withConnectivity(StoreConnectivity other) {
    return new ClusterMembers(store, heartbeats, leadership, termGuard, other);
  }

  ClusterMembers afterStoreChange(Store.Change change) {
    return new ClusterMembers(
        Mirror.decode(change, StoreRecord.class), heartbeats, leadership, termGuard, connectivity);
  }

  ClusterMembers afterLeaderChange(Store.Change change) {
    String value = change.value();
    return new ClusterMembers(
        store,
        heartbeats,
        Mirror.decode(change, LeaderRecord.class),
        value == null
            ? Stored.unchanged(StoreKeys.LEADER, null)
            : new Transaction.ValueIs(StoreKeys.LEADER, value),
        connectivity);
  }

  ClusterMembers afterHeartbeat(Store.Change change, NodeIdentity self, Duration now) {
    NodeName node = new NodeName(StoreKeys.lastSegment(change.key()));
    Stored<Heartbeat> report = Mirror.decode(change, Heartbeat.class);
    Map<NodeName, SeenHeartbeat> all = new TreeMap<>(heartbeats);
    StoreConnectivity next = connectivity;
    if (report == null) {
      all.remove(node);
    } else {
      String incarnation = report.value().incarnation();
      LeaderRecord leader = leader();
      if (incarnation.equals(self.incarnation())) {
        next = connectivity.afterOwnHeartbeat(report.value().sent(), now);
      } else if (connectivity.steadyFor(now).compareTo(Duration.ZERO) > 0
          && leader != null
          && leader.incarnation().equals(incarnation)) {
        next = connectivity.withoutLastOutage();
      }
      all.put(node, new SeenHeartbeat(report, now, next.connectedTimeAt(now)));
    }
    return new ClusterMembers(store, Collections.unmodifiableMap(all), leadership, termGuard, next);
  }
}
