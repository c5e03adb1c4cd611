package io.fenceline.model.state;

import io.fenceline.driver.Outcome;
import org.jspecify.annotations.Nullable;

/**
 * How a call ended.
 *
 * @param value what it found or was given: a position, or a route
 */
public record Attempt(Tick began, Tick ended, Outcome outcome, @Nullable String value) {
  public boolean is(Outcome.Kind kind) {
    return outcome.kind() == kind;
  }
}
