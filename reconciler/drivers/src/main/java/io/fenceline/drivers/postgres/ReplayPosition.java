package io.fenceline.drivers.postgres;

import io.fenceline.driver.Deadline;
import java.util.List;
import java.util.OptionalLong;

/** How much of the history a standby holds. */
final class ReplayPosition {

  private final PostgresInstance instance;
  private final LocalServer server;

  ReplayPosition(PostgresInstance instance) {
    this.instance = instance;
    this.server = instance.server();
  }

  /** A standby answers queries before it has replayed all that it has, so this waits for that. */
  WalPosition position(Deadline deadline) {
    instance.requireNoRewriteInProgress();
    return WalPosition.endOf(
        server.wal(server.awaitStandby(ServerState::replayedAllWal, deadline), deadline));
  }

  /** WAL that has arrived counts before it is replayed, since a promotion replays it all. */
  OptionalLong progress(Deadline deadline) {
    if (!server.state(deadline).inRecovery()) {
      return OptionalLong.empty();
    }
    List<String> held =
        server
            .psql(deadline)
            .query(
                deadline, "select greatest(pg_last_wal_receive_lsn(), pg_last_wal_replay_lsn())");
    return OptionalLong.of(Lsn.parse(held.get(0)).bytes());
  }
}
