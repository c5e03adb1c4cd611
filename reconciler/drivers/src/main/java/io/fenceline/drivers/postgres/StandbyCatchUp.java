package io.fenceline.drivers.postgres;

import io.fenceline.driver.Call;
import io.fenceline.driver.ConfigurationException;
import io.fenceline.driver.Deadline;
import io.fenceline.driver.DeviceException;
import io.fenceline.driver.Outcome;
import io.fenceline.drivers.support.Deadlines;
import io.fenceline.drivers.support.DeviceErrors;
import io.fenceline.drivers.support.DeviceText;
import java.time.Duration;
import java.util.List;
import java.util.Optional;
import java.util.function.Function;
import java.util.function.Supplier;

/**
 * One {@code reach} call: before a promotion, waits until the standby holds all the WAL of the
 * fenced site. If the standby does not stream from that site, it is pointed there, once the two
 * histories are known not to have diverged.
 *
 * <p>It waits for replay while replay makes progress. If replay stands still, or the server cannot
 * be queried, it is enough that the WAL is on the standby's disk: {@link ServerPromotion} gets it
 * replayed.
 */
final class StandbyCatchUp {
  private static final Duration POLL = Duration.ofMillis(3);

  /** After a clean stop, replay is normally over sooner, and the files need not be read at all. */
  private static final Duration FIRST_LOOK = Duration.ofMillis(30);

  private static final Duration LOOK_INTERVAL = Duration.ofMillis(100);

  /** Replay that has not advanced for this long stands still. */
  private static final Duration STANDSTILL = Duration.ofSeconds(1);

  /**
   * How long a standby gets to connect by itself, and the pause between attempts to redirect it.
   */
  private static final Duration CONNECT_TIME = Duration.ofSeconds(1);

  private static final List<String> NO_DELAY =
      List.of("recovery_min_apply_delay = 0 # while Fenceline catches up");

  private final PostgresInstance instance;
  private final LocalServer server;
  private final ServerRole role;
  private final Call call;
  private final Deadline deadline;
  private final WalPosition position;
  private final Function<Supplier<Outcome>, Outcome> withChangeLock;
  private final ReplayObstacles obstacles;
  private Deadline nextAttempt = Deadline.after(Duration.ZERO);
  private Deadline nextLook = Deadline.after(FIRST_LOOK);
  private Deadline standstill = Deadline.after(STANDSTILL);
  private Lsn replayed = Lsn.START;

  /** The end of the source's WAL, once it has answered. */
  private Optional<Lsn> sourceEnd = Optional.empty();

  private boolean unblocked;
  private boolean firstAttempt = true;
  private boolean redirected;
  private String lastProblem = "";

  /**
   * @param withChangeLock runs each change to the server, so that none overlaps a promotion
   */
  StandbyCatchUp(
      PostgresInstance instance,
      ServerRole role,
      Call call,
      WalPosition position,
      Function<Supplier<Outcome>, Outcome> withChangeLock) {
    this.instance = instance;
    this.server = instance.server();
    this.role = role;
    this.obstacles = new ReplayObstacles(instance);
    this.call = call;
    this.deadline = call.deadline();
    this.position = position;
    this.withChangeLock = withChangeLock;
  }

  Outcome run() {
    instance.requireNoRewriteInProgress();

    try {
      return Deadlines.pollFor(
              Deadlines.justBefore(deadline), POLL, this::step, Optional::isPresent)
          .orElseGet(this::timedOut);
    } finally {
      if (redirected || unblocked) {
        // If this fails, the next rejoin restores the slot.
        Outcome unused =
            withChangeLock.apply(() -> DeviceErrors.catchAsOutcome(this::restoreSettings));
      }
    }
  }

  /** The outcome, or empty if the standby may still get there. */
  private Optional<Outcome> step() {
    Optional<Replay> replay = queryReplay();
    if (replay.isPresent()) {
      ServerState state = replay.get().state();
      if (!state.end().equals(replayed)) {
        replayed = state.end();
        standstill = Deadline.after(STANDSTILL);
      }
      WalPosition.Relation relation = position.relationOf(replay.get().wal());
      if (relation == WalPosition.Relation.HOLDS) {
        // The source may have WAL of open transactions after the position. If it is left with
        // that, it needs a rewind, so the standby gets a moment to fetch it.
        return sourceEnd.filter(end -> end.isPast(replayed) && !standstill.expired()).isPresent()
            ? Optional.empty()
            : Optional.of(Outcome.done("replayed up to " + position.last().end()));
      } else if (relation == WalPosition.Relation.DIVERGED) {
        return Optional.of(diverged(replay.get().wal()));
      } else if (!state.inRecovery()) {
        return Optional.of(
            Outcome.failed("it is running as a primary, and lacks " + position.describe()));
      } else if (state.receiver().isPresent() && !standstill.expired()) {
        return Optional.empty();
      }
    }
    if (!nextLook.expired()) {
      return Optional.empty();
    }
    try {
      return lookAtFiles(replay.map(Replay::state));
    } finally {
      nextLook = Deadline.after(LOOK_INTERVAL);
    }
  }

  private record Replay(ServerState state, LocalWal wal) {}

  /** Empty for a standby that cannot be queried. */
  private Optional<Replay> queryReplay() {
    if (instance.postmaster().running().filter(file -> !file.ready()).isPresent()
        && role.isStandby()) {
      return Optional.empty();
    }
    try {
      ServerState state = server.state(deadline);
      return Optional.of(new Replay(state, server.wal(state, deadline)));
    } catch (DeviceException e) {
      // A server that does not answer in time may be frozen, and could then not be promoted.
      if (ServerRole.hasNoFreeConnection(e) && role.isStandby()) {
        return Optional.empty();
      }
      throw e;
    }
  }

  private Optional<Outcome> lookAtFiles(Optional<ServerState> state) {
    LocalWal stored = StoredWal.read(instance, deadline).wal();
    WalPosition.Relation relation = position.relationOf(stored);
    if (relation == WalPosition.Relation.HOLDS && willReplay(stored)) {
      return state.isEmpty() || (standstill.expired() && !state.get().replayedAllWal())
          ? Optional.of(Outcome.done("received up to " + position.last().end()))
          : Optional.empty();
    } else if (relation == WalPosition.Relation.DIVERGED && state.isEmpty()) {
      return Optional.of(diverged(stored));
    }
    boolean receiving = state.flatMap(ServerState::receiver).isPresent();
    if (!receiving) {
      // A reload makes this standby reconnect at once, if the source runs as a standby by now.
      reload(state);
    }
    if (sourceEnd.isPresent()
        && standstill.expired()
        && !receiving
        && state.filter(ServerState::replayedAllWal).isEmpty()) {
      lastProblem = "; " + withChangeLock.apply(() -> unblockReplay(state)).detail();
    }
    if (call.upstream() == null || redirected || !nextAttempt.expired()) {
      return Optional.empty();
    }
    try {
      return connect(state, stored);
    } catch (DeviceException e) {
      lastProblem = "; " + DeviceText.messageOf(e);
      // The source is probably stopped. It is started once this call has failed.
      return !(e instanceof ConfigurationException) && sourceEnd.isEmpty()
          ? Optional.of(shortOfPosition("received", stored.history().end()))
          : Optional.empty();
    } finally {
      firstAttempt = false;
      nextAttempt = Deadline.after(CONNECT_TIME);
    }
  }

  /** A standby that is kept on one timeline does not replay the files of a later one. */
  private boolean willReplay(LocalWal stored) {
    return List.of("", "latest")
            .contains(ConfigFiles.read(instance).value("recovery_target_timeline"))
        || ControlData.read(instance.programs(), deadline).timeline()
            == stored.history().timeline();
  }

  private void reload(Optional<ServerState> state) {
    if (state.isPresent()) {
      server.reload(deadline);
    } else {
      server.reloadWithoutSql(deadline);
    }
  }

  /** A standby connects to its source only when it has replayed all the WAL that it has. */
  private Outcome unblockReplay(Optional<ServerState> state) {
    if (!role.isStandby()) {
      return Outcome.failed("it is no longer a standby");
    }
    unblocked = true;
    AutoConf.append(instance.directory(), NO_DELAY);
    if (state.isPresent()) {
      server.value("select pg_wal_replay_resume()", deadline);
    }
    obstacles.endConflictingQueries();
    if (obstacles.restoreCommandHangs()) {
      obstacles.restartWithoutRestoreCommand(deadline);
    }
    return Outcome.done("its replay stands still, and its log may say why");
  }

  private Optional<Outcome> connect(Optional<ServerState> state, LocalWal stored) {
    ReplicationLink link =
        state.isPresent()
            ? ReplicationLink.current(instance, call)
            : ReplicationLink.configured(instance, call);
    UpstreamServer source = UpstreamServer.of(instance, link.conninfo(), deadline);
    Deadline limit = Deadlines.justBefore(deadline);
    WalHistory theirs = source.historyInAnyRole(limit);
    sourceEnd = Optional.of(theirs.end());
    String present =
        state.isPresent()
            ? server.setting("primary_conninfo", deadline)
            : ConfigFiles.read(instance).value("primary_conninfo");
    boolean follows =
        !present.isEmpty() && Conninfo.parse(present).address().equals(link.conninfo().address());
    if (follows && firstAttempt) {
      return Optional.empty();
    }
    Lsn fork = ForkPoint.between(stored, source, theirs, limit).position();
    if (stored.history().end().isPast(fork)) {
      // A source that has just started may still be replaying its own WAL.
      return theirs.end().isPast(fork) ? Optional.of(diverged(stored)) : Optional.empty();
    }
    if (!follows || state.flatMap(ServerState::receiver).isEmpty()) {
      Outcome change = withChangeLock.apply(() -> streamFrom(link, stored.history().timeline()));
      lastProblem = "; " + change.detail();
    }
    return Optional.empty();
  }

  private Outcome streamFrom(ReplicationLink link, long comparedTimeline) {
    if (!role.isStandby()) {
      return Outcome.failed("it is no longer a standby");
    }
    // It may have been promoted and fenced again while this call waited for its turn.
    LocalWal stored = StoredWal.read(instance, deadline).wal();
    if (stored.history().timeline() != comparedTimeline) {
      return Outcome.failed("its timeline has changed since it was compared");
    }
    if (!new UnarchivedWal(instance)
        .save(stored, stored.history().end(), false, deadline, deadline)) {
      return Outcome.failed("it is still saving WAL that is not archived");
    }
    link.save(instance.directory());
    redirected = true;
    // Stream without a slot. The source may lack this one, and a slot created there would retain
    // WAL for ever.
    ReplicationLink.suspendSlot(instance.directory());
    if (StartOptions.hadOverrides(instance.directory())) {
      new StandbyStarter(instance).restart(List.of(), deadline);
    } else {
      server.reloadWithoutSql(deadline);
    }
    return Outcome.done(
        "it was told to stream from " + link.conninfo().address() + ", and its log has more");
  }

  /** Does not reload, which would break the stream just before the promotion. */
  private Outcome restoreSettings() {
    ReplicationLink.resumeSlot(instance.directory());
    AutoConf.remove(instance.directory(), NO_DELAY);
    obstacles.putBackRestoreCommand();
    return Outcome.done("it has its own settings again");
  }

  private Outcome diverged(LocalWal wal) {
    return Outcome.diverged(
        "its history, which ends at "
            + wal.history().end()
            + " on timeline "
            + wal.history().timeline()
            + ", has diverged and can never reach "
            + position.describe());
  }

  private Outcome timedOut() {
    return replayed.equals(Lsn.START)
        ? shortOfPosition("received", StoredWal.read(instance, deadline).end())
        : shortOfPosition("replayed", replayed);
  }

  private Outcome shortOfPosition(String verb, Lsn end) {
    return Outcome.failed(
        verb
            + " up to "
            + end
            + ", which is "
            + position.last().end().bytesPast(end)
            + " bytes short of "
            + position.describe()
            + lastProblem);
  }
}
