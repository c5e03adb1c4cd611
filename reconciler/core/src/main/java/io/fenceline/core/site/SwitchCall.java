package io.fenceline.core.site;

import io.fenceline.core.plan.Target;
import io.fenceline.core.state.Action;
import java.time.Duration;
import java.util.Collections;
import java.util.List;

/** A call of a dead-man switch. */
public record SwitchCall(Action action, Target target, Duration timeout) {
  static SwitchCall of(Action action, Target target) {
    return new SwitchCall(
        action,
        target,
        Collections.min(List.of(target.timeout(), target.expiresAfter().dividedBy(2))));
  }
}
