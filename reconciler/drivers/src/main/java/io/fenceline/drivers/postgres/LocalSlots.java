package io.fenceline.drivers.postgres;

import io.fenceline.driver.Deadline;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.TreeMap;

/**
 * One reading of a running server's replication slots, and the statements that change them. Each
 * statement does nothing if the server's role has changed since the reading. None writes WAL, so
 * none waits for a synchronous standby.
 *
 * @param redo where the latest checkpoint or restartpoint begins, and so a new slot too
 * @param keptAnyway the bytes of WAL that the server may keep without any slot
 * @param senders changes whenever a standby starts or stops streaming from this server
 * @param physical the physical slots that are not temporary, by name
 * @param failover the logical slots with {@code failover = true}; none before PostgreSQL 17
 */
record LocalSlots(
    Psql psql,
    ServerState state,
    Lsn redo,
    long keptAnyway,
    String ownSlot,
    String senders,
    Map<String, Physical> physical,
    List<Failover> failover) {

  /**
   * @param restart the oldest WAL that it holds, if it holds any
   * @param holdsRows whether a standby's feedback has left it holding back vacuum
   */
  record Physical(boolean active, Optional<Lsn> restart, boolean lost, boolean holdsRows) {
    boolean isStreaming() {
      return active && restart.isPresent();
    }
  }

  /**
   * @param usable whether a consumer could use it if this server were the primary
   */
  record Failover(String name, boolean synced, boolean usable) {}

  private static final String SERVER =
      """
      select redo_lsn,
        greatest(pg_size_bytes(current_setting('max_wal_size')), pg_size_bytes(current_setting('wal_keep_size'))),
        current_setting('primary_slot_name'),
        (select string_agg(pid::text, ' ' order by pid) from pg_stat_replication where state = 'streaming')
      from pg_control_checkpoint()""";

  private static final String PHYSICAL =
      """
      select slot_name, active, restart_lsn, wal_status = 'lost', xmin is not null or catalog_xmin is not null
      from pg_replication_slots where slot_type = 'physical' and not temporary""";

  private static final String FAILOVER =
      "select slot_name, synced, not temporary and invalidation_reason is null from pg_replication_slots where failover order by 1";

  static LocalSlots read(PostgresInstance instance, Deadline deadline) {
    ServerState state = instance.server().routineState(deadline);
    Psql psql = instance.server().psql(deadline);
    List<String> server = psql.query(deadline, SERVER);
    Map<String, Physical> physical = new TreeMap<>();
    for (List<String> row : psql.rows(deadline, PHYSICAL)) {
      physical.put(
          row.get(0),
          new Physical(
              row.get(1).equals("t"),
              Optional.of(row.get(2)).filter(text -> !text.isEmpty()).map(Lsn::parse),
              row.get(3).equals("t"),
              row.get(4).equals("t")));
    }
    return new LocalSlots(
        psql,
        state,
        Lsn.parse(server.get(0)),
        Long.parseLong(server.get(1)),
        server.get(2),
        server.get(3),
        physical,
        FailoverSlots.existIn(instance) ? failoverSlots(psql, deadline) : List.of());
  }

  /** Any role may ask this, of any server from PostgreSQL 17 on. */
  static List<Failover> failoverSlots(Psql server, Deadline deadline) {
    return server.rows(deadline, FAILOVER).stream()
        .map(row -> new Failover(row.get(0), row.get(1).equals("t"), row.get(2).equals("t")))
        .toList();
  }

  long segmentOf(Lsn position) {
    return position.bytes() / state.segmentBytes();
  }

  /**
   * @param reserve whether it holds WAL from now on. Otherwise it holds none until it is used
   */
  void create(String slot, boolean reserve, Deadline deadline) {
    psql.query(
        deadline,
        "select pg_create_physical_replication_slot(%1$s, %2$s) where %3$s and not exists (select from pg_replication_slots where slot_name = %1$s)"
            .formatted(Psql.literal(slot), reserve, sameRole()));
  }

  void drop(String slot, Deadline deadline) {
    apply(
        "pg_drop_replication_slot(slot_name)",
        slot,
        "slot_type = 'physical' and not active",
        deadline);
  }

  void advance(String slot, Lsn to, Deadline deadline) {
    apply(
        "pg_replication_slot_advance(slot_name, '%s')".formatted(to),
        slot,
        "slot_type = 'physical' and not active and restart_lsn < least('%s', pg_last_wal_replay_lsn())"
            .formatted(to),
        deadline);
  }

  /** Drops a failover slot that is left from this standby's time as a primary. */
  void dropFormerFailoverSlot(String slot, Deadline deadline) {
    String former = "failover and not synced and pg_is_in_recovery()";
    // A consumer that tries each host in turn may have found it here.
    apply("pg_terminate_backend(active_pid, 1000)", slot, former + " and active", deadline);
    apply("pg_drop_replication_slot(slot_name)", slot, former + " and not active", deadline);
  }

  private void apply(String function, String slot, String condition, Deadline deadline) {
    psql.query(
        deadline,
        "select %s from pg_replication_slots where slot_name = %s and %s and %s"
            .formatted(function, Psql.literal(slot), condition, sameRole()));
  }

  private String sameRole() {
    return "pg_is_in_recovery() = " + state.inRecovery();
  }
}
