package io.fenceline.drivers.postgres;

import io.fenceline.driver.Call;
import io.fenceline.driver.Deadline;
import io.fenceline.driver.DeviceException;
import io.fenceline.driver.Outcome;
import io.fenceline.driver.StandbyRoute;
import io.fenceline.drivers.support.Attempts;
import io.fenceline.drivers.support.Waiting;
import java.nio.file.Files;
import java.time.Duration;
import java.util.Optional;
import java.util.function.Consumer;

/** Gets a server streaming from the owner, by the cheapest way that works. */
final class Rejoin {
  private static final Duration POLL = Duration.ofMillis(50);

  private final Instance instance;
  private final LocalServer server;
  private final Shape shape;
  private final Consumer<Rewrite.Step> progress;

  Rejoin(Instance instance, Shape shape, Consumer<Rewrite.Step> progress) {
    this.instance = instance;
    this.server = instance.server();
    this.shape = shape;
    this.progress = progress;
  }

  StandbyRoute route(Call call) {
    Optional<Seal> seal = instance.directory().seal();
    if (seal.isPresent()) {
      Keep keep = new Keep(instance, seal.get().job());
      boolean rewound =
          seal.get().stage() == Seal.Stage.CONFIGURING && !Files.exists(keep.oldData().path());
      return new StandbyRoute(
          rewound ? StandbyRoute.Kind.REWIND : StandbyRoute.Kind.REBUILD,
          "an earlier attempt was cut short and will be finished; " + keep.note());
    }
    return Comparison.of(instance, owner(link(call), call), call.deadline()).route();
  }

  Outcome follow(Call call, boolean discardDiverged) {
    if (call.upstream() == null) {
      return Outcome.failed("no other site owns the plan, so there is nothing to follow");
    }
    Optional<Seal> seal = instance.directory().seal();
    if (seal.isPresent()) {
      // Discarding was agreed to when the seal was written.
      return afterRewrite(
          new Rewrite(instance, new Keep(instance, seal.get().job()), call, progress).finish(),
          call);
    }
    shape.makeStandby(call);
    Link link = link(call);
    Owner owner = owner(link, call);
    Comparison comparison = Comparison.of(instance, owner, call.deadline());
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
        new Rewrite(instance, Keep.fresh(instance), call, progress).begin(comparison, link, owner),
        call);
  }

  private Outcome afterRewrite(String report, Call call) {
    Outcome outcome =
        Attempts.outcome(
            () -> {
              shape.makeStandby(call);
              return Outcome.done(stream(call));
            });
    // What was discarded, and where it is, must be told even if streaming fails.
    return new Outcome(outcome.kind(), report + "; " + outcome.detail());
  }

  private String stream(Call call) {
    Deadline deadline = call.deadline();
    Link link = link(call);
    Owner owner = owner(link, call);
    link.save(instance.directory());
    Link.resumeSlot(instance.directory());
    owner.provideSlot(server.configured("primary_slot_name", deadline), deadline);
    instance.postmaster().dropOverrides(deadline);
    Lsn before = server.state(deadline).end();
    History goal = owner.history(deadline);
    server.reload(deadline);
    if (!Waiting.until(
        Waiting.shortOf(deadline), POLL, () -> isStreaming(goal, before, deadline))) {
      throw new DeviceException(
          "it is a standby of " + owner.address() + ", but is not streaming; its log says why");
    }
    return "streaming from " + owner.address() + " on timeline " + goal.timeline();
  }

  /** A receiver says "streaming" for a moment even when it is refused, so WAL must have arrived. */
  private boolean isStreaming(History goal, Lsn before, Deadline deadline) {
    ServerState state = server.state(deadline);
    if (state.receiver().isEmpty()) {
      server.reload(deadline);
    }
    return state.receiver().filter(receiver -> receiver.timeline() == goal.timeline()).isPresent()
        && (state.end().isPast(before) || !goal.end().isPast(state.end()));
  }

  private Link link(Call call) {
    return Link.current(instance, call);
  }

  private Owner owner(Link link, Call call) {
    return Owner.of(instance, link.conninfo(), call.deadline());
  }
}
