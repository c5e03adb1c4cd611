package io.fenceline.drivers.postgres;

import io.fenceline.driver.Call;
import io.fenceline.driver.CommitState;
import io.fenceline.driver.Deadline;
import io.fenceline.driver.DeviceException;
import io.fenceline.driver.Outcome;
import io.fenceline.driver.ReplicationGroup;
import io.fenceline.driver.Upstream;
import io.fenceline.drivers.postgres.CommitReading.Sender;
import io.fenceline.drivers.support.Deadlines;
import java.time.Duration;
import java.util.List;
import java.util.Objects;
import java.util.Optional;
import java.util.Set;
import java.util.concurrent.locks.ReentrantLock;
import java.util.function.BooleanSupplier;
import org.jspecify.annotations.Nullable;

/** Reads and sets which standbys the commits of one server wait for. */
final class SynchronousCommits {
  /** How long one call works. The engine must be able to drop a stalled standby in between. */
  private static final Duration STEP_TIME = Duration.ofMillis(400);

  private static final Duration RELOAD_TIME = Duration.ofSeconds(3);
  private static final Duration LOCK_WAIT = Duration.ofMillis(200);
  private static final Duration RESTARTPOINT_TIME = Duration.ofSeconds(5);
  private static final Duration POLL = Duration.ofMillis(5);

  private static final String WHY_NOT_RELOADED =
      """
      select coalesce(
        (select 'it is set on PostgreSQL''s command line' from pg_settings
          where name = 'synchronous_standby_names' and source = 'command line'),
        (select concat(error, ' (', sourcefile, ':', sourceline, ')') from pg_file_settings
          where error is not null order by name is not null limit 1),
        'see PostgreSQL''s log')""";

  /** One setting on its way into force, which may take several calls. */
  private static final class Change {
    final @Nullable CommitSetting wanted;
    final Optional<PidFile> postmaster;
    final Deadline reloadDue = Deadline.after(RELOAD_TIME);
    @Nullable CommitWaitProof proof;

    /** The end of the WAL just before the change wrote to it. */
    @Nullable Long writtenBefore;

    Change(@Nullable CommitSetting wanted, Optional<PidFile> postmaster) {
      this.wanted = wanted;
      this.postmaster = postmaster;
    }
  }

  private final PostgresInstance instance;
  private final DataDirectory directory;
  private final LocalServer server;
  private final PostgresStartGate gate;
  private final ReentrantLock changeLock;
  private final ReentrantLock applying = new ReentrantLock();
  private @Nullable Change change;
  private volatile List<Sender> sendersAtLastUpkeep = List.of();

  /**
   * @param changeLock is held by a fence, a promotion, a restart or a rejoin
   */
  SynchronousCommits(PostgresInstance instance, PostgresStartGate gate, ReentrantLock changeLock) {
    this.instance = instance;
    this.directory = instance.directory();
    this.server = instance.server();
    this.gate = gate;
    this.changeLock = changeLock;
  }

  CommitState read(Call call) {
    return CommitReading.read(instance, call.deadline()).toState(peers(call));
  }

  Outcome apply(Call call) {
    if (!Deadlines.tryLock(applying, call.deadline().remaining())) {
      return Outcome.noAnswer("an earlier change of " + CommitSetting.NAMES + " has not ended");
    }
    Outcome outcome = null;
    try {
      outcome = advance(call, wanted(call));
      return outcome;
    } finally {
      if (outcome == null || outcome.kind() == Outcome.Kind.DONE) {
        change = null;
      }
      applying.unlock();
    }
  }

  private Outcome advance(Call call, @Nullable CommitSetting wanted) {
    Deadline deadline = call.deadline();
    Deadline pause = Deadlines.cappedAt(Deadlines.justBefore(deadline), STEP_TIME);
    CommitReading first = CommitReading.read(instance, deadline);
    boolean rewritten = changeFiles(call, false, () -> CommitSetting.write(directory, wanted));
    Optional<PidFile> postmaster = PidFile.live(directory);
    Change now = change;
    if (now == null
        || rewritten
        || !Objects.equals(now.wanted, wanted)
        || !now.postmaster.equals(postmaster)) {
      now = new Change(wanted, postmaster);
      change = now;
    }
    if (rewritten || !isInForce(wanted, first)) {
      now.proof = null;
      now.writtenBefore = null;
      server.reload(deadline);
    }
    CommitReading reading =
        Deadlines.pollFor(
            pause,
            POLL,
            () -> CommitReading.read(instance, deadline),
            seen -> isInForce(wanted, seen));
    if (!isInForce(wanted, reading)) {
      return now.reloadDue.expired()
          ? Outcome.failed(
              "a reload does not change %s: %s"
                  .formatted(CommitSetting.NAMES, server.value(WHY_NOT_RELOADED, deadline)))
          : Outcome.inProgress("PostgreSQL has not reloaded its configuration yet");
    }
    if (wanted == null || wanted.sites().isEmpty()) {
      return Outcome.done(
          wanted == null ? "the operator's setting is in force" : "commits wait for no standby");
    }
    reading
        .whyUnreliable()
        .ifPresent(
            why -> {
              throw new DeviceException(why);
            });
    return confirm(now, pause, deadline)
        ? Outcome.done("commits wait for " + String.join(", ", wanted.sites()))
        : Outcome.inProgress("confirming that commits wait");
  }

  /** Proves that commits wait, and then gives the standbys something new to confirm. */
  private boolean confirm(Change now, Deadline pause, Deadline deadline) {
    if (now.proof == null) {
      now.proof = new CommitWaitProof(server);
    }
    if (!now.proof.advance(pause, deadline)) {
      return false;
    }
    if (now.writtenBefore == null) {
      now.writtenBefore = CommitReading.read(instance, deadline).written();
      // A transaction with an id and no change writes a commit record, and waits for no standby.
      server.psql(deadline).query(deadline, "begin read write", "select txid_current()", "commit");
    }
    long before = now.writtenBefore;
    return Deadlines.pollUntil(
        pause, POLL, () -> CommitReading.read(instance, deadline).written() > before);
  }

  private static boolean isInForce(@Nullable CommitSetting wanted, CommitReading reading) {
    return wanted == null ? !reading.marked() : reading.managed().equals(Optional.of(wanted));
  }

  /**
   * Gives a server that is about to become the primary its setting. The caller holds the change
   * lock, and has permitted the server to start, since a reload is ignored without the permit.
   */
  void beforePromotion(Call call) {
    Optional<PidFile> running = instance.postmaster().running().filter(file -> !file.stopping());
    if (call.group() == null
        || (running.isPresent()
            && ControlData.stateOf(directory) == ControlData.State.PRODUCTION)) {
      return;
    }
    CommitSetting wanted = wanted(call);
    boolean mustWait = wanted != null && !wanted.sites().isEmpty();
    boolean waited = !ConfigFiles.read(instance).value(CommitSetting.NAMES).isBlank();
    // The usual case under sync needs no write, so it works on a full disk too.
    if (wanted != null && !mustWait && !waited) {
      return;
    }
    if (CommitSetting.write(directory, wanted) && running.isPresent()) {
      server.reloadWithoutSql(call.deadline());
      if (mustWait && !waited) {
        awaitCheckpointer(call.deadline());
      }
    }
  }

  /** For a standby that {@link #prepareStandby} has not reached. It may answer no SQL. */
  private void awaitCheckpointer(Deadline deadline) {
    try {
      if (server.isOpen()) {
        server.value(
            "checkpoint", Deadlines.cappedAt(Deadlines.share(deadline, 4), RESTARTPOINT_TIME));
      }
    } catch (DeviceException slowOrRefused) {
      // No site is in sync until the new primary's node has proven that commits wait.
    }
  }

  /** Routine work on a server in either role. It gives way to any other change. */
  Outcome maintain(Call call) {
    Outcome done = Outcome.done("synchronous replication is in order");
    if (call.group() == null || !server.isOpen() || changeLock.isLocked()) {
      return done;
    }
    try {
      if (call.upstream() != null) {
        prepareStandby(call);
      } else if (wanted(call) != null) {
        endAbandonedSenders(call);
      }
    } catch (DeviceException e) {
      if (server.isOpen()
          && !changeLock.isLocked()
          && directory.has(DataDirectory.STANDBY_SIGNAL) == (call.upstream() != null)) {
        throw e;
      }
    }
    return done;
  }

  /**
   * Gives a standby its name. In a strict plan it also gets a setting that waits for the owner's
   * site, so that its checkpointer has taken one up long before a promotion.
   */
  private void prepareStandby(Call call) {
    boolean strict = Objects.requireNonNull(call.group()).strict();
    CommitSetting ahead =
        strict ? new CommitSetting(Set.of(Objects.requireNonNull(call.upstream()).site())) : null;
    boolean renamed = changeFiles(call, true, () -> rename(call));
    if (changeFiles(call, true, () -> CommitSetting.write(directory, ahead)) || renamed) {
      server.reload(call.deadline());
    }
  }

  /** Changes only the name, since the rest of the link is known to work. */
  private boolean rename(Call call) {
    Conninfo link = Conninfo.parse(ConfigFiles.read(instance).value("primary_conninfo"));
    Conninfo named = StandbyName.applyTo(link, call);
    if (link.values().isEmpty() || named.equals(link)) {
      return false;
    }
    new ReplicationLink(named, true).save(directory);
    return true;
  }

  /**
   * After a standby's host has crashed, its old WAL sender stays until wal_sender_timeout, and
   * commits may wait for that one instead of the new one.
   */
  private void endAbandonedSenders(Call call) {
    CommitReading reading = CommitReading.read(instance, call.deadline());
    for (String site : peers(call)) {
      List<Sender> senders = reading.sendersOf(site);
      for (Sender old : senders) {
        Sender newest = senders.get(senders.size() - 1);
        if (old.address().equals(newest.address())
            && old.flushed() < newest.flushed()
            && sendersAtLastUpkeep.contains(old)) {
          server.value("select pg_terminate_backend(" + old.pid() + ")", call.deadline());
        }
      }
    }
    sendersAtLastUpkeep = reading.senders();
  }

  /** Only files are written under the lock, so a server that hangs cannot hold up a fence. */
  private boolean changeFiles(Call call, boolean asStandby, BooleanSupplier write) {
    if (!Deadlines.tryLock(changeLock, LOCK_WAIT)) {
      throw new DeviceException("the server is being fenced, promoted or restarted");
    }
    try {
      instance.requireNoRewriteInProgress();
      if (directory.has(DataDirectory.STANDBY_SIGNAL) != asStandby || directory.isPromoting()) {
        throw new DeviceException(asStandby ? "it is no standby" : "a fence of it has begun");
      }
      if (!asStandby) {
        gate.requireNoLaterFence(call);
      }
      return write.getAsBoolean();
    } finally {
      changeLock.unlock();
    }
  }

  private static @Nullable CommitSetting wanted(Call call) {
    ReplicationGroup group = call.group();
    return group == null || group.required() == null ? null : new CommitSetting(group.required());
  }

  private static List<String> peers(Call call) {
    ReplicationGroup group = call.group();
    return group == null ? List.of() : group.peers().stream().map(Upstream::site).toList();
  }
}
