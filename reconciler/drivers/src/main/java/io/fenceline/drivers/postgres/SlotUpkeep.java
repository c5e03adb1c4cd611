package io.fenceline.drivers.postgres;

import io.fenceline.driver.Call;
import io.fenceline.driver.Deadline;
import io.fenceline.driver.DeviceException;
import io.fenceline.driver.Outcome;
import io.fenceline.driver.ReplicationGroup;
import io.fenceline.driver.Upstream;
import io.fenceline.drivers.postgres.LocalSlots.Physical;
import io.fenceline.drivers.postgres.SlotPeers.Answer;
import io.fenceline.drivers.postgres.SlotRecord.Claim;
import io.fenceline.drivers.support.Deadlines;
import io.fenceline.drivers.support.DeviceText;
import java.io.File;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.concurrent.atomic.AtomicLong;
import java.util.concurrent.locks.ReentrantLock;
import java.util.function.LongSupplier;

/**
 * Keeps the plan's physical slots on one server. The owner has a slot for each other site. A
 * standby has one for each other standby, and advances it to that site's position, so that the site
 * finds its WAL here after a failover. If any site uses a slot, every site gets one.
 *
 * <p>{@link SlotRecord} says which slots are the plan's. {@link FailoverSlots} does the part for
 * logical slots.
 */
final class SlotUpkeep {
  /** A failover does not wait longer than this for slots. The next upkeep makes up for it. */
  private static final Duration PROMOTION_TIMEOUT = Duration.ofSeconds(1);

  private static final String DISK_LIMIT = "its WAL would have filled the disk";
  private static final String INVALIDATED =
      "PostgreSQL invalidated it, at a limit such as max_slot_wal_keep_size";

  private final PostgresInstance instance;
  private final DataDirectory directory;
  private final ReentrantLock changeLock;
  private final LongSupplier freeBytes;
  private final SlotPeers peers;
  private final FailoverSlots failover;
  private final ReentrantLock running = new ReentrantLock();
  private final AtomicLong latestGeneration = new AtomicLong();

  /**
   * @param changeLock is held by a fence, a promotion or a rejoin. Upkeep never waits for it
   */
  SlotUpkeep(PostgresInstance instance, ReentrantLock changeLock) {
    this(instance, changeLock, () -> freeWalBytes(instance), FailoverSlots.PATIENCE);
  }

  SlotUpkeep(
      PostgresInstance instance,
      ReentrantLock changeLock,
      LongSupplier freeBytes,
      Duration patience) {
    this.instance = instance;
    this.directory = instance.directory();
    this.changeLock = changeLock;
    this.freeBytes = freeBytes;
    this.peers = new SlotPeers(instance);
    this.failover = new FailoverSlots(instance, patience);
  }

  /** Some network and FUSE file systems report no size. */
  private static long freeWalBytes(PostgresInstance instance) {
    File wal = instance.directory().path().resolve("pg_wal").toFile();
    return wal.getTotalSpace() == 0 ? Long.MAX_VALUE : wal.getUsableSpace();
  }

  Outcome maintain(Call call) {
    ReplicationGroup group = call.group();
    latestGeneration.accumulateAndGet(call.generation(), Math::max);
    if (group == null || !instance.server().isOpen()) {
      return Outcome.done("there are no slots to keep");
    }
    if (!Deadlines.tryLock(running, call.deadline().remaining())) {
      return Outcome.noAnswer("an earlier upkeep of the slots has not ended");
    }
    try {
      requireUndisturbed(call);
      List<String> problems = new Round(call, group).run();
      return problems.isEmpty()
          ? Outcome.done("the slots are in order")
          : Outcome.failed(String.join("; ", problems));
    } catch (Overtaken overtaken) {
      return Outcome.done("the server is being changed, so its slots were left alone");
    } catch (DeviceException e) {
      if (instance.server().isOpen()) {
        throw e;
      }
      return Outcome.done("the server has just stopped");
    } finally {
      running.unlock();
    }
  }

  /**
   * Creates the slots that a standby is about to need as the owner, above all the former owner's.
   * After the promotion's checkpoint, a new slot would begin too late for that site. The caller
   * holds the change lock.
   */
  void beforePromotion(Call call) {
    latestGeneration.accumulateAndGet(call.generation(), Math::max);
    Deadline deadline = Deadlines.cappedAt(Deadlines.share(call.deadline(), 4), PROMOTION_TIMEOUT);
    try {
      SlotRecord record = SlotRecord.read(directory);
      if (record.claims().isEmpty() || !instance.server().isOpen()) {
        return;
      }
      LocalSlots local = LocalSlots.read(instance, deadline);
      if (local.state().inRecovery()) {
        Set<String> slots =
            SlotRecord.slotsOf(
                record.ofSites().stream().filter(claim -> claim.givenUp().isEmpty()).toList());
        slots.forEach(slot -> local.create(slot, true, deadline));
        failover.beforePromotion(local, record, slots, deadline);
      }
    } catch (DeviceException leftToUpkeep) {
      // The promotion matters more.
    }
  }

  /** A call that is late, or that meets a fence, a promotion or a rejoin, changes nothing more. */
  private void requireUndisturbed(Call call) {
    if (call.generation() < latestGeneration.get()
        || (changeLock.isLocked() && !changeLock.isHeldByCurrentThread())
        || directory.rewriteMarker().isPresent()
        || directory.isPromoting()
        || directory.has(DataDirectory.STANDBY_SIGNAL) != (call.upstream() != null)) {
      throw new Overtaken();
    }
  }

  private static final class Overtaken extends RuntimeException {
    private static final long serialVersionUID = 1;

    Overtaken() {
      super(null, null, false, false);
    }
  }

  /** One call's work. */
  private final class Round {
    private final Call call;
    private final ReplicationGroup group;
    private final Deadline deadline;
    private final LocalSlots local;
    private final List<String> problems = new ArrayList<>();
    private SlotRecord record;

    Round(Call call, ReplicationGroup group) {
      this.call = call;
      this.group = group;
      this.deadline = call.deadline();
      this.local = LocalSlots.read(instance, deadline);
      this.record = SlotRecord.read(directory);
    }

    List<String> run() {
      Upstream owner = call.upstream();
      if (local.state().inRecovery() != (owner != null)) {
        throw new Overtaken();
      }
      Map<String, Answer> answers = peers.answers(call, group.peers(), local);
      List<Claim> claims = claims(answers);
      List<Claim> kept =
          claims.stream()
              .filter(claim -> owner == null || !claim.site().equals(owner.site()))
              .toList();
      Set<String> known = SlotRecord.slotsOf(record.claims());
      known.addAll(SlotRecord.slotsOf(claims));
      List<String> stale =
          known.stream()
              .filter(local.physical()::containsKey)
              .filter(slot -> !SlotRecord.slotsOf(kept).contains(slot))
              .toList();
      // The record goes first, so that no slot is made and then forgotten.
      save(claims, stale);
      for (Claim claim : kept) {
        attempt(() -> keep(claim, Optional.ofNullable(answers.get(claim.site()))));
      }
      if (owner == null) {
        attempt(
            () ->
                problems.addAll(
                    failover.onOwner(call, group, local, kept, known, this::changeFiles)));
      } else {
        attempt(() -> takeSlotIfWanted(answers));
        attempt(() -> problems.addAll(failover.onStandby(call, local, known, this::changeFiles)));
      }
      stale.stream()
          .filter(
              slot ->
                  Optional.ofNullable(local.physical().get(slot))
                      .filter(Physical::active)
                      .isEmpty())
          .forEach(slot -> attempt(() -> local.drop(slot, deadline)));
      return problems;
    }

    /** A site that does not answer keeps the slot that it was last known to use. */
    private List<Claim> claims(Map<String, Answer> answers) {
      boolean usesSlots =
          !local.ownSlot().isEmpty()
              || (!local.state().inRecovery() && !local.failover().isEmpty())
              || anyHasSlot(answers);
      List<Claim> claims = new ArrayList<>();
      for (Upstream peer : group.peers()) {
        Optional<Claim> before =
            record.claims().stream().filter(claim -> claim.site().equals(peer.site())).findFirst();
        Answer answer = answers.get(peer.site());
        if (answer == null) {
          before.ifPresent(claims::add);
        } else if (usesSlots) {
          String slot =
              answer.slot().isEmpty() ? SlotRecord.defaultSlot(peer.site()) : answer.slot();
          claims.add(
              before
                  .filter(claim -> claim.slot().equals(slot))
                  .orElse(new Claim(peer.site(), slot, "")));
        }
      }
      return claims;
    }

    private boolean anyHasSlot(Map<String, Answer> answers) {
      return answers.values().stream().anyMatch(answer -> !answer.slot().isEmpty());
    }

    private void keep(Claim claim, Optional<Answer> answer) {
      String name = claim.slot();
      Physical slot = local.physical().get(name);
      String givenUp = claim.givenUp();
      if (slot == null) {
        local.create(name, givenUp.isEmpty(), deadline);
      } else if (slot.isStreaming()) {
        givenUp = "";
      } else if (!slot.active()) {
        Optional<Lsn> position =
            answer.flatMap(Answer::position).filter(at -> local.state().inRecovery());
        boolean caughtUp =
            position.filter(at -> local.segmentOf(at) >= local.segmentOf(local.redo())).isPresent();
        if (caughtUp && (slot.lost() || slot.restart().isEmpty() || slot.holdsRows())) {
          // Such a slot cannot be advanced, or would hold back the owner's vacuum for ever.
          recreate(name, true);
          givenUp = "";
        } else if (!slot.lost() && isAhead(position, slot)) {
          local.advance(name, position.orElseThrow(), deadline);
        } else if (slot.lost() || holdsTooMuch(slot)) {
          givenUp = slot.lost() ? INVALIDATED : DISK_LIMIT;
          // The site can still stream through the new slot, if it gets its WAL some other way.
          recreate(name, false);
        }
      }
      Claim now = claim.withGivenUp(givenUp);
      save(
          new SlotRecord(
              record.claims().stream().map(old -> old.equals(claim) ? now : old).toList()));
      if (!givenUp.isEmpty() && !local.state().inRecovery()) {
        problems.add(
            "the replication slot %1$s of %2$s was given up, because %3$s. Unless an archive has the WAL that it lacks, %2$s needs a rebuild: fenceline standby %4$s --site %2$s --discard-diverged"
                .formatted(name, claim.site(), givenUp, call.plan()));
      }
    }

    /** WAL is kept in whole segments, so a smaller advance would be a write for nothing. */
    private boolean isAhead(Optional<Lsn> position, Physical slot) {
      return position.isPresent()
          && slot.restart().isPresent()
          && Math.min(local.segmentOf(position.get()), local.segmentOf(local.state().end()))
              > local.segmentOf(slot.restart().get());
    }

    /**
     * A slot may use half of the room that the disk had. max_slot_wal_keep_size could do this, but
     * it would invalidate other people's slots too.
     */
    private boolean holdsTooMuch(Physical slot) {
      long held = slot.restart().map(local.state().end()::bytesPast).orElse(0L);
      return held > local.keptAnyway() && held > freeBytes.getAsLong();
    }

    private void recreate(String slot, boolean reserve) {
      local.drop(slot, deadline);
      local.create(slot, reserve, deadline);
    }

    private void takeSlotIfWanted(Map<String, Answer> answers) {
      if (!local.ownSlot().isEmpty()
          || local.state().receiver().isEmpty()
          || ReplicationLink.isSlotSuspended(directory)) {
        return;
      }
      String slot = SlotRecord.defaultSlot(call.site());
      UpstreamServer owner =
          UpstreamServer.of(instance, ReplicationLink.current(instance, call).conninfo(), deadline);
      if (failover.isOffered(slot, owner, deadline) || anyHasSlot(answers)) {
        owner.ensureSlot(slot, deadline);
        changeFiles(() -> AutoConf.set(directory, "primary_slot_name", slot));
        instance.server().reload(deadline);
      }
    }

    private void save(List<Claim> claims, List<String> stale) {
      List<Claim> all = new ArrayList<>(claims);
      stale.stream()
          .filter(slot -> !SlotRecord.slotsOf(claims).contains(slot))
          .forEach(slot -> all.add(new Claim(SlotRecord.NO_SITE, slot, "")));
      save(new SlotRecord(all));
    }

    private void save(SlotRecord next) {
      if (!next.equals(record)) {
        record = next;
        // On a full disk, slots must still be dropped.
        attempt(() -> changeFiles(() -> next.write(directory)));
      }
    }

    /** Only files are written under the lock, so a server that hangs cannot hold up a fence. */
    private void changeFiles(Runnable change) {
      if (!changeLock.tryLock()) {
        throw new Overtaken();
      }
      try {
        requireUndisturbed(call);
        change.run();
      } finally {
        changeLock.unlock();
      }
    }

    /** One slot's failure does not keep the others from being looked after. */
    private void attempt(Runnable step) {
      requireUndisturbed(call);
      try {
        step.run();
      } catch (DeviceException e) {
        problems.add("cannot keep the replication slots: " + DeviceText.messageOf(e));
      }
    }
  }
}
