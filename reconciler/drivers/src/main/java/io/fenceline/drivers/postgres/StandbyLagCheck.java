package io.fenceline.drivers.postgres;

import io.fenceline.driver.Call;
import io.fenceline.driver.Deadline;
import io.fenceline.driver.Readiness;
import io.fenceline.drivers.support.Deadlines;
import java.time.Duration;
import java.util.List;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/**
 * Answers the readiness call: whether a standby streams from the owner, and how far behind it is.
 * It runs every second, so it caches what is costly, but it always asks the owner for its current
 * position.
 */
final class StandbyLagCheck {
  private static final Duration DEFAULT_QUIET_LIMIT = Duration.ofSeconds(45);
  private static final Duration QUERY_TIMEOUT = Duration.ofSeconds(4);
  private static final Duration MATCH_CACHE_TIME = Duration.ofMinutes(10);
  private static final Duration DIVERGENCE_CACHE_TIME = Duration.ofSeconds(10);

  /**
   * PostgreSQL's default max_wal_senders. The connection to the owner takes one WAL sender, so if
   * the owner has fewer than this, it is closed after each reading.
   */
  private static final int AMPLE_WAL_SENDERS = 10;

  /**
   * What a cached comparison depends on. Two histories that matched go on matching while the same
   * WAL receiver streams between the same timelines.
   */
  private record ComparisonKey(
      long receiver, String owner, List<Lsn> ownSwitches, List<Lsn> ownersSwitches) {}

  private record CachedComparison(ComparisonKey subject, Optional<Lsn> split, Deadline expiry) {}

  private final PostgresInstance instance;
  private final LocalServer server;
  private volatile @Nullable CachedComparison lastComparison;

  StandbyLagCheck(PostgresInstance instance) {
    this.instance = instance;
    this.server = instance.server();
  }

  Readiness read(Call call) {
    Deadline deadline = call.deadline();
    instance.requireNoRewriteInProgress();
    ServerState before = server.routineState(Deadlines.cappedAt(deadline, QUERY_TIMEOUT));
    if (!before.inRecovery()) {
      return Readiness.notReady("running as a primary");
    }
    LocalWal wal = server.wal(before, deadline);
    Conninfo link = ReplicationLink.current(instance, call).conninfo();
    UpstreamServer owner = UpstreamServer.of(instance, link, deadline);
    Deadline contact = Deadlines.cappedAt(deadline, QUERY_TIMEOUT);
    List<String> settings =
        owner
            .replication()
            .unlessJustRefused()
            .query(contact, "SHOW max_wal_senders", "SHOW synchronous_standby_names");
    WalHistory theirs;
    try {
      theirs = owner.primaryHistory(contact);
    } finally {
      // Free the owner's WAL sender if the standby may need it to reconnect.
      if (before.receiver().isEmpty() || Integer.parseInt(settings.get(0)) < AMPLE_WAL_SENDERS) {
        owner.replication().disconnect();
      }
    }
    // Read the standby after the owner, so that the time between the two readings adds no lag.
    ServerState state = server.state(deadline);
    Optional<Lsn> split = divergencePoint(wal, before, owner, theirs, deadline);
    long lag = theirs.end().bytesPast(split.orElse(state.end()));
    Optional<String> fault =
        split
            .map(at -> "its history diverged from the owner's at " + at)
            .or(
                () ->
                    receiverPid(state) != 0 && receiverPid(state) != receiverPid(before)
                        ? Optional.of("it has only just connected")
                        : streamingProblem(state, theirs, lag));
    // Whatever the owner's default synchronous_commit is, a session can turn it on.
    Optional<Readiness.CommitQuorum> quorum =
        settings.get(1).isBlank()
            ? Optional.empty()
            : SynchronousStandbyNames.quorum(settings.get(1), applicationName(link, deadline));
    return new Readiness(
        fault.isEmpty(),
        lag,
        fault.orElse("streaming") + "; " + lag + " bytes behind " + owner.address(),
        quorum.orElse(null));
  }

  /** Where the standby's history left the owner's, if it has. */
  private Optional<Lsn> divergencePoint(
      LocalWal wal, ServerState state, UpstreamServer owner, WalHistory theirs, Deadline deadline) {
    ComparisonKey comparisonKey =
        new ComparisonKey(
            receiverPid(state),
            owner.address() + " " + theirs.systemId(),
            timelineSwitches(wal.history()),
            timelineSwitches(theirs));
    CachedComparison cachedComparison = lastComparison;
    if (cachedComparison == null
        || !cachedComparison.subject().equals(comparisonKey)
        || cachedComparison.expiry().expired()
        || (cachedComparison.split().isEmpty() && state.end().isPast(theirs.end()))) {
      Optional<Lsn> split =
          Optional.of(ForkPoint.between(wal, owner, theirs, deadline).position())
              .filter(state.end()::isPast);
      cachedComparison =
          new CachedComparison(
              comparisonKey,
              split,
              Deadline.after(split.isEmpty() ? MATCH_CACHE_TIME : DIVERGENCE_CACHE_TIME));
      lastComparison = cachedComparison;
    }
    return cachedComparison.split();
  }

  private static List<Lsn> timelineSwitches(WalHistory history) {
    return history.spans().stream().map(WalHistory.TimelineSpan::begin).toList();
  }

  private static long receiverPid(ServerState state) {
    return state.receiver().map(ServerState.Receiver::pid).orElse(0L);
  }

  private String applicationName(Conninfo link, Deadline deadline) {
    return link.get("application_name")
        .filter(name -> !name.isEmpty())
        .or(
            () ->
                Optional.of(server.setting("cluster_name", deadline))
                    .filter(name -> !name.isEmpty()))
        .orElse("walreceiver");
  }

  private static Optional<String> streamingProblem(ServerState state, WalHistory owner, long lag) {
    if (state.receiver().isEmpty()) {
      return Optional.of("not streaming");
    }
    ServerState.Receiver receiver = state.receiver().get();
    if (receiver.timeline() != owner.timeline()) {
      return Optional.of(
          "on timeline " + receiver.timeline() + ", and the owner is on " + owner.timeline());
    }
    // PostgreSQL pings an idle link after half of wal_receiver_timeout, so a longer silence means a
    // broken link. With the time-out off there are no pings, and silence counts only with lag.
    boolean quiet =
        receiver.timeout().isZero()
            ? lag > 0 && receiver.quiet().compareTo(DEFAULT_QUIET_LIMIT) > 0
            : receiver.quiet().compareTo(receiver.timeout().multipliedBy(3).dividedBy(4)) > 0;
    return quiet
        ? Optional.of("no message from the owner for " + receiver.quiet().toSeconds() + " s")
        : Optional.empty();
  }
}
