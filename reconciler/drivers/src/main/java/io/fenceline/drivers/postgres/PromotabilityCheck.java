package io.fenceline.drivers.postgres;

import static io.fenceline.drivers.postgres.ConfiguredSettings.STANDBY_LIMITS;
import static java.util.stream.Collectors.joining;
import static java.util.stream.Collectors.toMap;

import io.fenceline.driver.Deadline;
import io.fenceline.driver.Readiness;
import io.fenceline.drivers.support.DeviceText;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.function.ToLongFunction;
import org.jspecify.annotations.Nullable;

/**
 * Finds what, on the standby's own host, would spoil a promotion: its disks, its settings, or
 * replay that cannot go on. On a healthy standby it costs one query and no process.
 */
final class PromotabilityCheck {
  /** Short conflicts with queries are ordinary. */
  private static final Duration CONFLICT_LIMIT = Duration.ofSeconds(5);

  /** One WAL record can take long to replay, as when it copies a database. */
  private static final Duration STALL_LIMIT = Duration.ofSeconds(60);

  private static final String QUERY =
      """
      select case when pg_is_in_recovery() then pg_get_wal_replay_pause_state() end <> 'not paused',
        pg_last_wal_receive_lsn() > pg_last_wal_replay_lsn(),
        exists (select from pg_stat_activity where backend_type = 'startup'
          and (wait_event_type in ('Lock', 'BufferPin') or wait_event like 'RecoveryConflict%%')),
        current_setting('recovery_min_apply_delay'),
        min(name) filter (where name ~ '^recovery_target(_lsn|_name|_time|_xid)?$' and setting <> ''),
        bool_or(pending_restart and name in (%s)),
        bool_or(name = 'default_transaction_read_only' and setting = 'on' and source = 'configuration file'),
        %s
      from pg_settings"""
          .formatted(
              STANDBY_LIMITS.stream().map(Psql::literal).collect(joining(", ")),
              STANDBY_LIMITS.stream()
                  .map(name -> "current_setting('" + name + "')")
                  .collect(joining(", ")));

  /**
   * What is compared with the owner.
   *
   * @param limits the values of {@link ConfiguredSettings#STANDBY_LIMITS}
   */
  record OwnerSettings(Map<String, Long> limits, boolean readOnly) {
    /** For an owner that has never been read. It causes no finding. */
    static final OwnerSettings UNKNOWN = new OwnerSettings(Map.of(), true);

    long limit(String name) {
      return limits.getOrDefault(name, 0L);
    }
  }

  private record Replay(
      boolean paused,
      boolean hasUnreplayedWal,
      boolean inConflict,
      String delay,
      String recoveryTarget,
      boolean limitAwaitsRestart,
      boolean readOnly,
      Map<String, Long> limits) {}

  private record Stall(Lsn position, long sinceNanos) {}

  private record ControlDataAt(Lsn position, ControlData control) {}

  private final PostgresInstance instance;
  private final DiskCheck disks;
  private @Nullable Stall stall;
  private @Nullable ControlDataAt controlWhilePaused;

  PromotabilityCheck(PostgresInstance instance) {
    this.instance = instance;
    this.disks = new DiskCheck(instance.directory());
  }

  /** Needs no running server, since a full disk may be why it has stopped. */
  Optional<Readiness> diskProblem(Deadline deadline) {
    return disks.full(deadline).map(full -> cannotPromote(full.cause(), full.fix()));
  }

  /** The gravest problem with the settings or the replay of a running standby. */
  synchronized Optional<Readiness> serverProblem(
      ServerState state, OwnerSettings owner, Deadline deadline) {
    Replay replay = read(deadline);
    Duration stalled = stalledFor(replay, state.end());
    // Replay pauses by itself at a limit that is too low, and to resume it stops the server. So
    // the limits come first.
    return lowLimit(replay, state.end(), owner, deadline)
        .or(() -> replayProblem(replay, stalled))
        .or(() -> lowLimitAfterRestart(replay, owner, deadline))
        .or(() -> readOnly(replay, owner));
  }

  static Map<String, Long> limitsOf(List<String> values) {
    return STANDBY_LIMITS.stream()
        .collect(
            toMap(name -> name, name -> Long.parseLong(values.get(STANDBY_LIMITS.indexOf(name)))));
  }

  private Replay read(Deadline deadline) {
    List<String> fields = instance.server().psql(deadline).query(deadline, QUERY);
    return new Replay(
        fields.get(0).equals("t"),
        fields.get(1).equals("t"),
        fields.get(2).equals("t"),
        fields.get(3),
        fields.get(4),
        fields.get(5).equals("t"),
        fields.get(6).equals("t"),
        limitsOf(fields.subList(7, fields.size())));
  }

  private Duration stalledFor(Replay replay, Lsn position) {
    if (!replay.hasUnreplayedWal()) {
      stall = null;
    } else if (stall == null || !stall.position().equals(position)) {
      stall = new Stall(position, System.nanoTime());
    }
    return stall == null ? Duration.ZERO : Duration.ofNanos(System.nanoTime() - stall.sinceNanos());
  }

  private Optional<Readiness> lowLimit(
      Replay replay, Lsn position, OwnerSettings owner, Deadline deadline) {
    // pg_control has the values at which replay has paused, even if the owner cannot be read.
    if (!replay.paused()) {
      controlWhilePaused = null;
    } else if (controlWhilePaused == null || !controlWhilePaused.position().equals(position)) {
      controlWhilePaused =
          new ControlDataAt(position, ControlData.read(instance.programs(), deadline));
    }
    ControlDataAt paused = controlWhilePaused;
    ToLongFunction<String> needed =
        name ->
            Math.max(owner.limit(name), paused == null ? 0 : paused.control().standbyLimit(name));
    return tooLow(name -> replay.limits().getOrDefault(name, 0L), needed)
        .map(
            settings ->
                cannotPromote(
                    "replay cannot go on until it has at least the owner's " + settings,
                    "set "
                        + settings
                        + " on the standby and restart it; do not resume its replay"));
  }

  private Optional<Readiness> lowLimitAfterRestart(
      Replay replay, OwnerSettings owner, Deadline deadline) {
    if (!replay.limitAwaitsRestart()) {
      return Optional.empty();
    }
    return tooLow(
            ConfiguredSettings.read(instance.server(), deadline)::numberAfterRestart, owner::limit)
        .map(
            settings ->
                notReady(
                    "after a restart it would have less than the owner's "
                        + settings
                        + ", and could not start as a standby",
                    "set "
                        + settings
                        + " on the standby and reload it, or lower it on the owner first"));
  }

  /** Such as "max_connections = 200", for each limit that is too low. */
  private static Optional<String> tooLow(
      ToLongFunction<String> own, ToLongFunction<String> needed) {
    return Optional.of(
            STANDBY_LIMITS.stream()
                .filter(name -> own.applyAsLong(name) < needed.applyAsLong(name))
                .map(name -> name + " = " + needed.applyAsLong(name))
                .collect(joining(", ")))
        .filter(settings -> !settings.isEmpty());
  }

  private static Optional<Readiness> replayProblem(Replay replay, Duration stalled) {
    if (!replay.recoveryTarget().isEmpty()) {
      return Optional.of(
          notReady(
              "it has a recovery target, at which replay stops",
              "remove " + replay.recoveryTarget() + " from its configuration, and restart it"));
    } else if (replay.paused()) {
      return Optional.of(
          notReady("replay is paused", "on the standby, run: select pg_wal_replay_resume()"));
    } else if (!replay.delay().equals("0")) {
      return Optional.of(
          notReady(
              "replay is delayed by " + DeviceText.quote(replay.delay()),
              "set recovery_min_apply_delay = 0 on the standby, and reload it"));
    } else if (replay.inConflict() && stalled.compareTo(CONFLICT_LIMIT) > 0) {
      return Optional.of(
          notReady(
              "replay is waiting for a query that conflicts with it",
              "end the standby's long queries (see pg_stat_activity), or lower its max_standby_streaming_delay"));
    } else if (stalled.compareTo(STALL_LIMIT) > 0) {
      return Optional.of(
          notReady(
              "it has WAL to replay, but has replayed none for over a minute",
              "read its log, and see what its startup process is waiting for in pg_stat_activity"));
    }
    return Optional.empty();
  }

  private static Optional<Readiness> readOnly(Replay replay, OwnerSettings owner) {
    return replay.readOnly() && !owner.readOnly()
        ? Optional.of(
            notReady(
                "default_transaction_read_only is on, so it would refuse writes after a promotion",
                "turn that setting off on the standby, and reload it"))
        : Optional.empty();
  }

  private static Readiness notReady(String cause, String fix) {
    return Readiness.notReady(cause).withFix(fix);
  }

  private static Readiness cannotPromote(String cause, String fix) {
    return notReady(cause, fix).withQualifier(Readiness.Qualifier.CANNOT_PROMOTE);
  }
}
