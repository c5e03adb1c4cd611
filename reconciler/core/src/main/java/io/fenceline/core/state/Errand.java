package io.fenceline.core.state;

import io.fenceline.core.command.Command;
import io.fenceline.core.command.Origin;
import io.fenceline.core.command.Request;

/**
 * An operator's command at one site, under way: a fence, a check or a return to standby.
 *
 * @param step how far a return to standby has got
 */
public record Errand(Origin origin, Command command, Tick began, Step step, Tick stepBegan) {
  /** The steps of a return to standby, in order. */
  public enum Step {
    SHIELD,
    STORAGE,
    POWER,
    WORKLOAD,
    NETWORK,
    REJOIN,
    READY;

    /** Whether the host's power has been released by now. */
    public boolean needsPower() {
      return compareTo(POWER) > 0;
    }
  }

  public static Errand begin(Request request, Tick now) {
    return new Errand(request.origin(), request.command(), now, Step.SHIELD, now);
  }

  public Errand entering(Step next, Tick now) {
    return new Errand(origin, command, began, next, now);
  }
}
