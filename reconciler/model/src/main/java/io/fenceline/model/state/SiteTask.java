package io.fenceline.model.state;

import io.fenceline.driver.Progress;
import io.fenceline.model.command.Command;
import io.fenceline.model.command.Origin;
import io.fenceline.model.command.Request;
import org.jspecify.annotations.Nullable;

/**
 * An operator's command at one site, under way: a fence, a check or a return to standby.
 *
 * @param step how far a return to standby has got
 * @param progress what a long rejoin last reported
 */
public record SiteTask(
    Origin origin,
    Command command,
    Tick began,
    Step step,
    Tick stepBegan,
    @Nullable ReportedProgress progress) {
  /**
   * The last report of a copy or a replay.
   *
   * @param advanced when a report last showed the work advancing
   * @param historyEntries how many of the reports have been written to the history
   */
  public record ReportedProgress(Progress last, Tick advanced, int historyEntries) {}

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
    return new SiteTask(request.origin(), request.command(), now, Step.SHIELD, now, null);
  }

  public SiteTask entering(Step next, Tick now) {
    return new SiteTask(origin, command, began, next, now, progress);
  }

  public SiteTask withProgress(ReportedProgress reported) {
    return new SiteTask(origin, command, began, step, stepBegan, reported);
  }

  /** The tick from which its time-out runs. */
  public Tick lastAdvanced() {
    return progress == null ? began : progress.advanced();
  }
}
