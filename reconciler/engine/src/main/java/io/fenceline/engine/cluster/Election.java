package io.fenceline.engine.cluster;

import io.fenceline.engine.mirror.ClusterMembers;
import io.fenceline.engine.mirror.Mirror;
import io.fenceline.engine.port.PlanSource;
import io.fenceline.engine.port.Store;
import io.fenceline.engine.port.Transaction;
import io.fenceline.engine.store.LeaderRecord;
import io.fenceline.engine.store.RecordCodec;
import io.fenceline.engine.store.StoreKeys;
import io.fenceline.engine.store.StoreRecord;
import io.fenceline.engine.store.Stored;
import io.fenceline.engine.support.Alarm;
import io.fenceline.engine.support.Loop;
import io.fenceline.engine.support.NodeIdentity;
import io.fenceline.kernel.Facts;
import io.fenceline.model.plan.NodeName;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.Objects;

/**
 * Takes the lead when no node has it, or when the leader has stopped sending heartbeats, cannot
 * write its journal or lacks the heap to read the repository. Taking it from a leader that is in
 * fact alive is safe, because each of that leader's writes is guarded by its term. The first leader
 * of an empty store also gives the store its id.
 */
public final class Election {
  /**
   * Longer than three missed heartbeats, and than the silence that a stall of the store can cause.
   */
  private static final Duration TAKE_OVER_AFTER = Duration.ofMillis(1800);

  private final Store store;
  private final Loop loop;
  private final NodeIdentity self;
  private final Mirror mirror;
  private final Alarm recheck;
  private boolean commitInFlight;
  private boolean resigned;

  public Election(Store store, Loop loop, NodeIdentity self, Mirror mirror) {
    this.store = store;
    this.loop = loop;
    this.self = self;
    this.mirror = mirror;
    this.recheck = new Alarm(loop, this::takeLeadIfFree);
  }

  public void takeLeadIfFree() {
    ClusterMembers members = mirror.members();
    LeaderRecord leader = members.leader();
    if (commitInFlight
        || resigned
        || self.leads(leader)
        || !members.connectivity().isCurrent(loop.now())) {
      return;
    }
    List<Transaction.Guard> guards =
        new ArrayList<>(List.of(self.holdsName(), members.termGuard()));

    if (leader != null) {
      Facts.NodeFacts holder = members.node(leader.node(), loop.now()).orElse(null);
      if (holder != null
          && holder.incarnation().equals(leader.incarnation())
          && holder.isLive()
          && !hasBetterJournal(holder)
          && !hasHeapForCommit(leader.node())
          && holder.silence().compareTo(TAKE_OVER_AFTER) < 0) {
        recheckWhenSilent(holder, members.connectivity().interval());
        return;
      }
      ClusterMembers.SeenHeartbeat last = members.heartbeats().get(leader.node());
      guards.add(
          Stored.unchanged(
              StoreKeys.heartbeat(leader.node()), last == null ? null : last.stored()));
    }
    commitInFlight = true;
    LeaderRecord mine = new LeaderRecord(self.name(), self.incarnation(), loop.randomId());
    List<Transaction.Write> writes =
        new ArrayList<>(List.of(RecordCodec.put(StoreKeys.LEADER, mine)));
    if (members.store() == null) {
      guards.add(Stored.unchanged(StoreKeys.STORE, null));
      writes.add(
          RecordCodec.put(StoreKeys.STORE, new StoreRecord(loop.randomId(), RecordCodec.FORMAT)));
    }

    // The result is not needed, since the mirror will show who leads.
    loop.when(
        store.commit(new Transaction(guards, writes)),
        result -> loop.retry(() -> commitInFlight = false));
  }

  /** The leader makes some device calls itself, and cannot unfence without its journal. */
  private boolean hasBetterJournal(Facts.NodeFacts holder) {
    return holder.journalProblem() != null
        && mirror
            .members()
            .node(self.name(), loop.now())
            .filter(own -> own.journalProblem() == null)
            .isPresent();
  }

  /** A leader whose heap is too small for the repository would refuse every move and revert. */
  private boolean hasHeapForCommit(NodeName leader) {
    ClusterMembers.SeenHeartbeat own = mirror.members().heartbeats().get(self.name());
    ClusterMembers.SeenHeartbeat holder = mirror.members().heartbeats().get(leader);
    return own != null
        && holder != null
        && own.value().journalProblem() == null
        && Objects.requireNonNullElse(own.value().heapMib(), 0)
            > Objects.requireNonNullElse(holder.value().heapMib(), Integer.MAX_VALUE)
        && mirror.desiredPlans().source().headStatus().errors().stream()
            .anyMatch(error -> error.contains(PlanSource.OWN_HEAP));
  }

  /**
   * An election is normally considered at each update of the mirror. If the leader's time will run
   * out before the next heartbeat brings one, this sets an alarm for that moment.
   */
  private void recheckWhenSilent(Facts.NodeFacts holder, Duration interval) {
    Duration left =
        Collections.min(List.of(TAKE_OVER_AFTER, holder.silentAfter())).minus(holder.silence());
    if (left.compareTo(interval) < 0) {
      recheck.set(Collections.max(List.of(left, interval.dividedBy(10))));
    }
  }

  /**
   * Gives up the lead at shutdown, so that another node can take it at once. It tries only once. If
   * that fails, another node takes over when this one's heartbeats stop.
   */
  public void resign(Runnable then) {
    resigned = true;
    ClusterMembers members = mirror.members();
    if (self.leads(members.leader())) {
      loop.when(
          store.commit(
              new Transaction(
                  List.of(members.termGuard()),
                  List.of(new Transaction.Write(StoreKeys.LEADER, null)))),
          result -> then.run());
    } else {
      then.run();
    }
  }
}
