package io.fenceline.model.state;

import io.fenceline.driver.Outcome;
import org.jspecify.annotations.Nullable;

/**
 * How a device call ended.
 *
 * @param began the newest tick that its node had seen when the call started
 * @param ended the tick at which the result was stored
 * @param value what the call returned or was given, such as a replication position
 */
public record Attempt(Tick began, Tick ended, Outcome outcome, @Nullable String value) {
  public boolean is(Outcome.Kind kind) {
    return outcome.kind() == kind;
  }
}
