package io.fenceline.drivers.postgres;

import io.fenceline.driver.ConfigurationException;
import io.fenceline.driver.Deadline;
import io.fenceline.driver.DeviceException;
import io.fenceline.driver.Host;
import io.fenceline.drivers.support.Deadlines;
import io.fenceline.drivers.support.DeviceText;
import io.fenceline.drivers.support.NoAnswerException;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import java.util.Optional;
import java.util.function.Function;
import java.util.function.Predicate;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * Runs SQL on the server of this data directory, and checks that no other server has taken its
 * port.
 */
final class LocalServer {
  /**
   * Keeps the queries that run every second out of the server's log. A call has its own deadline,
   * and the server's statement_timeout could cancel a checkpoint.
   */
  private static final String SESSION_OPTIONS =
      "-c log_statement=none -c log_duration=off -c log_min_duration_statement=-1 -c statement_timeout=0";

  /**
   * A check uses no connection older than this. Only a new login shows that the postmaster still
   * accepts connections, and that the password still works.
   */
  private static final Duration CHECK_LOGIN_AGE = Duration.ofSeconds(10);

  private static final Duration OTHER_ADDRESS_TIMEOUT = Duration.ofSeconds(2);

  /** A history that was read from the postmaster with this pid file. */
  private record KnownHistory(PidFile postmaster, WalHistory history) {}

  private final PostgresSettings settings;
  private final Host host;
  private final DataDirectory directory;
  private final PostgresPrograms programs;
  private final PsqlPool pool;
  private volatile @Nullable KnownHistory knownHistory;
  private volatile @Nullable String acceptedUser;

  LocalServer(
      PostgresSettings settings,
      Host host,
      DataDirectory directory,
      PostgresPrograms programs,
      PsqlPool pool) {
    this.pool = pool;
    this.settings = settings;
    this.host = host;
    this.directory = directory;
    this.programs = programs;
  }

  /**
   * Reads the server's state, and throws if it serves another data directory. The other methods do
   * not check that, so call this first.
   */
  ServerState state(Deadline deadline) {
    return state(this::psql, deadline);
  }

  /** As {@link #state}, for a read that is repeated every second. */
  ServerState routineState(Deadline deadline) {
    return state(user -> psql(user).unlessJustRefused(), deadline);
  }

  private ServerState state(Function<String, Psql> asUser, Deadline deadline) {
    String[] queries =
        Stream.concat(Stream.of("show data_directory"), ServerState.QUERIES.stream())
            .toArray(String[]::new);
    List<String> fields = askAsSuperuser(asUser, deadline, queries);
    if (!directory.isAt(Path.of(fields.get(0)))) {
      throw new ConfigurationException(
          "the server on port "
              + settings.port()
              + " serves "
              + DeviceText.quote(fields.get(0))
              + ", not "
              + directory.path());
    }
    return ServerState.parse(fields.subList(1, fields.size()));
  }

  /**
   * As {@link #state}. If there is no answer although the server is running, it throws a {@link
   * ConfigurationException}, so that a wrong address is not taken for an outage.
   */
  ServerState stateOrExplainSilence(Deadline limit, Deadline deadline) {
    pool.disconnect(session -> isLocal(session) && session.isOlderThan(CHECK_LOGIN_AGE));
    try {
      return routineState(limit);
    } catch (NoAnswerException e) {
      Optional<PidFile> live = PidFile.live(directory).filter(PidFile::ready);
      if (live.isPresent()
          && (DeviceText.messageOf(e)
                  .matches(".*(Connection refused|No such file|could not translate).*")
              || answersElsewhere(live.get(), deadline))) {
        throw new ConfigurationException(
            "PostgreSQL is running, but not where the node connects; check with.address ("
                + DeviceText.messageOf(e)
                + ")");
      }
      throw e;
    }
  }

  private boolean answersElsewhere(PidFile server, Deadline deadline) {
    if (server.address().isEmpty()
        || settings
            .values()
            .optionalText("address")
            .filter(address -> !server.address().get().equals(address))
            .isEmpty()) {
      return false;
    }
    try {
      new Psql(programs, psql(deadline).server().with("host", server.address()))
          .query(Deadlines.cappedAt(deadline, OTHER_ADDRESS_TIMEOUT), "select 1");
      return true;
    } catch (DeviceException e) {
      return e instanceof ConfigurationException;
    }
  }

  /** Polls a standby until its state passes the test, and returns that state. */
  ServerState awaitStandby(Predicate<ServerState> replayed, Deadline deadline) {
    ServerState state =
        Deadlines.pollFor(
            Deadlines.justBefore(deadline),
            Duration.ofMillis(10),
            () -> state(deadline),
            seen -> !seen.inRecovery() || replayed.test(seen));
    if (!state.inRecovery()) {
      throw new DeviceException("it is running as a primary, so its history has no end yet");
    }
    if (!replayed.test(state)) {
      throw new DeviceException("it is still replaying its own WAL");
    }
    return state;
  }

  LocalWal wal(ServerState state, Deadline deadline) {
    return new LocalWal(directory, history(state, deadline), state.segmentBytes());
  }

  /** Its history, up to the position in a state that was read earlier. */
  private WalHistory history(ServerState state, Deadline deadline) {
    Optional<PidFile> postmaster = PidFile.live(directory);
    KnownHistory known = knownHistory;
    if (known != null
        && postmaster.equals(Optional.of(known.postmaster()))
        && isStillOnTimeline(known.history(), state)) {
      return known.history().upTo(state.end());
    }
    WalHistory history = readHistory(state, deadline);
    knownHistory = postmaster.map(file -> new KnownHistory(file, history)).orElse(null);
    return history;
  }

  /**
   * A running server moves to a later timeline only once that timeline's history file is in pg_wal.
   * It moves to an earlier one only by replaying older WAL again, after a backend has crashed.
   */
  private boolean isStillOnTimeline(WalHistory known, ServerState state) {
    String file = historyFile(known.timeline());
    return !known.end().isPast(state.end())
        && directory.list("pg_wal").stream()
            .noneMatch(name -> name.endsWith(".history") && name.compareTo(file) > 0);
  }

  private static String historyFile(long timeline) {
    return String.format("%08X.history", timeline);
  }

  private WalHistory readHistory(ServerState state, Deadline deadline) {
    // A logical replication connection, unlike a physical one, needs no line of its own in
    // pg_hba.conf.
    Psql sql = psql(deadline);
    List<String> system =
        new Psql(programs, sql.server().with("replication", "database"), sql.pool())
            .query(deadline, "IDENTIFY_SYSTEM");
    long timeline = Long.parseLong(system.get(1));
    return WalHistory.of(system.get(0), directory.timelineHistory(timeline), timeline, state.end());
  }

  /** Runs a statement that gives one value. */
  String value(String statement, Deadline deadline) {
    return psql(deadline).query(deadline, statement).get(0);
  }

  String setting(String name, Deadline deadline) {
    return value("show " + name, deadline);
  }

  /** The setting, or the one that {@link ReplicationLink#suspendStreaming} overrides. */
  String primaryConninfo(Deadline deadline) {
    return value(
        """
    select coalesce(nullif(current_setting('primary_conninfo'), ''), (select setting from pg_file_settings
      where lower(name) = 'primary_conninfo' and setting <> '' order by seqno desc limit 1))""",
        deadline);
  }

  /** The value that a setting will have after a reload. */
  String settingAfterReload(String name, Deadline deadline) {
    return value(
        "select coalesce((select setting from pg_file_settings where lower(name) = '%1$s' order by seqno desc limit 1), current_setting('%1$s'))"
            .formatted(name),
        deadline);
  }

  /**
   * Reloads the configuration. That also ends the five seconds that a standby sleeps between
   * attempts to connect.
   */
  void reload(Deadline deadline) {
    if (isOpen()) {
      value("select pg_reload_conf()", deadline);
    } else {
      reloadWithoutSql(deadline);
    }
  }

  void reloadWithoutSql(Deadline deadline) {
    programs.postgres("pg_ctl", List.of("reload"), deadline).run(deadline).orThrow();
  }

  /** Whether it accepts connections. A former primary may not until it streams again. */
  boolean isOpen() {
    return PidFile.live(directory).filter(PidFile::ready).isPresent();
  }

  void disconnect() {
    pool.disconnect(LocalServer::isLocal);
  }

  private static boolean isLocal(PsqlSession session) {
    return session.server().get("options").equals(Optional.of(SESSION_OPTIONS));
  }

  /** It also holds this device's connections to other servers. */
  PsqlPool pool() {
    return pool;
  }

  Psql psql(Deadline deadline) {
    return psql(superuser(deadline));
  }

  String superuser(Deadline deadline) {
    return settings
        .values()
        .optionalText("user")
        .or(() -> Optional.ofNullable(acceptedUser))
        .orElseGet(() -> programs.ownerName(deadline));
  }

  Optional<String> password() {
    return settings.secret("password", host);
  }

  /**
   * Without with.user, tries the name of the directory's owner and then postgres. initdb names the
   * superuser after the system user, but many installations override that.
   */
  private List<String> askAsSuperuser(
      Function<String, Psql> asUser, Deadline deadline, String[] queries) {
    String user = superuser(deadline);
    try {
      return asUser.apply(user).query(deadline, queries);
    } catch (NoAnswerException e) {
      throw e;
    } catch (DeviceException e) {
      if (user.equals("postgres")
          || settings.values().optionalText("user").isPresent()
          || !DeviceText.messageOf(e).contains("\"" + user + "\"")) {
        throw e;
      }
      List<String> fields = asUser.apply("postgres").query(deadline, queries);
      acceptedUser = "postgres";
      return fields;
    }
  }

  private Psql psql(String user) {
    String address =
        settings
            .values()
            .optionalText("address")
            .or(() -> PidFile.read(directory).flatMap(PidFile::address))
            .orElseThrow(
                () -> new NoAnswerException("PostgreSQL is not running in " + directory.path()));
    // Use the open session only while the postmaster is ready. A session keeps answering after the
    // postmaster has died or frozen, and it holds up a smart shutdown.
    Optional<PsqlPool> usable =
        PidFile.live(directory).filter(file -> file.ready() && !file.frozen()).map(file -> pool);
    if (usable.isEmpty()) {
      disconnect();
    }
    return new Psql(
        programs,
        Conninfo.EMPTY
            .with("options", SESSION_OPTIONS)
            .with("host", address)
            .with("port", String.valueOf(settings.port()))
            .with("user", user)
            .with("dbname", settings.database())
            .with("password", password()),
        usable);
  }
}
