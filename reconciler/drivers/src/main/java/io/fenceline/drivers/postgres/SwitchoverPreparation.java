package io.fenceline.drivers.postgres;

import io.fenceline.driver.Call;
import io.fenceline.driver.Deadline;
import io.fenceline.driver.DeviceException;
import io.fenceline.driver.Outcome;
import io.fenceline.driver.WorkloadProblem;
import io.fenceline.drivers.support.Deadlines;
import io.fenceline.drivers.support.DeviceErrors;
import io.fenceline.drivers.support.ProcessTable;
import java.time.Duration;
import java.util.List;
import java.util.Objects;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/**
 * Gets a primary ready for one switchover, while it takes writes.
 *
 * <p>A clean stop writes a checkpoint and then waits for the archiver. A <em>round</em> does the
 * same on the running server, so its length is about the pause that a stop would have caused. Each
 * round has only the writes of the one before to deal with. They are repeated until one is quick,
 * or until they get no quicker.
 *
 * <p>The rounds run on a thread of their own, because a checkpoint can outlast any call. The calls
 * watch that thread, and end the preparation if it stops advancing.
 */
final class SwitchoverPreparation {
  /** One fsync, or the archiving of one file, may take this long. */
  static final Duration STALL_LIMIT = Duration.ofSeconds(45);

  private static final Duration QUICK_ROUND = Duration.ofMillis(200);
  private static final int MAX_ROUNDS = 8;
  private static final Duration CHECK_LIFETIME = Duration.ofSeconds(10);
  private static final Duration QUERY_TIMEOUT = Duration.ofSeconds(20);
  private static final Duration LONGEST_CHECKPOINT = Duration.ofHours(12);
  private static final Duration POLL = Duration.ofMillis(10);

  /** The engine calls again at once. If it has not by then, the switchover was called off. */
  private static final Duration ABANDONED_AFTER = Duration.ofSeconds(5);

  private final LocalServer server;
  private final HandoverCheck check;
  private final Call first;
  private final Duration stallLimit;
  private final Thread worker;

  private volatile Activity activity = new Activity(() -> "starting", () -> "");
  private volatile Deadline wantedUntil;
  private volatile @Nullable Outcome outcome;

  private Object lastMark = "";
  private Deadline stalledAt;

  /**
   * What the worker is doing.
   *
   * @param mark changes whenever that advances
   */
  private record Activity(Supplier<String> words, Supplier<Object> mark) {}

  SwitchoverPreparation(HandoverCheck check, Call call, Duration stallLimit) {
    this.server = check.instance().server();
    this.check = check;
    this.first = call;
    this.stallLimit = stallLimit;
    this.wantedUntil = call.deadline();
    this.stalledAt = Deadline.after(stallLimit);
    this.worker = new Thread(this::work, "postgres-prepare");
    worker.setDaemon(true);
  }

  void start() {
    worker.start();
  }

  /** Whether a call continues this preparation. Otherwise its result would be stale. */
  boolean serves(Call call) {
    return !wantedUntil.expired()
        && call.generation() == first.generation()
        && Objects.equals(call.upstream(), first.upstream());
  }

  /** Waits for the end until the limit, and says how far it has got. */
  synchronized Outcome await(Deadline limit) {
    wantedUntil = Deadline.after(limit.remaining().plus(ABANDONED_AFTER));
    Deadlines.pollUntil(limit, POLL, () -> outcome != null || hasStalled());
    Outcome result = outcome;
    if (result == null && !stalledAt.expired()) {
      return Outcome.inProgress(activity.words().get());
    }
    if (result == null) {
      result =
          Outcome.failed(
              "no progress for %d s in %s; see the server's log"
                  .formatted(stallLimit.toSeconds(), activity.words().get()));
    }
    cancel();
    return result;
  }

  /** A checkpoint that has begun goes on in the server, which does no harm. */
  void cancel() {
    wantedUntil = Deadline.after(Duration.ZERO);
    worker.interrupt();
  }

  private boolean hasStalled() {
    Activity now = activity;
    Object mark = List.of(now, now.mark().get());
    if (!mark.equals(lastMark)) {
      lastMark = mark;
      stalledAt = Deadline.after(stallLimit);
    }
    return stalledAt.expired();
  }

  private void work() {
    Outcome result = Outcome.failed("the preparation ended unexpectedly; see the node's log");
    try {
      result = DeviceErrors.catchAsOutcome(this::runRounds);
    } finally {
      outcome = result;
    }
  }

  private Outcome runRounds() {
    Deadline checkValidUntil = requireNoObstacle();
    String slotsRemark = awaitFailoverSlots();
    // On an idle server no file is waiting, so only a new one shows whether the archive works.
    if (ArchiveState.read(server, query()).status() != ArchiveState.Status.OFF) {
      server.value("select pg_switch_wal()", query());
    }
    Duration previous = LONGEST_CHECKPOINT;
    for (int round = 1; ; round++) {
      long began = System.nanoTime();
      checkpoint(round);
      Duration archiving = awaitArchiver();
      Duration took = Duration.ofNanos(System.nanoTime() - began);
      if (checkValidUntil.expired()) {
        checkValidUntil = requireNoObstacle();
      }
      boolean quicker = took.compareTo(previous.multipliedBy(3).dividedBy(4)) < 0;
      if (took.compareTo(QUICK_ROUND) < 0 || !quicker || round == MAX_ROUNDS) {
        return archiving.compareTo(stallLimit) < 0
            ? Outcome.done(
                "checkpoint %d took %d ms, with the wait for any archiving%s"
                    .formatted(round, took.toMillis(), slotsRemark))
            : Outcome.failed(
                "the archiver is not catching up, and a stop would wait %d s for it; make archive_command faster, or move when there are fewer writes"
                    .formatted(archiving.toSeconds()));
      }
      previous = took;
    }
  }

  /** Returns a remark that names the slots which the move will not carry, or nothing. */
  private String awaitFailoverSlots() {
    activity = new Activity(() -> "waiting for the failover slots to be synchronized", () -> "");
    Deadline limit = Deadline.after(stallLimit.dividedBy(2));
    List<String> left =
        FailoverSlots.awaitSynchronized(check.instance(), first, limit, this::query);
    return left.isEmpty()
        ? ""
        : "; these failover slots are not synchronized, and will not be carried: "
            + String.join(", ", left);
  }

  /** Returns how long the answer is good for. */
  private Deadline requireNoObstacle() {
    activity = new Activity(() -> "checking that it can hand over", () -> "");
    if (server.state(query()).inRecovery()) {
      throw new DeviceException("it is not running as a primary");
    }
    Call call =
        new Call(
            first.plan(),
            first.site(),
            first.target(),
            first.generation(),
            query(),
            first.upstream(),
            null);
    check.obstacles(call).forEach(SwitchoverPreparation::fail);
    return Deadline.after(CHECK_LIFETIME);
  }

  private void checkpoint(int round) {
    // PostgreSQL crashes if it cannot write a checkpoint.
    check.disks().full(query()).ifPresent(SwitchoverPreparation::fail);
    long pid =
        Long.parseLong(
            server.value(
                "select coalesce(max(pid), 0) from pg_stat_activity where backend_type = 'checkpointer'",
                query()));
    long before = bytesWritten(pid);
    activity =
        new Activity(
            () ->
                "checkpoint %d, with %s written"
                    .formatted(round, DiskCheck.size(Math.max(0, bytesWritten(pid) - before))),
            () -> ShutdownWatch.writeActivity(pid));
    server
        .psql(query())
        .unpooled()
        .query(Deadline.after(LONGEST_CHECKPOINT), "set statement_timeout = 0", "checkpoint");
  }

  private static long bytesWritten(long pid) {
    String bytes = ProcessTable.field(pid, "io", "wchar");
    return bytes.matches("\\d{1,18}") ? Long.parseLong(bytes) : 0;
  }

  /** Waits for the files that are complete now, and returns how long that took. */
  private Duration awaitArchiver() {
    long began = System.nanoTime();
    String current = server.value("select pg_walfile_name(pg_current_wal_lsn() + 1)", query());
    String waitingFor = "";
    while (true) {
      String last = waitingFor;
      ArchiveState archive =
          Deadlines.pollFor(
              Deadline.after(LONGEST_CHECKPOINT),
              POLL,
              () -> ArchiveState.read(server, query()),
              state -> !state.oldest().equals(last) || state.waiting() == 0 || isFailing(state));
      if (archive.status() == ArchiveState.Status.OFF
          || archive.waiting() == 0
          || archive.oldest().compareTo(current) >= 0) {
        return Duration.ofNanos(System.nanoTime() - began);
      }
      if (isFailing(archive)) {
        fail(archive.problem().orElseThrow());
      }
      waitingFor = archive.oldest();
      String words =
          "archiving %s, the first of %d waiting WAL files"
              .formatted(waitingFor, archive.waiting());
      activity = new Activity(() -> words, () -> "");
    }
  }

  private static boolean isFailing(ArchiveState archive) {
    return archive.status() == ArchiveState.Status.FAILING
        || archive.status() == ArchiveState.Status.NO_COMMAND;
  }

  /** The deadline for one query. Throws once nobody is waiting for the preparation. */
  private Deadline query() {
    if (wantedUntil.expired()) {
      throw new DeviceException("the switchover was cancelled");
    }
    return Deadline.after(QUERY_TIMEOUT);
  }

  private static void fail(WorkloadProblem problem) {
    throw new DeviceException(problem.describe());
  }
}
