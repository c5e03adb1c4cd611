package io.fenceline.kernel;

import io.fenceline.model.command.Finding;
import java.util.List;
import java.util.stream.Stream;

/**
 * How one step of a failover or of a return to standby stands. It is done, waiting or blocked.
 *
 * @param obstacles what was tried and has failed; empty if the step is done, or only waiting for
 *     its calls
 */
public record StepResult(boolean done, List<Finding> obstacles) {
  public static final StepResult DONE = new StepResult(true, List.of());
  public static final StepResult WAITING = new StepResult(false, List.of());

  public static StepResult blockedBy(Finding obstacle) {
    return new StepResult(false, List.of(obstacle));
  }

  public static StepResult doneIf(boolean condition) {
    return condition ? DONE : WAITING;
  }

  /** The result of two steps that run side by side. */
  public StepResult and(StepResult other) {
    if (done) {
      return other;
    }
    return other.done
        ? this
        : new StepResult(
            false, Stream.concat(obstacles.stream(), other.obstacles.stream()).toList());
  }
}
