package io.fenceline.drivers.haproxy;

import static java.util.stream.Collectors.joining;

import io.fenceline.driver.Call;
import io.fenceline.driver.Deadline;
import io.fenceline.driver.Fence;
import io.fenceline.driver.FenceState;
import io.fenceline.driver.Outcome;
import io.fenceline.driver.Reading;
import io.fenceline.driver.Transience;
import io.fenceline.drivers.support.Deadlines;
import io.fenceline.drivers.support.DeviceErrors;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.function.BiFunction;

/**
 * Applies a fence or a shield to every HAProxy instance of a target. If one instance fails, the
 * others are still changed.
 */
final class HaproxyDevice implements Fence {
  private static final Duration SHORTEST_PAUSE = Duration.ofMillis(20);

  /** Sessions end within milliseconds. What outlasts this is left to the next attempt. */
  private static final Duration SESSION_CLOSE_TIMEOUT = Duration.ofSeconds(5);

  private final List<HaproxyInstance> instances;
  private final TrafficBlock block;

  HaproxyDevice(List<HaproxyInstance> instances, TrafficBlock block) {
    this.instances = instances;
    this.block = block;
  }

  @Override
  public Reading check(Call call) {
    return DeviceErrors.catchAsReading(
        () -> {
          block.requireRole(call);
          return block.combine(forEachInstance(call, this::read));
        });
  }

  @Override
  public Optional<Transience> transience(Call call, Reading now) {
    return forEachInstance(call, block::transience).stream().flatMap(Optional::stream).findFirst();
  }

  @Override
  public Outcome fence(Call call) {
    return change(call, "closed ", this::close);
  }

  @Override
  public Outcome unfence(Call call) {
    return change(
        call,
        "opened ",
        (instance, share) -> {
          instance.change(share.deadline(), block::open);
          return Outcome.done("");
        });
  }

  private Reading read(HaproxyInstance instance, Call call) {
    Reading found = DeviceErrors.catchAsReading(() -> block.read(instance, call));
    return found.withDetail(instance.socket().name() + ": " + found.detail());
  }

  /** Repeats, because a session that was queued or being set up escapes the first round. */
  private Outcome close(HaproxyInstance instance, Call call) {
    Reading found =
        Deadlines.pollFor(
            Deadlines.cappedAt(Deadlines.justBefore(call.deadline()), SESSION_CLOSE_TIMEOUT),
            SHORTEST_PAUSE,
            () -> {
              instance.change(call.deadline(), worker -> block.close(worker, call));
              return block.read(instance, call);
            },
            reading -> reading.state() == FenceState.FENCED);
    return found.state() == FenceState.FENCED ? Outcome.done("") : Outcome.failed(found.detail());
  }

  private Outcome change(
      Call call, String done, BiFunction<HaproxyInstance, Call, Outcome> change) {
    return DeviceErrors.catchAsOutcome(
        () -> {
          block.requireRole(call);
          List<Outcome> failures =
              forEachInstance(
                      call,
                      (instance, share) -> {
                        Outcome outcome =
                            DeviceErrors.catchAsOutcome(() -> change.apply(instance, share));
                        return new Outcome(
                            outcome.kind(), instance.socket().name() + ": " + outcome.detail());
                      })
                  .stream()
                  .filter(outcome -> outcome.kind() != Outcome.Kind.DONE)
                  .toList();
          if (failures.isEmpty()) {
            return Outcome.done(done + block.name());
          }
          String detail = failures.stream().map(Outcome::detail).collect(joining("; "));
          return failures.stream().allMatch(outcome -> outcome.kind() == Outcome.Kind.NO_ANSWER)
              ? Outcome.noAnswer(detail)
              : Outcome.failed(detail);
        });
  }

  /** Each gets an equal share of the time left, so that a hung one cannot use it all. */
  private <T> List<T> forEachInstance(Call call, BiFunction<HaproxyInstance, Call, T> work) {
    List<T> results = new ArrayList<>();
    for (HaproxyInstance instance : instances) {
      Deadline share = Deadlines.share(call.deadline(), instances.size() - results.size());
      results.add(
          work.apply(
              instance,
              new Call(
                  call.plan(),
                  call.site(),
                  call.target(),
                  call.generation(),
                  share,
                  call.upstream(),
                  call.perimeter())));
    }
    return results;
  }
}
