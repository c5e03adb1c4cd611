package io.fenceline.drivers.postgres;

import io.fenceline.driver.Deadline;
import io.fenceline.driver.StandbyRoute;
import java.util.Optional;

/**
 * Compares a standby's history with the owner's, and says whether it can rejoin as it is, or needs
 * a rewind or a rebuild.
 *
 * @param fork the last position that both have
 * @param rebuildReason why neither rejoining nor a rewind would work
 * @param hasArchive whether the standby can also fetch WAL by {@code restore_command}
 */
record HistoryComparison(
    WalHistory local,
    WalHistory owner,
    Lsn fork,
    Optional<String> rebuildReason,
    long segmentBytes,
    boolean hasArchive) {
  private static final String HAS_UNREADABLE_TABLESPACE =
      """
      select current_setting('server_version_num')::int < 170000
        and exists (select from pg_tablespace where pg_tablespace_location(oid) like 'pg_tblspc/%')""";

  /** Changes nothing on either side. */
  static HistoryComparison of(PostgresInstance instance, UpstreamServer owner, Deadline deadline) {
    LocalWal wal = localWal(instance, deadline);
    WalHistory local = wal.history();
    WalHistory theirs = owner.primaryHistory(deadline);
    ForkPoint found = ForkPoint.between(wal, owner, theirs, deadline);
    Lsn fork = found.position();
    long segmentBytes = wal.segmentBytes();
    boolean hasArchive = ReplicationLink.hasArchive(instance);
    Optional<String> rebuildReason = Optional.empty();
    if (found.sameTimelineNumber()
        || (local.end().isPast(fork) && local.timeline() == theirs.timeline())) {
      rebuildReason = Optional.of("both use one timeline number for different WAL");
    } else if (!hasArchive && owner.hasRecycled(fork, segmentBytes, deadline)) {
      rebuildReason = Optional.of("the owner no longer has the WAL from " + fork);
    } else if (local.end().isPast(fork)) {
      rebuildReason =
          whyRewindIsImpossible(ControlData.read(instance.programs(), deadline), owner, deadline);
    }
    return new HistoryComparison(local, theirs, fork, rebuildReason, segmentBytes, hasArchive);
  }

  private static LocalWal localWal(PostgresInstance instance, Deadline deadline) {
    LocalServer server = instance.server();
    if (!server.isOpen() && new StandbyProof(instance).runsAsStandby()) {
      return StoredWal.read(instance, deadline).wal();
    }
    // Wait for the end of its own WAL. A standby that streams has already reached it.
    ServerState settled =
        server.awaitStandby(
            state -> state.replayedAllWal() || state.receiver().isPresent(), deadline);
    return server.wal(settled, deadline);
  }

  long divergedBytes() {
    return local.end().bytesPast(fork);
  }

  StandbyRoute route() {
    String difference =
        divergedBytes() == 0
            ? "its history is part of the owner's"
            : "it has " + divergedBytes() + " bytes of WAL after " + fork + " that the owner lacks";
    if (rebuildReason.isPresent()) {
      return new StandbyRoute(
          StandbyRoute.Kind.REBUILD,
          difference + "; it needs a rebuild, since " + rebuildReason.get());
    }
    return divergedBytes() == 0
        ? new StandbyRoute(StandbyRoute.Kind.REJOIN, difference)
        : new StandbyRoute(StandbyRoute.Kind.REWIND, difference + "; it needs a rewind");
  }

  private static Optional<String> whyRewindIsImpossible(
      ControlData control, UpstreamServer owner, Deadline deadline) {
    if (!control.supportsRewind()) {
      return Optional.of("pg_rewind needs wal_log_hints or data checksums");
    }
    Optional<String> inPlace =
        owner.unlessRefused(
            () -> owner.superuser().unpooled().query(deadline, HAS_UNREADABLE_TABLESPACE).get(0));
    if (inPlace.isEmpty()) {
      return Optional.of(
          "the owner does not let the superuser connect from here, as pg_rewind must");
    }
    return inPlace
        .filter("t"::equals)
        .map(yes -> "pg_rewind cannot read an in-place tablespace before PostgreSQL 17");
  }
}
