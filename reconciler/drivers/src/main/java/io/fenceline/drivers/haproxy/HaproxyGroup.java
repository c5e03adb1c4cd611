package io.fenceline.drivers.haproxy;

import static java.util.stream.Collectors.joining;

import io.fenceline.driver.Call;
import io.fenceline.driver.Deadline;
import io.fenceline.driver.Outcome;
import io.fenceline.driver.Settings;
import io.fenceline.drivers.support.Deadlines;
import io.fenceline.drivers.support.DeviceErrors;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.function.BiFunction;
import java.util.function.Predicate;
import java.util.function.Supplier;

/** Every HAProxy instance of a target or a route. If one fails, the others are still changed. */
record HaproxyGroup(List<HaproxyInstance> instances) {
  private static final Duration SHORTEST_PAUSE = Duration.ofMillis(20);

  /** Sessions end within milliseconds. What outlasts this is left to the next attempt. */
  private static final Duration SESSION_CLOSE_TIMEOUT = Duration.ofSeconds(5);

  static HaproxyGroup of(Settings settings) {
    return new HaproxyGroup(HaproxyInstance.all(settings));
  }

  /**
   * Repeats a change, because a session that was queued or being set up escapes the first round.
   */
  static <T> T repeatUntil(Call call, Supplier<T> changeAndRead, Predicate<T> wanted) {
    return Deadlines.pollFor(
        Deadlines.cappedAt(Deadlines.justBefore(call.deadline()), SESSION_CLOSE_TIMEOUT),
        SHORTEST_PAUSE,
        changeAndRead,
        wanted);
  }

  /** Whether any is reached through a Unix socket, and so only from its own host. */
  boolean anyIsLocal() {
    return instances.stream().anyMatch(instance -> instance.socket().isLocal());
  }

  String socketNames() {
    return instances.stream().map(instance -> instance.socket().name()).collect(joining(","));
  }

  /** Is done, with the detail {@code done}, only if every instance's change is. */
  Outcome change(Call call, String done, BiFunction<HaproxyInstance, Call, Outcome> change) {
    List<Outcome> failures =
        map(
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
      return Outcome.done(done);
    }
    String detail = failures.stream().map(Outcome::detail).collect(joining("; "));
    return failures.stream().allMatch(outcome -> outcome.kind() == Outcome.Kind.NO_ANSWER)
        ? Outcome.noAnswer(detail)
        : Outcome.failed(detail);
  }

  /** Each gets an equal share of the time left, so that a hung one cannot use it all. */
  <T> List<T> map(Call call, BiFunction<HaproxyInstance, Call, T> work) {
    List<T> results = new ArrayList<>();
    for (HaproxyInstance instance : instances) {
      Deadline share = Deadlines.share(call.deadline(), instances.size() - results.size());
      results.add(work.apply(instance, call.withDeadline(share)));
    }
    return results;
  }
}
