package io.fenceline.core.selffence;

import io.fenceline.model.plan.Target;
import io.fenceline.model.state.Action;
import java.time.Duration;
import java.util.Collections;
import java.util.List;

/** A call of a dead-man switch. */
public record DeadmanCall(Action action, Target target, Duration timeout) {
  static DeadmanCall of(Action action, Target target) {
    return new DeadmanCall(
        action,
        target,
        Collections.min(List.of(target.timeout(), target.expiresAfter().dividedBy(2))));
  }
}
