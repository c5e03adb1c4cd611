package io.fenceline.drivers.postgres;

import static io.fenceline.driver.WorkloadProblem.Kind.CANNOT_REWIND;
import static io.fenceline.driver.WorkloadProblem.Kind.LOG_RETAINED;
import static io.fenceline.driver.WorkloadProblem.Kind.NOT_RUNNING;
import static io.fenceline.driver.WorkloadProblem.Kind.RESTART_PENDING;

import io.fenceline.driver.Call;
import io.fenceline.driver.Deadline;
import io.fenceline.driver.Inspection;
import io.fenceline.driver.WorkloadProblem;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Optional;

/** Puts the driver's read-only checks together for the doctor. */
final class PostgresInspection {
  /** The server keeps as much WAL as max_wal_size or wal_keep_size says, with or without a slot. */
  private static final String SLOTS_HOLDING_WAL =
      """
      select slot_name, active, held from (select *, (case when pg_is_in_recovery()
          then pg_last_wal_replay_lsn() else pg_current_wal_lsn() end - restart_lsn)::bigint held
        from pg_replication_slots) slots
      where held > greatest(pg_size_bytes(current_setting('max_wal_size')), pg_size_bytes(current_setting('wal_keep_size')))
      order by held desc limit 3""";

  private static final String OPTING_OUT =
      """
      select string_agg(concat_ws(' in ', 'role ' || r.rolname, 'database ' || d.datname), ', ' order by r.rolname, d.datname)
      from pg_db_role_setting s left join pg_roles r on r.oid = s.setrole left join pg_database d on d.oid = s.setdatabase
      where current_setting('synchronous_standby_names') <> '' and not pg_is_in_recovery()
        and exists (select from unnest(s.setconfig) c where c ~* '^synchronous_commit=(off|false|no|0|local|remote_write)$')""";

  private PostgresInspection() {}

  static Inspection ofServer(PostgresInstance instance, Call call) {
    Deadline deadline = call.deadline();
    if (instance.directory().rewriteMarker().isPresent()) {
      return new Inspection(
          List.of(notRunning("it is part-way through a rewind or rebuild", call)), Map.of());
    }
    List<WorkloadProblem> problems =
        new ArrayList<>(new DiskCheck(instance.directory()).problems(deadline));
    if (instance.postmaster().running().filter(PidFile::ready).isEmpty()) {
      problems.add(notRunning("PostgreSQL is not accepting connections", call));
      return new Inspection(problems, Map.of());
    }
    // Any server may have to start as a standby.
    List<WorkloadProblem> start = StartCheck.asStandby(instance, deadline);
    problems.addAll(start);
    ConfiguredSettings settings = ConfiguredSettings.read(instance.server(), deadline);
    // Never advise a restart that would fail.
    if (start.isEmpty() && !settings.pendingRestart().isEmpty()) {
      problems.add(
          new WorkloadProblem(
              RESTART_PENDING,
              "the next restart will change " + String.join(", ", settings.pendingRestart()),
              restartCommand(call)));
    }
    instance
        .postmaster()
        .running()
        .flatMap(
            server -> instance.postmaster().unit().problem(server, restartCommand(call), deadline))
        .ifPresent(problems::add);
    ArchiveState.read(instance.server(), deadline).problem().ifPresent(problems::add);
    problems.addAll(slots(instance.server(), deadline));
    hintBits(settings, call).ifPresent(problems::add);
    unprotectedCommits(instance.server(), deadline).ifPresent(problems::add);
    return new Inspection(problems, ComparedSettings.read(instance, settings, deadline));
  }

  /** A server that cannot stream cannot be rewound either, and one cause is enough. */
  static List<WorkloadProblem> ofPeer(PostgresInstance instance, Call call) {
    PeerCheck check = new PeerCheck(instance, call);
    List<WorkloadProblem> streaming = check.streaming();
    return streaming.isEmpty() ? check.rewinding() : streaming;
  }

  private static WorkloadProblem notRunning(String cause, Call call) {
    return new WorkloadProblem(
        NOT_RUNNING,
        cause,
        "unless fenceline status %1$s shows work under way: fenceline standby %1$s --site %2$s"
            .formatted(call.plan(), call.site()));
  }

  private static Optional<WorkloadProblem> hintBits(ConfiguredSettings settings, Call call) {
    return settings.isOnAfterRestart("wal_log_hints") || settings.now("data_checksums").equals("on")
        ? Optional.empty()
        : Optional.of(
            new WorkloadProblem(
                CANNOT_REWIND,
                "pg_rewind needs wal_log_hints or data checksums, and both are off",
                "set wal_log_hints = on, and run: " + restartCommand(call)));
  }

  private static Optional<WorkloadProblem> unprotectedCommits(
      LocalServer server, Deadline deadline) {
    return Optional.of(server.value(OPTING_OUT, deadline))
        .filter(who -> !who.isEmpty())
        .map(
            who ->
                new WorkloadProblem(
                    WorkloadProblem.Kind.COMMITS_UNPROTECTED,
                    "a failover can lose commits that do not wait for a standby's disk, and synchronous_commit is lowered for "
                        + who,
                    "unless that is intended: ALTER ROLE or ALTER DATABASE ... RESET synchronous_commit"));
  }

  private static List<WorkloadProblem> slots(LocalServer server, Deadline deadline) {
    List<WorkloadProblem> problems = new ArrayList<>();
    for (List<String> row : server.psql(deadline).rows(deadline, SLOTS_HOLDING_WAL)) {
      String name = row.get(0);
      boolean active = row.get(1).equals("t");
      problems.add(
          new WorkloadProblem(
              LOG_RETAINED,
              "the replication slot %s holds %s of WAL, and %s"
                  .formatted(
                      name,
                      DiskCheck.size(Long.parseLong(row.get(2))),
                      active ? "its consumer is behind" : "nothing reads it"),
              active
                  ? "find out why its consumer is slow: select * from pg_stat_replication"
                  : "start its consumer or, if that is gone for good: select pg_drop_replication_slot('%s')"
                      .formatted(name)));
    }
    return problems;
  }

  private static String restartCommand(Call call) {
    return "fenceline restart %s --site %s".formatted(call.plan(), call.site());
  }
}
