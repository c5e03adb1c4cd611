package io.fenceline.drivers.postgres;

import java.time.Duration;
import java.util.List;
import java.util.Optional;

/**
 * The result of one query of the local server's role and replication.
 *
 * @param end the end of the last record replayed, or on a primary flushed
 * @param replayedAllWal whether it had replayed all the WAL that it could find
 * @param promotesItself whether it has a recovery target at which it will become a primary
 * @param triggerFile its promote_trigger_file, or empty
 * @param segmentBytes the size of a WAL segment
 * @param receiver present while it is streaming
 */
record ServerState(
    boolean inRecovery,
    Lsn end,
    boolean replayedAllWal,
    boolean promotesItself,
    String triggerFile,
    long segmentBytes,
    Optional<Receiver> receiver) {
  /**
   * The first query asks whether replay is waiting for more WAL. It comes first so that, if so, the
   * position from the second is the end of the WAL.
   */
  static final List<String> QUERIES =
      List.of(
          """
      select exists (select from pg_stat_activity where backend_type = 'startup'
        and wait_event in ('RecoveryWalStream', 'RecoveryRetrieveRetryInterval'))""",
          """
      select pg_is_in_recovery(),
        case when pg_is_in_recovery() then pg_last_wal_replay_lsn() else pg_current_wal_flush_lsn() end,
        r.received_tli,
        (extract(epoch from clock_timestamp() - r.last_msg_receipt_time) * 1000)::bigint,
        (extract(epoch from current_setting('wal_receiver_timeout')::interval) * 1000)::bigint,
        current_setting('recovery_target_action') = 'promote' and exists (select from pg_settings
          where name ~ '^recovery_target(_lsn|_name|_time|_xid)?$' and setting <> ''),
        pg_size_bytes(current_setting('wal_segment_size')), r.pid,
        coalesce(current_setting('promote_trigger_file', true), ''),
        r.sender_host || ':' || r.sender_port, coalesce(r.latest_end_lsn, '0/0')
      from (select) one left join pg_stat_wal_receiver r on r.status = 'streaming'""");

  /**
   * The WAL receiver.
   *
   * @param quiet the time since its last message
   * @param timeout its {@code wal_receiver_timeout}
   * @param sender the host and port that it streams from
   * @param senderEnd the end of the sender's WAL, as of that message
   */
  record Receiver(
      long pid, long timeline, Duration quiet, Duration timeout, String sender, Lsn senderEnd) {}

  static ServerState parse(List<String> fields) {
    Optional<Receiver> receiver =
        fields.subList(3, 5).contains("")
            ? Optional.empty()
            : Optional.of(
                new Receiver(
                    Long.parseLong(fields.get(8)),
                    Long.parseLong(fields.get(3)),
                    Duration.ofMillis(Long.parseLong(fields.get(4))),
                    Duration.ofMillis(Long.parseLong(fields.get(5))),
                    fields.get(10),
                    Lsn.parse(fields.get(11))));
    return new ServerState(
        fields.get(1).equals("t"),
        Lsn.parse(fields.get(2)),
        fields.get(0).equals("t"),
        fields.get(6).equals("t"),
        fields.get(9),
        Long.parseLong(fields.get(7)),
        receiver);
  }
}
