package io.fenceline.engine.cluster;

import static java.util.Objects.requireNonNull;

import io.fenceline.engine.mirror.ClusterMembers;
import io.fenceline.engine.mirror.Mirror;
import io.fenceline.engine.mirror.PlanEntry;
import io.fenceline.engine.store.RecordCodec;
import io.fenceline.engine.store.StoreRecord;
import io.fenceline.engine.store.Stored;
import io.fenceline.model.plan.NodeName;
import io.fenceline.model.plan.Plan;
import io.fenceline.model.plan.Site;
import io.fenceline.model.state.ArmingRecord;
import io.fenceline.model.state.PlanState;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import java.util.stream.Stream;

/**
 * Which format of records the nodes have in common. A node halts at a record that it cannot read,
 * so the format rises only when no older node can be harmed by that. It never falls again.
 */
public final class Formats {
  /**
   * Longer than a restart or a short break in the network, and short for a cluster with no leader.
   */
  private static final Duration WAIT_FOR_SILENT_NODE = Duration.ofSeconds(15);

  private Formats() {}

  /** The newest that may be written. */
  public static int common(ClusterMembers members) {
    return Math.max(ofStore(members), reads(members).min().orElse(RecordCodec.OLDEST_FORMAT));
  }

  /** The nodes that keep some other node from writing its own format. */
  public static List<NodeName> holdingBack(ClusterMembers members) {
    int newest = reads(members).max().orElse(RecordCodec.OLDEST_FORMAT);
    return ofStore(members) >= newest ? List.of() : below(newest, members);
  }

  /** Why this node neither leads nor takes commands, while it waits for older nodes. */
  public static Optional<String> upgradeAwaited(ClusterMembers members) {
    List<NodeName> older = olderThanThisBuild(members);
    return older.isEmpty()
        ? Optional.empty()
        : Optional.of(
            "this node does not lead, take commands or change devices for a leader until these nodes are upgraded and restarted: "
                + older.stream().map(NodeName::value).collect(Collectors.joining(", ")));
  }

  /** The nodes that this build's first leader would shut out. Empty once there has been one. */
  static List<NodeName> olderThanThisBuild(ClusterMembers members) {
    return ofStore(members) >= RecordCodec.FORMAT ? List.of() : below(RecordCodec.FORMAT, members);
  }

  /**
   * Whether an older node has been silent for long enough to be shut out. One that owns a
   * self-fencing plan gets that plan's time too. If it came back sooner and halted, its dead-man
   * switch would power off a healthy host; after that time it has fenced its site anyway.
   */
  static boolean isGone(NodeName node, Mirror mirror, Duration now) {
    Duration silence = requireNonNull(mirror.members().nodes(now).get(node)).silence();
    Duration beyondWait = silence.minus(WAIT_FOR_SILENT_NODE);
    return !beyondWait.isNegative()
        && mirror.plansAfter(null).stream()
            .flatMap(entry -> selfFenceTimes(node, entry))
            .allMatch(after -> after.compareTo(beyondWait) <= 0);
  }

  /** What the plan asks for and what the node has promised, which differ after a commit. */
  private static Stream<Duration> selfFenceTimes(NodeName node, PlanEntry entry) {
    ArmingRecord arming = entry.arming();
    Plan plan = entry.state().map(PlanState::plan).orElse(null);
    Site site = arming == null || plan == null ? null : plan.sites().get(arming.site());
    if (arming == null || plan == null || site == null || !site.node().equals(node)) {
      return Stream.empty();
    }
    return Stream.concat(
        Stream.of(plan.fencing().selfFence())
            .filter(wanted -> wanted.enabled())
            .map(wanted -> wanted.after()),
        Stream.ofNullable(arming.timings()).map(ArmingRecord.Timings::after));
  }

  static int ofStore(ClusterMembers members) {
    Stored<StoreRecord> store = members.store();
    return store == null ? RecordCodec.OLDEST_FORMAT : store.value().format();
  }

  static List<NodeName> below(int format, ClusterMembers members) {
    return members.heartbeats().entrySet().stream()
        .filter(report -> report.getValue().value().reads() < format)
        .map(Map.Entry::getKey)
        .toList();
  }

  private static IntStream reads(ClusterMembers members) {
    return members.heartbeats().values().stream().mapToInt(report -> report.value().reads());
  }
}
