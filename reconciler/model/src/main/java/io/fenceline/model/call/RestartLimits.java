package io.fenceline.model.call;

import io.fenceline.driver.DeviceException;
import io.fenceline.driver.Outcome;
import io.fenceline.driver.RestartCheck;
import io.fenceline.driver.WorkloadProblem;
import io.fenceline.model.state.Tick;
import java.util.List;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * How a {@link RestartCheck} is stored as a call's result. Its problems become a failed outcome,
 * and its limits the result's value, as in {@code max_connections:100:200}.
 */
public final class RestartLimits {

  private RestartLimits() {}

  /** Throws if a limit's name could not be read back. */
  public static CallResult toResult(Tick began, RestartCheck check) {
    if (!check.limits().stream().allMatch(limit -> limit.name().matches("[\\w.-]{1,64}"))) {
      throw new DeviceException("the driver reported a limit whose name is not one word");
    }
    String problems =
        check.problems().stream().map(WorkloadProblem::describe).collect(Collectors.joining("; "));
    return CallResult.of(
        began,
        problems.isEmpty() ? Outcome.done(check.detail()) : Outcome.failed(problems),
        check.limits().stream()
            .map(limit -> limit.name() + ":" + limit.now() + ":" + limit.afterRestart())
            .collect(Collectors.joining(" ")));
  }

  public static List<RestartCheck.Limit> parse(@Nullable String value) {
    return value == null || value.isEmpty()
        ? List.of()
        : Stream.of(value.split(" ", -1))
            .map(limit -> limit.split(":", -1))
            .map(
                parts ->
                    new RestartCheck.Limit(
                        parts[0], Long.parseLong(parts[1]), Long.parseLong(parts[2])))
            .toList();
  }
}
