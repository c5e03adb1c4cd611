package io.fenceline.engine.cluster;

import static java.util.Objects.requireNonNull;

import io.fenceline.core.evidence.Facts;
import io.fenceline.core.plan.NodeName;
import io.fenceline.engine.mirror.Mirror;
import io.fenceline.engine.mirror.Roster;
import io.fenceline.engine.port.Store;
import io.fenceline.engine.port.Transaction;
import io.fenceline.engine.records.Codec;
import io.fenceline.engine.records.Keys;
import io.fenceline.engine.records.Leadership;
import io.fenceline.engine.records.StoreRecord;
import io.fenceline.engine.records.Stored;
import io.fenceline.engine.support.Alarm;
import io.fenceline.engine.support.Identity;
import io.fenceline.engine.support.Loop;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;

/**
 * Takes the lead when nobody has it, or its holder has stopped reporting. A mistaken takeover is
 * safe. The first leader of a newer build also raises the store's format, so the store that this is
 * given must not be behind a {@link FormatGate}.
 */
public final class Election {
  /** Over three missed reports, and more than a stall of the store can add to a node's silence. */
  private static final Duration TAKE_OVER_AFTER = Duration.ofMillis(1800);

  private final Store store;
  private final Loop loop;
  private final Identity self;
  private final Mirror mirror;
  private final Alarm due;
  private boolean asking;
  private boolean resigned;

  public Election(Store store, Loop loop, Identity self, Mirror mirror) {
    this.store = store;
    this.loop = loop;
    this.self = self;
    this.mirror = mirror;
    this.due = new Alarm(loop, this::consider);
  }

  public void consider() {
    Roster roster = mirror.roster();
    Leadership leader = roster.leader();
    if (asking || resigned || self.leads(leader) || !roster.hearing().isCurrent(loop.now())) {
      return;
    }
    List<Transaction.Guard> guards = new ArrayList<>(List.of(self.holdsName(), roster.term()));
    for (NodeName older : Formats.olderThanThisBuild(roster)) {
      if (!Formats.isGone(older, mirror, loop.now())) {
        return;
      }
      guards.add(requireNonNull(roster.reports().get(older)).stored().unchanged());
    }
    if (leader != null) {
      Facts.NodeFacts holder = roster.nodes(loop.now()).get(leader.node());
      if (holder != null
          && holder.incarnation().equals(leader.incarnation())
          && holder.isLive()
          && holder.silence().compareTo(TAKE_OVER_AFTER) < 0) {
        awaitSilence(holder, roster.hearing().interval());
        return;
      }
      Roster.Sign last = roster.reports().get(leader.node());
      guards.add(Stored.unchanged(Keys.report(leader.node()), last == null ? null : last.stored()));
    }
    asking = true;
    Leadership mine = new Leadership(self.name(), self.incarnation(), loop.randomId());
    List<Transaction.Write> writes = new ArrayList<>(List.of(Codec.put(Keys.LEADER, mine)));
    if (Formats.ofStore(roster) < Codec.FORMAT) {
      String id = roster.storeId().isEmpty() ? loop.randomId() : roster.storeId();
      guards.add(Stored.unchanged(Keys.STORE, roster.store()));
      writes.add(Codec.put(Keys.STORE, new StoreRecord(id, Codec.FORMAT), roster.store()));
    }
    // The mirror tells how it went.
    loop.when(
        store.commit(new Transaction(guards, writes)), result -> loop.retry(() -> asking = false));
  }

  /** Its last moment may fall between two of this node's reports. */
  private void awaitSilence(Facts.NodeFacts holder, Duration interval) {
    Duration left =
        Collections.min(List.of(TAKE_OVER_AFTER, holder.silentAfter())).minus(holder.silence());
    if (left.compareTo(interval) < 0) {
      due.set(Collections.max(List.of(left, interval.dividedBy(10))));
    }
  }

  /** Lets another node lead at once. One try is enough: otherwise silence does it. */
  public void resign(Runnable then) {
    resigned = true;
    Roster roster = mirror.roster();
    if (self.leads(roster.leader())) {
      loop.when(
          store.commit(
              new Transaction(
                  List.of(roster.term()), List.of(new Transaction.Write(Keys.LEADER, null)))),
          result -> then.run());
    } else {
      then.run();
    }
  }
}
