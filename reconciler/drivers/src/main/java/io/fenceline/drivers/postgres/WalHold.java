package io.fenceline.drivers.postgres;

import io.fenceline.driver.Deadline;
import io.fenceline.drivers.support.NoAnswerException;
import java.time.Duration;
import java.util.List;
import java.util.UUID;

/**
 * Keeps the owner from recycling the WAL that a rewound or copied server has yet to stream.
 * pg_basebackup's own slot ends with the copy, and the server first streams only after it has
 * replayed all that came with it.
 *
 * <p>The slot is temporary, so the owner drops it when this connection ends, however it ends.
 */
final class WalHold {
  /** If this host loses power, the owner notices within two minutes. */
  private static final String OPTIONS =
      " -c idle_session_timeout=0 -c tcp_keepalives_idle=60 -c tcp_keepalives_interval=10 -c tcp_keepalives_count=6";

  private static final Duration QUERY_TIMEOUT = Duration.ofSeconds(10);

  private final PsqlSession session;
  private String slot = "";

  WalHold(UpstreamServer owner, Deadline deadline) {
    Conninfo server = owner.replication().server();
    session =
        new PsqlSession(
            server,
            owner
                .replication()
                .programs()
                .longRunningPsql(
                    server.with("options", server.get("options").orElse("") + OPTIONS),
                    List.of("--no-psqlrc", "--no-password", "--quiet"),
                    deadline));
  }

  /**
   * Holds the WAL from the owner's latest checkpoint, and releases what is older. If the owner has
   * no slot to spare, the work goes on without: it fails only if that WAL is then really gone.
   */
  synchronized void moveToLatestCheckpoint() {
    String next = "fenceline_copy_" + UUID.randomUUID().toString().replace("-", "");
    String create = "CREATE_REPLICATION_SLOT " + next + " TEMPORARY PHYSICAL RESERVE_WAL";
    try {
      if (session.query(Deadline.after(QUERY_TIMEOUT), create).text().contains(next)) {
        String previous = slot;
        slot = next;
        if (!previous.isEmpty()) {
          session.query(Deadline.after(QUERY_TIMEOUT), "DROP_REPLICATION_SLOT " + previous);
        }
      }
    } catch (NoAnswerException silent) {
      // The copy fails or stalls too, and reports it.
    }
  }

  void release() {
    session.logOut();
  }
}
