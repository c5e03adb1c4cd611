/**
 * The driver for PostgreSQL. A fence makes the server a standby, and an unfence promotes it. The
 * driver works through PostgreSQL's own programs, run as the data directory's owner, so it can log
 * in wherever that user's psql can.
 *
 * <p>{@code PostgresDevice} receives every call, and passes it on:
 *
 * <ul>
 *   <li>check, fence and unfence: {@code ServerRole}, which starts and stops through {@code
 *       Postmaster};
 *   <li>the start gate: {@code PostgresStartGate}, with {@code PermitFile} and {@code
 *       ServerAutostart};
 *   <li>readiness: {@code StandbyLagCheck};
 *   <li>inspect, for the doctor: {@code PostgresInspection}. Its read-only checks also serve other
 *       calls: {@code DiskCheck}, {@code StartCheck}, {@code PeerCheck} and {@code ArchiveState};
 *   <li>position and reach, before a promotion: {@code WalPosition} and {@code StandbyCatchUp};
 *   <li>a planned failover: {@code PostgresSwitchover}, which checks with {@code HandoverCheck} and
 *       {@code UnreplicatedData}, prepares with {@code SwitchoverPreparation}, follows the stop
 *       with {@code ShutdownWatch}, and archives what was left with {@code SavedWalArchiver};
 *   <li>standby and route, after a failover: {@code StandbyRejoin}, then {@code HistoryComparison}
 *       and, if the server has diverged, {@code DataDirRewrite};
 *   <li>a drill: {@code PostgresDrill}.
 * </ul>
 *
 * <p>A data directory is in one of these states:
 *
 * <pre>
 * state       on disk                               a check reads
 * primary     no standby.signal                     NOT_FENCED
 * standby     standby.signal                        FENCED, durable
 * exiting     standby.signal, shutdown checkpoint   FENCED, durable
 * promoting   fenceline.promoting                   UNKNOWN
 * rewriting   a RewriteMarker in PG_VERSION         FENCED, durable
 * stopped     no live process in postmaster.pid     UNKNOWN
 * </pre>
 *
 * <p>The node may be killed between any two steps, so these must hold after each:
 *
 * <ul>
 *   <li>A fence writes {@code standby.signal} before it stops the server. Whoever starts the server
 *       next starts a standby.
 *   <li>A promotion writes its marker before it calls {@code pg_promote}, so a server that is about
 *       to take writes never reads FENCED.
 *   <li>A former primary does not stream until its WAL has been compared with the sender's.
 *       Streaming would overwrite the evidence that the two have diverged.
 *   <li>Nor does it read the archive, until {@code UnarchivedWal} has saved the WAL that it had not
 *       archived. A standby would recycle those files.
 *   <li>A rewind or rebuild saves what it will discard first, and PostgreSQL cannot start on the
 *       directory until it is a standby again.
 * </ul>
 *
 * <p>One race: an unfence at generation 7 is delayed, and a fence at generation 8 arrives first.
 * The fence records 8 in the data directory and leaves a standby. The unfence then gets the change
 * lock, finds 8 on record, and fails. If the unfence gets the lock first, the fence waits for it,
 * and then restarts the new primary as a standby. The server ends up fenced in either order.
 */
@NullMarked
package io.fenceline.drivers.postgres;

import org.jspecify.annotations.NullMarked;
