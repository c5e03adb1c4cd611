package io.fenceline.core.rules;

import io.fenceline.core.command.Finding;
import java.util.List;
import java.util.stream.Stream;

/**
 * One condition of a grant.
 *
 * @param obstacles what was tried and did not work; a gate can be shut with none, while it tries
 */
record Gate(boolean open, List<Finding> obstacles) {
  static final Gate OPEN = new Gate(true, List.of());
  static final Gate TRYING = new Gate(false, List.of());

  static Gate blockedBy(Finding obstacle) {
    return new Gate(false, List.of(obstacle));
  }

  Gate and(Gate other) {
    return new Gate(
        open && other.open, Stream.concat(obstacles.stream(), other.obstacles.stream()).toList());
  }
}
