package io.fenceline.core.kernel;

import io.fenceline.model.command.Finding;
import java.util.List;
import java.util.stream.Stream;

/**
 * One condition of a grant.
 *
 * @param obstacles what was tried and did not work; a gate can be shut with none, while it tries
 */
public record StepResult(boolean done, List<Finding> obstacles) {
  public static final StepResult DONE = new StepResult(true, List.of());
  public static final StepResult WAITING = new StepResult(false, List.of());

  public static StepResult blockedBy(Finding obstacle) {
    return new StepResult(false, List.of(obstacle));
  }

  public StepResult and(StepResult other) {
    return new StepResult(
        done && other.done, Stream.concat(obstacles.stream(), other.obstacles.stream()).toList());
  }
}
