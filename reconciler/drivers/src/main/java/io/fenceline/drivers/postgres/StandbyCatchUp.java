package io.fenceline.drivers.postgres;

import io.fenceline.driver.Call;
import io.fenceline.driver.Deadline;
import io.fenceline.driver.DeviceException;
import io.fenceline.driver.Outcome;
import io.fenceline.drivers.support.Deadlines;
import io.fenceline.drivers.support.DeviceErrors;
import io.fenceline.drivers.support.DeviceText;
import java.time.Duration;
import java.util.Optional;
import java.util.function.Function;
import java.util.function.Supplier;

/**
 * One {@code reach} call: before a promotion, waits until the standby has replayed all the WAL of
 * the fenced site. If the standby does not stream from that site, it is pointed there, once the two
 * histories are known not to have diverged.
 */
final class StandbyCatchUp {
  private static final Duration POLL = Duration.ofMillis(10);

  /**
   * How long a standby gets to connect by itself, and the pause between attempts to redirect it.
   */
  private static final Duration CONNECT_TIME = Duration.ofSeconds(1);

  private final PostgresInstance instance;
  private final LocalServer server;
  private final ServerRole role;
  private final Call call;
  private final Deadline deadline;
  private final WalPosition position;
  private final Function<Supplier<Outcome>, Outcome> withChangeLock;
  private Deadline nextAttempt = Deadline.after(Duration.ZERO);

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
      if (redirected) {
        // If this fails, the next rejoin restores the slot.
        Outcome unused = withChangeLock.apply(() -> DeviceErrors.catchAsOutcome(this::restoreSlot));
      }
    }
  }

  /** The outcome, or empty if the standby may still get there. */
  private Optional<Outcome> step() {
    ServerState state = server.state(deadline);
    LocalWal wal = server.wal(state, deadline);
    WalPosition.Relation relation = position.relationOf(wal);
    if (relation == WalPosition.Relation.HOLDS) {
      return Optional.of(Outcome.done("replayed up to " + position.last().end()));
    } else if (relation == WalPosition.Relation.DIVERGED) {
      return Optional.of(diverged(wal));
    } else if (!state.inRecovery()) {
      return Optional.of(
          Outcome.failed("it is running as a primary, and lacks " + position.describe()));
    }
    if (state.receiver().isEmpty()) {
      // The fenced owner now runs as a standby and can serve the rest of its WAL. A reload makes
      // this standby reconnect at once.
      server.reload(deadline);
    }
    if (call.upstream() == null || redirected || !nextAttempt.expired()) {
      return Optional.empty();
    }
    try {
      return connect(state, wal);
    } catch (DeviceException e) {
      // It may have the WAL already, and only need time to replay it.
      lastProblem = "; " + DeviceText.messageOf(e);
      return Optional.empty();
    } finally {
      firstAttempt = false;
      nextAttempt = Deadline.after(CONNECT_TIME);
    }
  }

  private Optional<Outcome> connect(ServerState state, LocalWal wal) {
    ReplicationLink link = ReplicationLink.current(instance, call);
    String present = server.setting("primary_conninfo", deadline);
    boolean follows =
        !present.isEmpty() && Conninfo.parse(present).address().equals(link.conninfo().address());
    if (follows && firstAttempt) {
      return Optional.empty();
    }
    if (state.receiver().isEmpty() && !state.replayedAllWal()) {
      // It is still replaying its own WAL, so its history cannot be compared yet.
      return Optional.empty();
    }
    UpstreamServer source = UpstreamServer.of(instance, link.conninfo(), deadline);
    Deadline limit = Deadlines.justBefore(deadline);
    if (state
        .end()
        .isPast(ForkPoint.between(wal, source, source.historyInAnyRole(limit), limit).position())) {
      return Optional.of(diverged(wal));
    }
    if (!follows || state.receiver().isEmpty()) {
      Outcome change = withChangeLock.apply(() -> streamFrom(link, wal.history().timeline()));
      lastProblem = "; " + change.detail();
    }
    return Optional.empty();
  }

  private Outcome streamFrom(ReplicationLink link, long comparedTimeline) {
    if (!role.isStandby(deadline)) {
      return Outcome.failed("it is no longer a standby");
    }
    // It may have been promoted and fenced again while this call waited for its turn.
    if (server.wal(server.state(deadline), deadline).history().timeline() != comparedTimeline) {
      return Outcome.failed("its timeline has changed since it was compared");
    }
    link.save(instance.directory());
    redirected = true;
    // Stream without a slot. The source may lack this one, and a slot created there would retain
    // WAL for ever.
    ReplicationLink.suspendSlot(instance.directory());
    instance.postmaster().restartIfStartedWithOverrides(deadline);
    server.reload(deadline);
    return Outcome.done(
        "it was told to stream from " + link.conninfo().address() + ", and its log has more");
  }

  /**
   * Restores the slot setting without a reload, which would break the stream just before the
   * promotion.
   */
  private Outcome restoreSlot() {
    ReplicationLink.resumeSlot(instance.directory());
    return Outcome.done("it asks for its slot again");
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
    Lsn end = server.state(deadline).end();
    return Outcome.failed(
        "replayed up to "
            + end
            + ", which is "
            + position.last().end().bytesPast(end)
            + " bytes short of "
            + position.describe()
            + lastProblem);
  }
}
