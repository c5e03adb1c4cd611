package io.fenceline.drivers.postgres;

import io.fenceline.driver.Call;
import io.fenceline.driver.Deadline;
import io.fenceline.driver.DeviceException;
import io.fenceline.driver.Outcome;
import io.fenceline.driver.Progress;
import io.fenceline.driver.StandbyRoute;
import io.fenceline.drivers.support.Deadlines;
import io.fenceline.drivers.support.DeviceErrors;
import io.fenceline.drivers.support.DeviceText;
import io.fenceline.drivers.support.NoAnswerException;
import java.nio.file.Files;
import java.time.Duration;
import java.util.List;
import java.util.Optional;
import java.util.function.BooleanSupplier;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/**
 * Answers the {@code standby} and {@code route} calls: makes a server stream from the owner again.
 * If its history is part of the owner's, it only needs new connection settings. Otherwise it needs
 * a rewind or a rebuild, which an operator must allow. A directory with no data is built from a
 * copy.
 */
final class StandbyRejoin {
  private static final Duration POLL = Duration.ofMillis(50);

  /** How long one call waits for a copy or a replay. A fence or a failover may wait as long. */
  private static final Duration STEP_TIME = Duration.ofSeconds(4);

  private static final String REPLAYING = "replaying WAL";

  private final PostgresInstance instance;
  private final DataDirectory directory;
  private final LocalServer server;
  private final ServerRole role;
  private final Consumer<DataDirRewrite.Step> afterStep;
  private volatile @Nullable RejoinJob job;

  StandbyRejoin(
      PostgresInstance instance, ServerRole role, Consumer<DataDirRewrite.Step> afterStep) {
    this.instance = instance;
    this.directory = instance.directory();
    this.server = instance.server();
    this.role = role;
    this.afterStep = afterStep;
  }

  StandbyRoute route(Call call) {
    if (new EmptyDataDir(instance.settings()).lacksCluster()
        || directory.rewriteMarker().filter(RewriteMarker::isBuild).isPresent()) {
      return new StandbyBuild(instance, call).route();
    }
    Optional<RewriteMarker> marker = directory.rewriteMarker();
    if (marker.isPresent()) {
      DiscardedDataDir discarded = new DiscardedDataDir(instance, marker.get().job());
      boolean rewound =
          marker.get().stage() == RewriteMarker.Stage.CONFIGURING
              && !Files.exists(discarded.oldData().path());
      return new StandbyRoute(
          rewound ? StandbyRoute.Kind.REWIND : StandbyRoute.Kind.REBUILD,
          "an earlier attempt was interrupted and will be finished; " + discarded.note());
    }
    UpstreamServer owner = owner(link(call), call);
    StandbyRoute route = HistoryComparison.of(instance, owner, call.deadline()).route();
    return route.kind() == StandbyRoute.Kind.REBUILD ? withRoomChecked(route, owner, call) : route;
  }

  private StandbyRoute withRoomChecked(StandbyRoute rebuild, UpstreamServer owner, Call call) {
    OwnerData data = OwnerData.query(owner, call.deadline()).orElse(null);
    if (data == null) {
      return rebuild;
    }
    DiscardedDataDir discarded = DiscardedDataDir.forNewJob(instance);
    try {
      new BaseBackup(instance, directory, discarded.incoming())
          .requireRoom(data, discarded.bytesToCopyOut());
    } catch (DeviceException e) {
      return new StandbyRoute(
          StandbyRoute.Kind.BLOCKED, rebuild.detail() + "; but " + DeviceText.messageOf(e));
    }
    return new StandbyRoute(
        rebuild.kind(),
        rebuild.detail() + "; " + DiskCheck.size(data.totalBytes()) + " will be copied");
  }

  /** Makes all the steps in one call. */
  Outcome follow(Call call, boolean discardDiverged) {
    Deadline limit = Deadlines.justBefore(call.deadline());
    Outcome outcome;
    do {
      outcome = step(call, discardDiverged);
    } while (outcome.kind() == Outcome.Kind.IN_PROGRESS && !limit.expired());
    cancel();
    return outcome.kind() == Outcome.Kind.IN_PROGRESS
        ? Outcome.noAnswer("no time was left, at " + outcome.detail())
        : outcome;
  }

  /** Returns after a few seconds if a copy or a replay is still going on. */
  Outcome step(Call call, boolean discardDiverged) {
    if (call.upstream() == null) {
      return Outcome.failed("no other site owns the plan, so there is nothing to follow");
    }
    RejoinJob current = jobFor(call);
    Deadline step = Deadlines.cappedAt(Deadlines.share(call.deadline(), 3), STEP_TIME);
    Outcome outcome = null;
    try {
      outcome = DeviceErrors.catchAsOutcome(() -> advance(call, discardDiverged, current, step));
    } catch (RejoinJob.StillWorking working) {
      outcome = Outcome.inProgress(working.progress);
      return outcome;
    } finally {
      // The engine calls again after no answer, and a finished copy is worth keeping for that.
      if (outcome != null
          && (outcome.kind() == Outcome.Kind.IN_PROGRESS
              || outcome.kind() == Outcome.Kind.NO_ANSWER)) {
        current.keepForNextCall();
      } else {
        current.cancel();
      }
    }
    // Report what was discarded and where the copy is, even if streaming fails.
    return current.report.isEmpty()
        ? outcome
        : new Outcome(outcome.kind(), current.report + "; " + outcome.detail());
  }

  /** Stops a base backup. A rewind is left to finish, since half of one would cost a rebuild. */
  void cancelCopy() {
    RejoinJob current = job;
    if (current != null && current.isCopying()) {
      current.cancel();
    }
  }

  void cancel() {
    RejoinJob current = job;
    if (current != null) {
      current.cancel();
    }
  }

  private RejoinJob jobFor(Call call) {
    RejoinJob current = job;
    if (current != null && current.serves(call)) {
      return current;
    }
    cancel();
    if (current != null && !current.awaitEnd(Deadlines.cappedAt(call.deadline(), STEP_TIME))) {
      throw new NoAnswerException("an earlier copy is still being removed");
    }
    current = new RejoinJob(call);
    job = current;
    return current;
  }

  private Outcome advance(Call call, boolean discardDiverged, RejoinJob job, Deadline step) {
    job.awaitBackground(step);
    RewriteMarker marker = directory.rewriteMarker().orElse(null);
    if (marker != null && job.report.isEmpty()) {
      // The directory is empty, or an earlier call was allowed to discard data and was interrupted.
      job.run(background -> job.report = finish(marker, call, job, background), step);
    } else if (job.report.isEmpty()) {
      startAndReplay(call, job, step);
      ReplicationLink link = link(call);
      UpstreamServer owner = owner(link, call);
      HistoryComparison comparison = HistoryComparison.of(instance, owner, call.deadline());
      StandbyRoute route = comparison.route();
      boolean rejoins = route.kind() == StandbyRoute.Kind.REJOIN;
      saveUnarchivedWal(comparison, !rejoins && discardDiverged, call, job, step);
      if (rejoins) {
        return Outcome.done(stream(call));
      }
      if (!discardDiverged) {
        return comparison.divergedBytes() > 0
            ? Outcome.diverged(route.detail())
            : Outcome.failed(route.detail() + ": run fenceline standby with --discard-diverged");
      }
      new DataDirRewrite(instance, DiscardedDataDir.forNewJob(instance), call, job, afterStep)
          .begin(comparison, link, owner, step);
    }
    if (directory.rewriteMarker().isPresent()) {
      unseal();
      job.replayFrom = null;
    }
    return catchUpAfterRewrite(call, job, step);
  }

  private void saveUnarchivedWal(
      HistoryComparison comparison, boolean rewrite, Call call, RejoinJob job, Deadline step) {
    UnarchivedWal unarchived = new UnarchivedWal(instance);
    LocalWal local = new LocalWal(directory, comparison.local(), comparison.segmentBytes());
    if (!unarchived.save(local, comparison.fork(), rewrite, step, call.deadline())) {
      long saved = FileTools.sizeOf(unarchived.saved().path());
      throw job.stillWorking(new Progress("saving WAL that is not archived", saved, 0));
    }
  }

  private String finish(RewriteMarker marker, Call call, RejoinJob job, Deadline deadline) {
    return marker.isBuild()
        ? new StandbyBuild(instance, call).finish(job, afterStep, deadline)
        : new DataDirRewrite(
                instance, new DiscardedDataDir(instance, marker.job()), call, job, afterStep)
            .finish(deadline);
  }

  private void unseal() {
    // It may have to stream before it accepts connections, and the owner may lack its slot so far.
    ReplicationLink.suspendSlot(directory);
    afterStep.accept(DataDirRewrite.Step.CONFIGURED);
    directory.write(DataDirectory.STANDBY_SIGNAL, "");
    afterStep.accept(DataDirRewrite.Step.SIGNALLED);
    directory.write(DataDirectory.PG_VERSION, directory.version() + "\n");
    afterStep.accept(DataDirRewrite.Step.UNMARKED);
  }

  /** Replays what the owner wrote during the rewrite. The job holds that WAL until then. */
  private Outcome catchUpAfterRewrite(Call call, RejoinJob job, Deadline step) {
    Deadline deadline = call.deadline();
    startAndReplay(call, job, step);
    if (job.replayTo == null) {
      job.replayTo = owner(link(call), call).primaryHistory(deadline).end();
    }
    Lsn goal = job.replayTo;
    String streaming = stream(call);
    // The end of the owner's WAL can be in the middle of a record, so allow one segment.
    long segmentBytes = ControlData.read(instance.programs(), deadline).segmentBytes();
    awaitReplay(
        () ->
            ReplayPosition.of(instance, deadline)
                .filter(replayed -> goal.bytesPast(replayed) <= segmentBytes)
                .isPresent(),
        call,
        job,
        step);
    return Outcome.done(streaming);
  }

  /** Returns once the server runs as a standby, and has replayed the WAL that it holds. */
  private void startAndReplay(Call call, RejoinJob job, Deadline step) {
    role.makeStandby(call);
    role.startStandby(call.deadline());
    if (!server.isOpen()
        && !ControlData.read(instance.programs(), call.deadline()).isRestoringBackup()) {
      // It may accept no connection until it streams, so its WAL is read from its files.
      return;
    }
    awaitReplay(
        () -> {
          if (!instance.postmaster().running().orElseThrow(instance.postmaster()::exited).ready()) {
            return false;
          }
          ServerState state = server.state(call.deadline());
          return !state.inRecovery() || state.replayedAllWal() || state.receiver().isPresent();
        },
        call,
        job,
        step);
  }

  private void awaitReplay(BooleanSupplier done, Call call, RejoinJob job, Deadline step) {
    if (Deadlines.pollUntil(step, POLL, done)) {
      return;
    }
    Lsn now = ReplayPosition.of(instance, call.deadline()).orElse(null);
    Lsn from = job.replayFrom == null ? now : job.replayFrom;
    job.replayFrom = from;
    throw job.stillWorking(
        now == null || from == null
            ? new Progress(REPLAYING, 0, 0)
            : new Progress(
                REPLAYING,
                now.bytesPast(from),
                job.replayTo == null ? 0 : job.replayTo.bytesPast(from)));
  }

  private String stream(Call call) {
    Deadline deadline = call.deadline();
    ReplicationLink link = link(call);
    UpstreamServer owner = owner(link, call);
    link.save(instance.directory());
    ReplicationLink.resumeSlot(instance.directory());
    owner.ensureSlot(
        server.isOpen()
            ? server.settingAfterReload("primary_slot_name", deadline)
            : ConfigFiles.read(instance).value("primary_slot_name"),
        deadline);
    if (StartOptions.hadOverrides(directory)) {
      new StandbyStarter(instance).restart(List.of(), deadline);
    }
    Lsn before =
        server.isOpen() ? server.state(deadline).end() : StoredWal.read(instance, deadline).end();
    WalHistory goal = owner.primaryHistory(deadline);
    server.reload(deadline);
    if (!Deadlines.pollUntil(
        Deadlines.justBefore(deadline), POLL, () -> isStreaming(goal, before, deadline))) {
      throw new DeviceException(
          "it is a standby of " + owner.address() + ", but is not streaming; its log says why");
    }
    return "streaming from " + owner.address() + " on timeline " + goal.timeline();
  }

  /**
   * A WAL receiver shows as streaming for a moment even when the owner refuses it. So this also
   * requires that WAL has arrived, or that there is none to fetch.
   */
  private boolean isStreaming(WalHistory goal, Lsn before, Deadline deadline) {
    if (!instance.postmaster().running().orElseThrow(instance.postmaster()::exited).ready()) {
      server.reload(deadline);
      WalHistory stored = StoredWal.read(instance, deadline).wal().history();
      return stored.timeline() == goal.timeline() && hasAdvanced(stored.end(), before, goal);
    }
    ServerState state = server.state(deadline);
    if (state.receiver().isEmpty()) {
      server.reload(deadline);
    }
    return state.receiver().filter(receiver -> receiver.timeline() == goal.timeline()).isPresent()
        && hasAdvanced(state.end(), before, goal);
  }

  private static boolean hasAdvanced(Lsn now, Lsn before, WalHistory goal) {
    return now.isPast(before) || !goal.end().isPast(now);
  }

  private ReplicationLink link(Call call) {
    if (!server.isOpen() && role.isStandby()) {
      return ReplicationLink.configured(instance, call);
    }
    // Fails if the port leads to another data directory's server.
    server.state(call.deadline());
    return ReplicationLink.current(instance, call);
  }

  private UpstreamServer owner(ReplicationLink link, Call call) {
    return UpstreamServer.of(instance, link.conninfo(), call.deadline());
  }
}
