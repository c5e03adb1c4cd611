package io.fenceline.model.state;

import io.fenceline.driver.Outcome;
import io.fenceline.driver.SwitchoverCheck;
import org.jspecify.annotations.Nullable;

/**
 * How a device call ended.
 *
 * @param began the newest tick that its node had seen when the call started
 * @param ended the tick at which the result was stored
 * @param value what the call returned or was given, such as a replication position
 * @param switchover the answer to {@link Action#CHECK_SWITCHOVER}
 */
public record Attempt(
    Tick began,
    Tick ended,
    Outcome outcome,
    @Nullable String value,
    @Nullable SwitchoverCheck switchover) {
  public Attempt(Tick began, Tick ended, Outcome outcome, @Nullable String value) {
    this(began, ended, outcome, value, null);
  }

  public boolean is(Outcome.Kind kind) {
    return outcome.kind() == kind;
  }
}
