package io.fenceline.drivers.postgres;

import static java.util.stream.Collectors.joining;

import io.fenceline.driver.Call;
import io.fenceline.driver.Deadline;
import io.fenceline.driver.DeviceException;
import io.fenceline.driver.DrillCheck;
import io.fenceline.driver.Drillable.CopyProgress;
import io.fenceline.driver.Outcome;
import io.fenceline.drivers.support.Deadlines;
import io.fenceline.drivers.support.DeviceText;
import io.fenceline.drivers.support.DrillCheckProgram;
import io.fenceline.drivers.support.DrillProcesses;
import io.fenceline.drivers.support.NoAnswerException;
import java.nio.charset.StandardCharsets;
import java.nio.file.Path;
import java.time.Duration;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.Stream;

/**
 * The steps of a drill. {@link StandbySnapshot} fills a {@link DrillCopy}, {@link DrillSandbox}
 * runs its server, and {@link DrillQuery} checks it. None takes the device's change lock, so no
 * fence or promotion waits for a drill.
 *
 * <p>The copy gets no configuration file of the standby. Whatever is not named here, such as
 * primary_conninfo and the archive's commands, has PostgreSQL's default.
 */
final class PostgresDrill {
  /**
   * It only names the socket. A connection shows in the host's socket table, where {@link
   * PortListeners} would take a real server's port for that server.
   */
  private static final String PORT = "1";

  /**
   * With hot_standby off, max_worker_processes may be lower than the owner's. At zero, libraries
   * are still preloaded, but no job runner or subscription can start.
   */
  private static final String OWN_SETTINGS =
      """
      hot_standby = off
      max_worker_processes = 0
      max_logical_replication_workers = 0
      max_wal_senders = 0
      autovacuum = off
      listen_addresses = ''
      port = %s
      unix_socket_directories = '%s'
      cluster_name = 'fenceline-drill'
      shared_buffers = 128MB
      huge_pages = off
      fsync = off
      lc_messages = 'C'
      log_min_messages = debug2
      log_line_prefix = '%%m %%b '
      """
          .formatted(PORT, DrillSandbox.HOME + "/" + DrillCopy.SOCKET);

  /** What replay or a query's result depends on, and the settings of extensions. */
  private static final String CARRIED_SETTINGS =
      """
      select name, current_setting(name) from pg_settings
        where source in ('configuration file', 'command line') and (name like '%.%' or name in (
          'shared_preload_libraries', 'session_preload_libraries', 'dynamic_library_path',
          'extension_control_path', 'max_connections', 'max_prepared_transactions',
          'max_locks_per_transaction', 'max_replication_slots', 'max_active_replication_origins',
          'track_commit_timestamp', 'search_path', 'TimeZone', 'DateStyle', 'IntervalStyle',
          'default_text_search_config', 'lc_monetary', 'lc_numeric', 'lc_time'))
      union all select name, setting from pg_file_settings where name like '%.%' and applied
        and lower(name) not in (select lower(name) from pg_settings)""";

  /** Logged at debug2 when replay finds no more WAL in pg_wal. The copy takes no query yet. */
  private static final Pattern END_OF_WAL =
      Pattern.compile("switched WAL source from \\w+ to stream");

  private static final Pattern MISSING_TABLESPACE =
      Pattern.compile("startup FATAL: +directory \"(/[ -~]+)\" does not exist");

  private static final Pattern FATAL_ERROR = Pattern.compile("(?:FATAL|PANIC): +(.*)");

  /** The first write. Resetting the databases' privileges lets the role connect to each. */
  private static final String CREATE_READER =
      """
      create role %1$s login bypassrls in role pg_read_all_data;
      alter role %1$s set default_transaction_read_only = on;
      update pg_database set datacl = null""";

  /**
   * Each database has its own. A file_fdw table would let the role read a file or run a program.
   */
  private static final String PREPARE_DATABASE =
      """
      grant usage on language plpgsql to %s;
      update pg_foreign_data_wrapper set fdwhandler = 0
        where fdwhandler in (select oid from pg_proc where prosrc = 'file_fdw_handler')""";

  private static final String SUPERUSER_FILE = "superuser";
  private static final int MAX_SOCKET_DIRECTORY_BYTES = 90;

  /** After a shorter wait, an earlier silence only means that the owner had nothing to send. */
  private static final Duration STALL = Duration.ofSeconds(1);

  private static final String OUT_OF_TIME = "it did not finish within drill.timeout_seconds";
  private static final Duration POLL = Duration.ofMillis(10);

  private final PostgresInstance standby;
  private final PostgresPrograms programs;

  PostgresDrill(PostgresInstance standby) {
    this.standby = standby;
    this.programs = standby.programs();
  }

  /**
   * Empty if the owner does not answer, or the standby does not get there in the call's time. A
   * stream that had stalled may resume at any moment, so its silence until now is added: the writes
   * that it lacks can be that old.
   */
  Optional<Duration> measureLag(Call call) {
    Deadline deadline = Deadlines.justBefore(call.deadline());
    try {
      ServerState before = requireStandby(deadline);
      Conninfo link =
          ReplicationLink.of(
                  standby, Conninfo.parse(standby.server().primaryConninfo(deadline)), call)
              .conninfo();
      Lsn owner = UpstreamServer.of(standby, link, deadline).primaryHistory(deadline).end();
      long began = System.nanoTime();
      if (!Deadlines.pollUntil(
          deadline,
          Duration.ofMillis(1),
          () ->
              !owner.isPast(
                  Lsn.parse(standby.server().value(StandbySnapshot.FLUSHED, deadline))))) {
        return Optional.empty();
      }
      Duration waited = Duration.ofNanos(System.nanoTime() - began);
      return waited.compareTo(STALL) < 0
          ? Optional.of(waited)
          : before.receiver().map(receiver -> waited.plus(receiver.quiet()));
    } catch (DeviceException notMeasured) {
      return Optional.empty();
    }
  }

  private ServerState requireStandby(Deadline deadline) {
    standby.requireNoRewriteInProgress();
    ServerState state = standby.server().state(deadline);
    if (!state.inRecovery()) {
      throw new DeviceException("the server is a primary, and a drill copies only a standby");
    }
    return state;
  }

  Outcome makeCopy(Call call, CopyProgress progress) {
    Deadline deadline = Deadlines.justBefore(call.deadline());
    try {
      return makeCopy(progress, deadline);
    } catch (NoAnswerException e) {
      throw deadline.expired() ? new NoAnswerException(OUT_OF_TIME) : e;
    }
  }

  private Outcome makeCopy(CopyProgress progress, Deadline deadline) {
    ServerState state = requireStandby(deadline);
    DrillSandbox.requireAvailable(deadline);
    DrillCopy copy = copy();
    copy.remove(deadline);
    copy.create(standby, deadline);
    boolean reflinks =
        new StandbySnapshot(standby, copy, progress, deadline).take(state.segmentBytes());
    configure(copy, deadline);
    replay(copy, deadline);
    // Replay may have pointed a link at the standby's path, which outside the sandbox is real.
    copy.linkTablespaces(programs, ExternalDir.tablespaceLinks(copy.data()), deadline);
    return Outcome.done("copied to " + copy.path() + (reflinks ? ", with reflinks" : ""));
  }

  /**
   * Starts the copy, and waits for the end of its WAL. That may create a tablespace which the
   * standby has dropped since, and the copy is then started again with a directory for it.
   */
  private void replay(DrillCopy copy, Deadline deadline) {
    Set<Path> dropped = new HashSet<>();
    while (true) {
      CompletableFuture<String> ended = new DrillSandbox(standby, copy).start(dropped, deadline);
      if (!Deadlines.pollUntil(
          deadline, POLL, () -> ended.isDone() || END_OF_WAL.matcher(copy.logTail()).find())) {
        throw new NoAnswerException(OUT_OF_TIME + ", and was replaying WAL");
      }
      if (!ended.isDone()) {
        return;
      }
      Matcher missing = MISSING_TABLESPACE.matcher(copy.logTail());
      if (!missing.find() || !dropped.add(Path.of(missing.group(1)).normalize())) {
        throw stopped(copy, ended.join());
      }
    }
  }

  private void configure(DrillCopy copy, Deadline deadline) {
    String carried =
        standby.server().psql(deadline).rows(deadline, CARRIED_SETTINGS).stream()
            .map(
                row ->
                    "%s = '%s'\n"
                        .formatted(
                            row.get(0),
                            row.get(1).replaceAll("['\\\\]", "$0$0").replace("\n", "\\n")))
            .collect(joining());
    // Only PostgreSQL's user and root can get to the socket.
    Map.of(
            "data/postgresql.conf",
            carried + OWN_SETTINGS,
            "data/pg_hba.conf",
            "local all all trust\n",
            "data/pg_ident.conf",
            "",
            "data/" + DataDirectory.STANDBY_SIGNAL,
            "",
            SUPERUSER_FILE,
            standby.server().superuser(deadline))
        .forEach((name, text) -> copy.write(programs, name, text, deadline));
  }

  Outcome promoteCopy(Call call) {
    Deadline deadline = call.deadline();
    DrillCopy copy = copy();
    long postmaster = postmasterOf(copy);
    // pg_ctl would signal the id in postmaster.pid, which on the host is another process.
    List<String> words = List.of(copy.data().path().toString(), String.valueOf(postmaster));
    copy.script(programs, ": >\"$1/promote\" && kill -USR1 \"$2\"", words, deadline)
        .run(deadline)
        .orThrow();
    if (!Deadlines.pollUntil(
        Deadlines.justBefore(deadline),
        POLL,
        () -> {
          if (!PidFile.serves(postmaster, copy.data())) {
            throw stopped(copy, "");
          }
          return PidFile.read(copy.data()).filter(PidFile::ready).isPresent();
        })) {
      throw new NoAnswerException("the copy was still being promoted when the time ran out");
    }
    asSuperuser(copy, standby.settings().database())
        .query(deadline, CREATE_READER.formatted(readerOf(copy)));
    return Outcome.done(
        Stream.of(
                "sudo",
                "-u",
                programs.ownerName(deadline),
                programs.bin(deadline).resolve("psql").toString(),
                "-h",
                socketDirectory(copy),
                "-p",
                PORT,
                "-U",
                superuserOf(copy),
                "-d",
                standby.settings().database())
            .map(word -> word.matches("[\\w./-]+") ? word : PostgresPrograms.shellWord(word))
            .collect(joining(" ")));
  }

  Outcome checkCopy(Call call, DrillCheck check) {
    DrillCopy copy = copy();
    postmasterOf(copy);
    String database = Objects.requireNonNullElse(check.database(), standby.settings().database());
    try {
      asSuperuser(copy, database)
          .query(call.deadline(), PREPARE_DATABASE.formatted(readerOf(copy)));
    } catch (DeviceException e) {
      String missing = "database \"" + database + "\" does not exist";
      if (DeviceText.messageOf(e).contains(missing)) {
        return Outcome.failed("the " + missing);
      }
      throw e;
    }
    if (check.sql() == null) {
      return DrillCheckProgram.run(
          standby.host(),
          call,
          check,
          Map.of(
              "PGHOST",
              socketDirectory(copy),
              "PGPORT",
              PORT,
              "PGUSER",
              readerOf(copy),
              "PGDATABASE",
              database));
    }
    return DrillQuery.run(
        new Psql(programs, login(copy, readerOf(copy), database)),
        check.sql(),
        Objects.requireNonNull(check.expect()),
        Deadlines.cappedAt(call.deadline(), check.timeout()));
  }

  Outcome removeCopy(Call call) {
    DrillProcesses.kill(standby.host(), call);
    copy().remove(call.deadline());
    return Outcome.done("no copy is left");
  }

  private DrillCopy copy() {
    return DrillCopy.of(standby.settings());
  }

  /** The database's own settings and event triggers must not act in a superuser's session. */
  private Psql asSuperuser(DrillCopy copy, String database) {
    String options =
        "-c search_path=pg_catalog -c session_replication_role=replica -c statement_timeout=0"
            + " -c default_transaction_read_only=off -c role=none";
    return new Psql(programs, login(copy, superuserOf(copy), database).with("options", options));
  }

  private static String superuserOf(DrillCopy copy) {
    return copy.files().read(SUPERUSER_FILE).orElse("postgres");
  }

  private static Conninfo login(DrillCopy copy, String user, String database) {
    return Conninfo.EMPTY
        .with("host", socketDirectory(copy))
        .with("port", PORT)
        .with("user", user)
        .with("dbname", database);
  }

  /** A name that none of the database's own roles has. */
  private static String readerOf(DrillCopy copy) {
    return "fenceline_drill_" + copy.id().replace("-", "");
  }

  /** A socket's path is limited to about 100 bytes, and libpq splits a host at each comma. */
  private static String socketDirectory(DrillCopy copy) {
    String direct = copy.path().resolve(DrillCopy.SOCKET).toString();
    return direct.getBytes(StandardCharsets.UTF_8).length <= MAX_SOCKET_DIRECTORY_BYTES
            && !direct.contains(",")
        ? direct
        : "/proc/" + postmasterOf(copy) + "/root" + DrillSandbox.HOME + "/" + DrillCopy.SOCKET;
  }

  private static long postmasterOf(DrillCopy copy) {
    return copy.postmaster().orElseThrow(() -> stopped(copy, ""));
  }

  /** The log is quoted only up to the promotion. After that, its errors may have data in them. */
  private static DeviceException stopped(DrillCopy copy, String sandboxOutput) {
    String cause =
        copy.files()
            .read(DrillSandbox.STOP_REASON)
            .or(
                () ->
                    FATAL_ERROR
                        .matcher(
                            copy.data().has(DataDirectory.STANDBY_SIGNAL) ? copy.logTail() : "")
                        .results()
                        .map(error -> error.group(1))
                        .findFirst())
            .orElse(sandboxOutput);
    return new DeviceException(
        "the copy's server is not running"
            + (cause.isBlank() ? "" : ": " + DeviceText.quote(cause)));
  }
}
