package io.fenceline.core.selffence;

import io.fenceline.model.plan.Target;
import io.fenceline.model.state.Action;
import java.time.Duration;
import java.util.Collections;
import java.util.List;

/** One call to arm, renew or disarm a dead-man switch. */
public record DeadmanCall(Action action, Target target, Duration timeout) {
  /** A call that hangs is ended after half the expiry, which leaves time for another try. */
  static DeadmanCall of(Action action, Target target) {
    return new DeadmanCall(
        action,
        target,
        Collections.min(List.of(target.timeout(), target.expiresAfter().dividedBy(2))));
  }
}
