package io.fenceline.model.state;

import io.fenceline.model.command.Command;
import io.fenceline.model.command.Origin;
import io.fenceline.model.command.Request;

/**
 * An operator's command at one site, under way: a fence, a check or a return to standby.
 *
 * @param step how far a return to standby has got
 */
public record SiteTask(Origin origin, Command command, Tick began, Step step, Tick stepBegan) {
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

  public static SiteTask begin(Request request, Tick now) {
    return new SiteTask(request.origin(), request.command(), now, Step.SHIELD, now);
  }

  public SiteTask entering(Step next, Tick now) {
    return new SiteTask(origin, command, began, next, now);
  }
}
