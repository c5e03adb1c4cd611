package io.fenceline.drivers.postgres;

import io.fenceline.driver.Call;
import io.fenceline.driver.Deadline;
import io.fenceline.driver.DeviceException;
import io.fenceline.driver.Outcome;
import io.fenceline.driver.StandbyRoute;
import io.fenceline.drivers.support.Deadlines;
import io.fenceline.drivers.support.DeviceErrors;
import java.nio.file.Files;
import java.time.Duration;
import java.util.Optional;
import java.util.function.Consumer;

/**
 * Answers the {@code standby} and {@code route} calls: makes a server stream from the owner again.
 * If its history is part of the owner's, it only needs new connection settings. Otherwise it needs
 * a rewind or a rebuild, which an operator must allow.
 */
final class StandbyRejoin {
  private static final Duration POLL = Duration.ofMillis(50);

  private final PostgresInstance instance;
  private final LocalServer server;
  private final ServerRole role;
  private final Consumer<DataDirRewrite.Step> afterStep;

  StandbyRejoin(
      PostgresInstance instance, ServerRole role, Consumer<DataDirRewrite.Step> afterStep) {
    this.instance = instance;
    this.server = instance.server();
    this.role = role;
    this.afterStep = afterStep;
  }

  StandbyRoute route(Call call) {
    Optional<RewriteMarker> marker = instance.directory().rewriteMarker();
    if (marker.isPresent()) {
      DiscardedDataDir discarded = new DiscardedDataDir(instance, marker.get().job());
      boolean rewound =
          marker.get().stage() == RewriteMarker.Stage.CONFIGURING
              && !Files.exists(discarded.oldData().path());
      return new StandbyRoute(
          rewound ? StandbyRoute.Kind.REWIND : StandbyRoute.Kind.REBUILD,
          "an earlier attempt was interrupted and will be finished; " + discarded.note());
    }
    return HistoryComparison.of(instance, owner(link(call), call), call.deadline()).route();
  }

  Outcome follow(Call call, boolean discardDiverged) {
    if (call.upstream() == null) {
      return Outcome.failed("no other site owns the plan, so there is nothing to follow");
    }
    Optional<RewriteMarker> marker = instance.directory().rewriteMarker();
    if (marker.isPresent()) {
      // An earlier call was interrupted. It was allowed to discard data, so finish its work.
      return afterRewrite(
          new DataDirRewrite(
                  instance, new DiscardedDataDir(instance, marker.get().job()), call, afterStep)
              .finish(),
          call);
    }
    role.makeStandby(call);
    ReplicationLink link = link(call);
    UpstreamServer owner = owner(link, call);
    HistoryComparison comparison = HistoryComparison.of(instance, owner, call.deadline());
    StandbyRoute route = comparison.route();
    if (route.kind() == StandbyRoute.Kind.REJOIN) {
      return Outcome.done(stream(call));
    }
    if (!discardDiverged) {
      return comparison.divergedBytes() > 0
          ? Outcome.diverged(route.detail())
          : Outcome.failed(route.detail() + ": run fenceline standby with --discard-diverged");
    }
    return afterRewrite(
        new DataDirRewrite(instance, DiscardedDataDir.forNewJob(instance), call, afterStep)
            .begin(comparison, link, owner),
        call);
  }

  private Outcome afterRewrite(String report, Call call) {
    Outcome outcome =
        DeviceErrors.catchAsOutcome(
            () -> {
              role.makeStandby(call);
              return Outcome.done(stream(call));
            });
    // Report what was discarded and where the copy is, even if streaming fails.
    return new Outcome(outcome.kind(), report + "; " + outcome.detail());
  }

  private String stream(Call call) {
    Deadline deadline = call.deadline();
    ReplicationLink link = link(call);
    UpstreamServer owner = owner(link, call);
    link.save(instance.directory());
    ReplicationLink.resumeSlot(instance.directory());
    owner.ensureSlot(server.settingAfterReload("primary_slot_name", deadline), deadline);
    instance.postmaster().restartIfStartedWithOverrides(deadline);
    Lsn before = server.state(deadline).end();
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
    ServerState state = server.state(deadline);
    if (state.receiver().isEmpty()) {
      server.reload(deadline);
    }
    return state.receiver().filter(receiver -> receiver.timeline() == goal.timeline()).isPresent()
        && (state.end().isPast(before) || !goal.end().isPast(state.end()));
  }

  private ReplicationLink link(Call call) {
    // Fails if the port leads to another data directory's server.
    server.state(call.deadline());
    return ReplicationLink.current(instance, call);
  }

  private UpstreamServer owner(ReplicationLink link, Call call) {
    return UpstreamServer.of(instance, link.conninfo(), call.deadline());
  }
}
