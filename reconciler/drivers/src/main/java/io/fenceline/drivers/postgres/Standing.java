package io.fenceline.drivers.postgres;

import io.fenceline.driver.Call;
import io.fenceline.driver.Deadline;
import io.fenceline.driver.Outcome;
import io.fenceline.driver.Readiness;
import io.fenceline.drivers.support.Waiting;
import java.time.Duration;
import java.util.List;
import java.util.Optional;
import java.util.OptionalLong;
import java.util.function.BooleanSupplier;

/** Where a standby stands: its position, whether it has reached one, and how it keeps up. */
final class Standing {
  private static final Duration POLL = Duration.ofMillis(10);
  private static final Duration DEFAULT_QUIET_LIMIT = Duration.ofSeconds(45);

  private final Instance instance;
  private final LocalServer server;

  Standing(Instance instance) {
    this.instance = instance;
    this.server = instance.server();
  }

  /** A standby answers queries before it has replayed all that it has, so this waits for that. */
  Position position(Deadline deadline) {
    instance.requireUnsealed();
    History history =
        server.history(server.awaitStandby(ServerState::exhausted, deadline), deadline);
    return new Position(history.cluster(), history.last());
  }

  Outcome reach(Position position, Deadline deadline) {
    instance.requireUnsealed();
    BooleanSupplier reached =
        () -> {
          ServerState state = server.state(deadline);
          if (position.isIn(server.history(state, deadline))) {
            return true;
          }
          if (state.receiver().isEmpty()) {
            // The old owner serves the rest of its WAL as a standby, once this one connects again.
            server.reload(deadline);
          }
          return false;
        };
    if (Waiting.until(Waiting.shortOf(deadline), POLL, reached)) {
      return Outcome.done("replayed up to " + position.last().end());
    }
    Lsn end = server.state(deadline).end();
    return Outcome.failed(
        "replayed up to "
            + end
            + ", which is "
            + position.last().end().past(end)
            + " bytes short of "
            + position);
  }

  /** WAL that has arrived counts before it is replayed, since a promotion replays it all. */
  OptionalLong progress(Deadline deadline) {
    if (!server.state(deadline).inRecovery()) {
      return OptionalLong.empty();
    }
    List<String> held =
        server
            .psql(deadline)
            .ask(deadline, "select greatest(pg_last_wal_receive_lsn(), pg_last_wal_replay_lsn())");
    return OptionalLong.of(Lsn.parse(held.get(0)).bytes());
  }

  Readiness readiness(Call call) {
    Deadline deadline = call.deadline();
    instance.requireUnsealed();
    if (!server.state(deadline).inRecovery()) {
      return Readiness.notReady("running as a primary");
    }
    Owner owner = Owner.of(instance, Link.current(instance, call).conninfo(), deadline);
    // The owner is read first, so that the time between the two readings adds no lag.
    History theirs = owner.history(deadline);
    ServerState state = server.state(deadline);
    History mine = server.history(state, deadline);
    if (!mine.cluster().equals(theirs.cluster())) {
      return Readiness.notReady("the server at " + owner.address() + " is of another cluster");
    }
    History.Stretch shared = mine.sharedWith(theirs);
    long lag = theirs.end().past(shared.end());
    Optional<String> fault =
        !mine.last().startsLike(theirs.last()) && mine.end().isPast(shared.end())
            ? Optional.of("its history left the owner's at " + shared.end())
            : fault(state, theirs, lag);
    return new Readiness(
        fault.isEmpty(),
        lag,
        fault.orElse("streaming") + "; " + lag + " bytes behind " + owner.address());
  }

  private static Optional<String> fault(ServerState state, History owner, long lag) {
    if (state.receiver().isEmpty()) {
      return Optional.of("not streaming");
    }
    ServerState.Receiver receiver = state.receiver().get();
    if (receiver.timeline() != owner.timeline()) {
      return Optional.of(
          "on timeline " + receiver.timeline() + ", and the owner is on " + owner.timeline());
    }
    // An idle link is pinged at half the receiver's time-out, and never when that is off.
    boolean quiet =
        receiver.timeout().isZero()
            ? lag > 0 && receiver.quiet().compareTo(DEFAULT_QUIET_LIMIT) > 0
            : receiver.quiet().compareTo(receiver.timeout().multipliedBy(3).dividedBy(4)) > 0;
    return quiet
        ? Optional.of("no message from the owner for " + receiver.quiet().toSeconds() + " s")
        : Optional.empty();
  }
}
