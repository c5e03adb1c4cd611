package io.fenceline.engine.cluster;

import static java.util.Objects.requireNonNull;
import static java.util.stream.Collectors.joining;
import static java.util.stream.Collectors.toSet;

import io.fenceline.engine.mirror.ClusterMembers;
import io.fenceline.engine.mirror.Mirror;
import io.fenceline.engine.mirror.MirrorUpdate;
import io.fenceline.engine.mirror.PlanEntry;
import io.fenceline.engine.port.Store;
import io.fenceline.engine.port.Transaction;
import io.fenceline.engine.store.Heartbeat;
import io.fenceline.engine.store.RecordCodec;
import io.fenceline.engine.store.StoreKeys;
import io.fenceline.engine.store.StoreRecord;
import io.fenceline.engine.store.Stored;
import io.fenceline.engine.store.UnreadableRecordException;
import io.fenceline.engine.support.Loop;
import io.fenceline.model.plan.NodeName;
import io.fenceline.model.plan.Site;
import io.fenceline.model.state.ArmingRecord;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Raises the format of a store that an older release has used, once no node of that release is
 * running. An older node halts at the first record in a newer format, and if it is armed its
 * dead-man switch then powers off a healthy host.
 *
 * <p>This class sits between the mirror and the rest of the node, and passes on no update until the
 * format has risen. Until then the node answers leases, but sends no heartbeat, does not lead and
 * runs no call. All that it has written is its own member record, which no other older node reads,
 * and which tells the other new nodes that it has been upgraded.
 *
 * <p>The format rises in one transaction. The leader then rewrites each plan's state in a
 * transaction of its own. States are read in either format, so a crash between any two of those
 * does no harm.
 */
public final class FormatUpgrade {
  private static final Logger LOG = LoggerFactory.getLogger(FormatUpgrade.class);

  /** Longer than a restart or a short network break, and short for a cluster with no leader. */
  private static final Duration SILENCE_UNTIL_STOPPED = Duration.ofSeconds(15);

  /** Format 1 had short-lived surveys and exams under these. Nothing else would delete them. */
  private static final List<String> OBSOLETE_PREFIXES = List.of("live/survey", "live/exam");

  /** Leaves room in a transaction for the guard and the writes of the format itself. */
  private static final int MAX_KEYS = Transaction.MAX_OPERATIONS - 2;

  private final Store store;
  private final Loop loop;
  private final Mirror mirror;
  private final Consumer<MirrorUpdate> node;
  private final Runnable onStoreReached;
  private volatile List<NodeName> waitsFor = List.of();
  private boolean heldBack;
  private boolean checking;

  /** An older node's silence counts only while this node can reach the store itself. */
  private @Nullable Duration storeReachableSince;

  /** Runs {@code onStoreReached} about twice a second while it waits and the store answers. */
  public FormatUpgrade(
      Store store, Loop loop, Mirror mirror, Consumer<MirrorUpdate> node, Runnable onStoreReached) {
    this.onStoreReached = onStoreReached;
    this.store = store;
    this.loop = loop;
    this.mirror = mirror;
    this.node = node;
  }

  /** Takes each update of the mirror. */
  public void updated(MirrorUpdate update) {
    if (isNeeded()) {
      heldBack = true;
      if (!checking) {
        check();
      }
    } else if (heldBack) {
      heldBack = false;
      waitsFor = List.of();
      LOG.info("the store is upgraded to format {}", RecordCodec.FORMAT);
      node.accept(
          update.withPlans(mirror.plansAfter(null).stream().map(PlanEntry::name).collect(toSet())));
    } else {
      node.accept(update);
    }
  }

  /** The nodes that may still run an older release. Any thread may ask. */
  public List<NodeName> waitsFor() {
    return waitsFor;
  }

  /** Why this node does nothing but answer leases, if it waits for older nodes. */
  public Optional<String> reasonToWait() {
    List<NodeName> nodes = waitsFor;
    return nodes.isEmpty()
        ? Optional.empty()
        : Optional.of(
            "the store is not upgraded while these nodes may still run an older Fenceline: "
                + nodes.stream().map(NodeName::value).collect(joining(", "))
                + ". Stop them with systemctl stop fenceline, upgrade them and start them."
                + " Until then this node only answers leases");
  }

  /** A store has no format until its first election, so older nodes' heartbeats count too. */
  private boolean isNeeded() {
    ClusterMembers members = mirror.members();
    return members.store() == null
        ? !nodesWithOlderHeartbeat().isEmpty()
        : members.storeFormat() < RecordCodec.FORMAT;
  }

  private List<NodeName> nodesWithOlderHeartbeat() {
    return mirror.members().heartbeats().entrySet().stream()
        .filter(heartbeat -> heartbeat.getValue().value().reads() < RecordCodec.FORMAT)
        .map(heartbeat -> heartbeat.getKey())
        .toList();
  }

  private void check() {
    checking = isNeeded();
    if (checking) {
      scan(StoreKeys.MEMBERS, this::membersRead);
    } else {
      storeReachableSince = null;
    }
  }

  private void checkAgainSoon() {
    loop.after(Heartbeat.INTERVAL, this::check);
  }

  private void membersRead(List<Store.Entry> memberRecords) {
    if (!isNeeded()) {
      check();
      return;
    }
    onStoreReached.run();
    if (storeReachableSince == null) {
      storeReachableSince = loop.now();
    }
    Duration reachableFor = loop.since(storeReachableSince);
    Set<String> upgraded =
        memberRecords.stream()
            .filter(FormatUpgrade::isInThisFormat)
            .map(Store.Entry::key)
            .collect(toSet());
    List<Transaction.Guard> stillSilent = new ArrayList<>();
    List<NodeName> running = new ArrayList<>();
    for (NodeName name : nodesWithOlderHeartbeat()) {
      ClusterMembers.SeenHeartbeat last = mirror.members().heartbeats().get(name);
      if (last == null || upgraded.contains(StoreKeys.member(name))) {
        continue;
      }
      Duration silence = Collections.min(List.of(reachableFor, loop.since(last.seenAt())));
      if (silence.compareTo(SILENCE_UNTIL_STOPPED.plus(timeToSelfFence(name))) < 0) {
        running.add(name);
      } else if (stillSilent.size() < MAX_KEYS) {
        stillSilent.add(last.stored().unchanged());
      }
    }
    if (!running.equals(waitsFor)) {
      waitsFor = List.copyOf(running);
      reasonToWait().ifPresent(LOG::warn);
    }
    if (running.isEmpty()) {
      deleteObsoleteKeysThenRaiseFormat(OBSOLETE_PREFIXES, stillSilent);
    } else {
      checkAgainSoon();
    }
  }

  private static boolean isInThisFormat(Store.Entry member) {
    try {
      return RecordCodec.formatOf(member.key(), member.text()) >= RecordCodec.FORMAT;
    } catch (UnreadableRecordException damaged) {
      return false;
    }
  }

  /**
   * How long a node that was left armed takes to fence its own site. It may be cut off and not
   * stopped. If it came back within that time and halted, its site would be fenced for nothing.
   */
  private Duration timeToSelfFence(NodeName name) {
    List<Duration> times = new ArrayList<>(List.of(Duration.ZERO));
    for (PlanEntry entry : mirror.plansAfter(null)) {
      ArmingRecord arming = entry.arming();
      if (arming != null && arming.timings() != null) {
        entry
            .state()
            .map(state -> state.plan().sites().get(arming.site()))
            .map(Site::node)
            .filter(name::equals)
            .ifPresent(armed -> times.add(requireNonNull(arming.timings()).after()));
      }
    }
    return Collections.max(times);
  }

  private void deleteObsoleteKeysThenRaiseFormat(
      List<String> prefixes, List<Transaction.Guard> guards) {
    if (prefixes.isEmpty()) {
      raiseFormat(guards);
      return;
    }
    scan(
        prefixes.get(0),
        entries -> {
          if (entries.isEmpty()) {
            deleteObsoleteKeysThenRaiseFormat(prefixes.subList(1, prefixes.size()), guards);
          } else {
            commit(
                guards,
                entries.stream().map(entry -> new Transaction.Write(entry.key(), null)).toList());
          }
        });
  }

  /** Deleting the leader's record voids any commit of an older leader that is still in flight. */
  private void raiseFormat(List<Transaction.Guard> stillSilent) {
    if (!isNeeded()) {
      check();
      return;
    }
    ClusterMembers members = mirror.members();
    String id = members.storeId().isEmpty() ? loop.randomId() : members.storeId();
    List<Transaction.Guard> guards = new ArrayList<>(stillSilent);
    guards.add(Stored.unchanged(StoreKeys.STORE, members.store()));
    commit(
        guards,
        List.of(
            RecordCodec.put(StoreKeys.STORE, new StoreRecord(id, RecordCodec.FORMAT)),
            new Transaction.Write(StoreKeys.LEADER, null)));
  }

  private void scan(String prefix, Consumer<List<Store.Entry>> then) {
    loop.when(
        store.scan(prefix, null, MAX_KEYS, 0),
        page -> then.accept(page.entries()),
        cause -> {
          storeReachableSince = null;
          checkAgainSoon();
        });
  }

  /** The next check finds out from the mirror and the store what became of it. */
  private void commit(List<Transaction.Guard> guards, List<Transaction.Write> writes) {
    loop.when(store.commit(new Transaction(guards, writes)), result -> checkAgainSoon());
  }
}
