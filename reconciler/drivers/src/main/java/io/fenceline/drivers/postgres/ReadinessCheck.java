package io.fenceline.drivers.postgres;

import io.fenceline.driver.Call;
import io.fenceline.driver.Deadline;
import io.fenceline.driver.Readiness;
import io.fenceline.drivers.support.Waiting;
import java.time.Duration;
import java.util.List;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/**
 * How a standby keeps up with the owner. Every answer rests on a reply that the owner has just
 * given.
 */
final class ReadinessCheck implements AutoCloseable {
  private static final Duration DEFAULT_QUIET_LIMIT = Duration.ofSeconds(45);
  private static final Duration OWNER_TIME = Duration.ofSeconds(4);
  private static final Duration AGREEMENT_LASTS = Duration.ofMinutes(10);
  private static final Duration DISAGREEMENT_LASTS = Duration.ofSeconds(10);

  /** PostgreSQL's default. An owner that has fewer gets its WAL sender back after each reading. */
  private static final int AMPLE_WAL_SENDERS = 10;

  /** Histories that agreed go on agreeing while one receiver streams between the same timelines. */
  private record Subject(
      long receiver, String owner, List<Lsn> ownSwitches, List<Lsn> ownersSwitches) {}

  private record Verdict(Subject subject, Optional<Lsn> split, Deadline expiry) {}

  private record Seen(History history, long receiver) {}

  private final Instance instance;
  private final LocalServer server;
  private final PsqlSession ownerSession = new PsqlSession(Duration.ofHours(1));
  private volatile @Nullable Verdict lastVerdict;
  private volatile @Nullable Seen lastSeen;

  ReadinessCheck(Instance instance) {
    this.instance = instance;
    this.server = instance.server();
  }

  Readiness read(Call call) {
    Deadline deadline = call.deadline();
    instance.requireUnsealed();
    ServerState before = server.state(Waiting.within(deadline, OWNER_TIME));
    if (!before.inRecovery()) {
      ownerSession.disconnect();
      return Readiness.notReady("running as a primary");
    }
    LocalWal wal = wal(before, deadline);
    Conninfo link =
        Link.of(instance, Conninfo.parse(server.primaryConninfo(deadline)), call).conninfo();
    Owner direct = Owner.of(instance, link, deadline);
    Owner owner = direct.through(ownerSession);
    Deadline contact = Waiting.within(deadline, OWNER_TIME);
    List<String> settings =
        owner.replication().ask(contact, "SHOW max_wal_senders", "SHOW synchronous_standby_names");
    History theirs;
    try {
      theirs = owner.history(contact);
    } finally {
      // A receiver that is trying to connect may need this very WAL sender.
      if (before.receiver().isEmpty() || Integer.parseInt(settings.get(0)) < AMPLE_WAL_SENDERS) {
        ownerSession.disconnect();
      }
    }
    // Read after the owner, so that the time between the two readings adds no lag.
    ServerState state = server.state(deadline);
    Optional<Lsn> split = split(wal, before, direct, theirs, deadline);
    long lag = theirs.end().past(split.orElse(state.end()));
    Optional<String> fault =
        split
            .map(at -> "its history left the owner's at " + at)
            .or(
                () ->
                    receiver(state) != 0 && receiver(state) != receiver(before)
                        ? Optional.of("it has only just connected")
                        : fault(state, theirs, lag));
    // Whatever the owner's default synchronous_commit is, a session can turn it on.
    Optional<Readiness.CommitQuorum> quorum =
        settings.get(1).isBlank()
            ? Optional.empty()
            : SynchronousNames.quorum(settings.get(1), applicationName(link, deadline));
    return new Readiness(
        fault.isEmpty(),
        lag,
        fault.orElse("streaming") + "; " + lag + " bytes behind " + owner.address(),
        quorum.orElse(null));
  }

  @Override
  public void close() {
    ownerSession.close();
  }

  /**
   * Asking for the timeline takes a connection of its own, so it is asked only if it may have
   * changed.
   */
  private LocalWal wal(ServerState state, Deadline deadline) {
    Seen seen = lastSeen;
    if (seen != null
        && seen.receiver() == receiver(state)
        && state
            .receiver()
            .map(receiver -> receiver.timeline() == seen.history().timeline())
            .orElse(state.end().equals(seen.history().end()))) {
      return new LocalWal(
          instance.directory(), seen.history().upTo(state.end()), state.segmentBytes());
    }
    LocalWal wal = server.wal(state, deadline);
    lastSeen = new Seen(wal.history(), receiver(state));
    return wal;
  }

  /** Where the standby's history left the owner's, if it has. */
  private Optional<Lsn> split(
      LocalWal wal, ServerState state, Owner owner, History theirs, Deadline deadline) {
    Subject subject =
        new Subject(
            receiver(state),
            owner.address() + " " + theirs.cluster(),
            switches(wal.history()),
            switches(theirs));
    Verdict verdict = lastVerdict;
    if (verdict == null
        || !verdict.subject().equals(subject)
        || verdict.expiry().expired()
        || (verdict.split().isEmpty() && state.end().isPast(theirs.end()))) {
      Optional<Lsn> split =
          Optional.of(Fork.between(wal, owner, theirs, deadline).position())
              .filter(state.end()::isPast);
      verdict =
          new Verdict(
              subject,
              split,
              Deadline.after(split.isEmpty() ? AGREEMENT_LASTS : DISAGREEMENT_LASTS));
      lastVerdict = verdict;
    }
    return verdict.split();
  }

  private static List<Lsn> switches(History history) {
    return history.stretches().stream().map(History.Stretch::begin).toList();
  }

  private static long receiver(ServerState state) {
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
