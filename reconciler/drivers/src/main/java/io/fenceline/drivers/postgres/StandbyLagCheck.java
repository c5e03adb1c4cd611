package io.fenceline.drivers.postgres;

import io.fenceline.driver.Call;
import io.fenceline.driver.ConfigurationException;
import io.fenceline.driver.Deadline;
import io.fenceline.driver.DeviceException;
import io.fenceline.driver.Readiness;
import io.fenceline.driver.Readiness.Qualifier;
import io.fenceline.driver.Upstream;
import io.fenceline.drivers.postgres.PromotabilityCheck.OwnerSettings;
import io.fenceline.drivers.support.Deadlines;
import io.fenceline.drivers.support.DeviceText;
import io.fenceline.drivers.support.NoAnswerException;
import java.io.IOException;
import java.net.InetSocketAddress;
import java.net.Proxy;
import java.net.Socket;
import java.time.Duration;
import java.util.List;
import java.util.Objects;
import java.util.Optional;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * Answers the readiness call: whether a standby streams from the owner, how far behind it is, and
 * whether {@link PromotabilityCheck} finds anything. It runs every second, so it caches what is
 * costly, but it always asks the owner for its current position.
 */
final class StandbyLagCheck {
  private static final Duration DEFAULT_QUIET_LIMIT = Duration.ofSeconds(45);
  private static final Duration QUERY_TIMEOUT = Duration.ofSeconds(4);
  private static final Duration COMPARISON_TIMEOUT = Duration.ofSeconds(30);
  private static final Duration RECENT_MESSAGE = Duration.ofSeconds(1);
  private static final Duration LINK_CACHE_TIME = Duration.ofMinutes(1);
  private static final Duration MATCH_CACHE_TIME = Duration.ofMinutes(10);
  private static final Duration DIVERGENCE_CACHE_TIME = Duration.ofSeconds(10);

  /**
   * PostgreSQL's default max_wal_senders. The connection to the owner takes one WAL sender, so if
   * the owner has fewer than this, it is closed after each reading.
   */
  private static final int AMPLE_WAL_SENDERS = 10;

  private static final String[] OWNER_QUERIES =
      Stream.concat(
              Stream.of(
                  "in_hot_standby", "synchronous_standby_names", "default_transaction_read_only"),
              ConfiguredSettings.STANDBY_LIMITS.stream())
          .map(name -> "SHOW " + name)
          .toArray(String[]::new);

  /**
   * What a cached comparison depends on. Two histories that matched go on matching while the same
   * WAL receiver streams between the same timelines.
   */
  private record ComparisonKey(
      long receiver, String owner, List<Lsn> ownSwitches, List<Lsn> ownersSwitches) {}

  private record CachedComparison(ComparisonKey subject, Optional<Lsn> split, Deadline expiry) {}

  private record CachedLink(@Nullable Upstream upstream, Conninfo link, Deadline expiry) {}

  /** The owner's answers in one reading. */
  private record OwnerView(
      String address, WalHistory history, String synchronousNames, OwnerSettings settings) {}

  private final PostgresInstance instance;
  private final LocalServer server;
  private final PromotabilityCheck promotability;
  private final ReplayMark replayMark;
  private volatile @Nullable CachedComparison lastComparison;
  private volatile @Nullable CachedLink guessedLink;
  private volatile @Nullable OwnerView lastOwner;

  StandbyLagCheck(PostgresInstance instance) {
    this.instance = instance;
    this.server = instance.server();
    this.promotability = new PromotabilityCheck(instance);
    this.replayMark = new ReplayMark(instance);
  }

  Readiness read(Call call) {
    Deadline deadline = call.deadline();
    instance.requireNoRewriteInProgress();
    ServerState state;
    try {
      state = server.routineState(Deadlines.cappedAt(deadline, QUERY_TIMEOUT));
    } catch (DeviceException e) {
      return unreadable(e, deadline);
    }
    return replayMark.check(state, ofRunningServer(state, call));
  }

  private Readiness ofRunningServer(ServerState state, Call call) {
    Deadline deadline = call.deadline();
    if (!state.inRecovery()) {
      lastOwner = null;
      return Readiness.notReady("running as a primary");
    }
    Conninfo link = link(call);
    Readiness replication = replication(state, link, deadline);
    OwnerSettings owner = lastSeenAt(link).map(OwnerView::settings).orElse(OwnerSettings.UNKNOWN);
    return promotability
        .diskProblem(deadline)
        .or(() -> promotability.serverProblem(state, owner, deadline))
        .filter(
            problem ->
                problem.qualifier() == Qualifier.CANNOT_PROMOTE
                    || replication.qualifier() != Qualifier.DIVERGED)
        .map(
            problem ->
                problem.withLagBytes(replication.lagBytes()).withQuorum(replication.quorum()))
        .orElse(replication);
  }

  private Readiness unreadable(DeviceException error, Deadline deadline) {
    Readiness failed = Readiness.notReady(DeviceText.messageOf(error));
    if (!instance.directory().has(DataDirectory.PG_VERSION)) {
      return failed;
    }
    String fix = null;
    if (error instanceof ConfigurationException) {
      fix =
          "let the node log in to the standby, or correct the target's settings; fenceline doctor tests them";
    } else if (PidFile.live(instance.directory()).isPresent()) {
      fix = "wait if it is starting or stopping; otherwise read its log";
    } else {
      failed = replayMark.checkStopped(deadline).orElse(failed);
    }
    return promotability.diskProblem(deadline).orElse(failed.withFix(fix));
  }

  /** Without a primary_conninfo the role is found by trying logins, so that result is kept. */
  private Conninfo link(Call call) {
    Conninfo configured = Conninfo.parse(server.primaryConninfo(call.deadline()));
    if (!configured.values().isEmpty()) {
      return ReplicationLink.of(instance, configured, call).conninfo();
    }
    CachedLink known = guessedLink;
    if (known == null
        || known.expiry().expired()
        || !Objects.equals(known.upstream(), call.upstream())) {
      known =
          new CachedLink(
              call.upstream(),
              ReplicationLink.of(instance, configured, call).conninfo(),
              Deadline.after(LINK_CACHE_TIME));
      guessedLink = known;
    }
    return known.link();
  }

  private Optional<OwnerView> lastSeenAt(Conninfo link) {
    return Optional.ofNullable(lastOwner).filter(owner -> owner.address().equals(link.address()));
  }

  /** Whether it streams the owner's history, and how far behind it is. */
  private Readiness replication(ServerState before, Conninfo link, Deadline deadline) {
    LocalWal wal = server.wal(before, deadline);
    UpstreamServer upstream = UpstreamServer.of(instance, link, deadline);
    // Half of the time is kept for what follows if the owner is silent.
    Deadline contact = Deadlines.cappedAt(Deadlines.share(deadline, 2), QUERY_TIMEOUT);
    Optional<OwnerView> answer;
    try {
      answer = askOwner(upstream, before, contact);
    } catch (DeviceException e) {
      return withoutOwner(e, link, deadline);
    }
    lastOwner = answer.orElse(null);
    if (answer.isEmpty()) {
      return Readiness.notReady("the server at " + link.address() + " is not a primary")
          .withFix("if that is not the owner's address, set with.host on each site's target");
    }
    OwnerView owner = answer.get();
    // Read the standby after the owner, so that the time between the two readings adds no lag.
    ServerState state = server.state(deadline);
    Optional<Lsn> split;
    try {
      split = divergencePoint(wal, before, upstream, owner.history(), deadline);
    } catch (NoAnswerException e) {
      // The comparison needs a new login, which a hung postmaster does not give.
      return withoutOwner(e, link, deadline);
    }
    long lag = owner.history().end().bytesPast(split.orElse(state.end()));
    Readiness verdict =
        split
            .map(StandbyLagCheck::diverged)
            .or(
                () ->
                    receiverPid(state) != 0 && receiverPid(state) != receiverPid(before)
                        ? Optional.of(
                            Readiness.notReady("it has only just connected")
                                .withFix("wait a moment"))
                        : streamingProblem(state, owner.history().timeline(), lag))
            .orElse(new Readiness(true, lag, "streaming"));
    // Whatever the owner's default synchronous_commit is, a session can turn it on.
    Optional<Readiness.CommitQuorum> quorum =
        owner.synchronousNames().isBlank()
            ? Optional.empty()
            : SynchronousStandbyNames.quorum(
                owner.synchronousNames(), applicationName(link, deadline));
    return verdict
        .withDetail(verdict.detail() + "; " + lag + " bytes behind " + link.address())
        .withLagBytes(lag)
        .withQuorum(quorum.orElse(null));
  }

  /** Empty if that server is a standby. */
  private static Optional<OwnerView> askOwner(
      UpstreamServer owner, ServerState own, Deadline deadline) {
    List<String> answers = owner.replication().unlessJustRefused().query(deadline, OWNER_QUERIES);
    OwnerSettings settings =
        new OwnerSettings(
            PromotabilityCheck.limitsOf(answers.subList(3, answers.size())),
            answers.get(2).equals("on"));
    try {
      return answers.get(0).equals("off")
          ? Optional.of(
              new OwnerView(
                  owner.address(), owner.historyInAnyRole(deadline), answers.get(1), settings))
          : Optional.empty();
    } finally {
      // Free the owner's WAL sender if the standby may need it to reconnect.
      if (own.receiver().isEmpty() || settings.limit("max_wal_senders") < AMPLE_WAL_SENDERS) {
        owner.replication().disconnect();
      }
    }
  }

  /**
   * The reading when the owner cannot be asked, as when its postmaster hangs or it has no free WAL
   * sender. A standby that streams on is still ready, but how far it is behind is not known.
   */
  private Readiness withoutOwner(DeviceException error, Conninfo link, Deadline deadline) {
    String why = DeviceText.messageOf(error);
    ServerState state = server.state(deadline);
    ServerState.Receiver receiver = state.receiver().orElse(null);
    Optional<CachedComparison> compared =
        Optional.ofNullable(lastComparison)
            .filter(last -> last.subject().receiver() == receiverPid(state))
            .filter(last -> last.subject().owner().startsWith(link.address() + " "));
    Optional<Lsn> split = compared.flatMap(CachedComparison::split);
    if (split.isPresent()) {
      return diverged(split.get());
    }
    boolean answered = !(error instanceof NoAnswerException);
    // A WAL receiver shows as streaming for up to a minute after the network has been cut.
    if (receiver == null
        || !(compared.isPresent() || receiver.sender().equals(link.address()))
        || !(answered
            || receiver.quiet().compareTo(RECENT_MESSAGE) < 0
            || acceptsConnections(link, deadline))) {
      return Readiness.notReady(why)
          .withFix(
              answered
                  ? "let the standby's replication role log in to the owner; fenceline doctor tests that"
                  : "check that the owner is running, and that the standby can reach "
                      + link.address());
    }
    Optional<WalHistory> known = lastSeenAt(link).map(OwnerView::history);
    long lag =
        Math.max(
            receiver.senderEnd().bytesPast(state.end()),
            known.map(history -> history.end().bytesPast(state.end())).orElse(0L));
    long timeline = Math.max(receiver.timeline(), known.map(WalHistory::timeline).orElse(0L));
    return streamingProblem(state, timeline, lag)
        .orElse(Readiness.notCompared(lag, "streaming, but the owner cannot be asked: " + why));
  }

  /** The kernel accepts a connection for a postmaster that hangs. */
  private static boolean acceptsConnections(Conninfo link, Deadline deadline) {
    String host = link.get("hostaddr").or(() -> link.get("host")).orElse("/");
    if (host.startsWith("/") || host.startsWith("@")) {
      return true;
    }
    long millis =
        Deadlines.cappedAt(Deadlines.share(deadline, 2), Duration.ofSeconds(1))
            .remaining()
            .toMillis();
    try (Socket socket = new Socket(Proxy.NO_PROXY)) {
      socket.connect(
          new InetSocketAddress(host, Integer.parseInt(link.get("port").orElse("5432"))),
          (int) Math.max(1, millis));
      return true;
    } catch (IOException | IllegalArgumentException e) {
      return false;
    }
  }

  private static Readiness diverged(Lsn at) {
    return Readiness.notReady("its history diverged from the owner's at " + at)
        .withQualifier(Qualifier.DIVERGED);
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
          Optional.of(
                  ForkPoint.between(
                          wal,
                          owner,
                          theirs,
                          Deadlines.cappedAt(Deadlines.justBefore(deadline), COMPARISON_TIMEOUT))
                      .position())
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

  private static Optional<Readiness> streamingProblem(
      ServerState state, long ownersTimeline, long lag) {
    if (state.receiver().isEmpty()) {
      return Optional.of(Readiness.notReady("not streaming"));
    }
    ServerState.Receiver receiver = state.receiver().get();
    if (receiver.timeline() != ownersTimeline) {
      return Optional.of(
          Readiness.notReady(
              "on timeline " + receiver.timeline() + ", and the owner is on " + ownersTimeline));
    }
    // PostgreSQL pings an idle link after half of wal_receiver_timeout, so a longer silence means a
    // broken link. With the time-out off there are no pings, and silence counts only with lag.
    boolean quiet =
        receiver.timeout().isZero()
            ? lag > 0 && receiver.quiet().compareTo(DEFAULT_QUIET_LIMIT) > 0
            : receiver.quiet().compareTo(receiver.timeout().multipliedBy(3).dividedBy(4)) > 0;
    return quiet
        ? Optional.of(
            Readiness.notReady(
                    "no message from the owner for " + receiver.quiet().toSeconds() + " s")
                .withFix(
                    "check the network between the sites, and the owner's pg_stat_replication"))
        : Optional.empty();
  }
}
