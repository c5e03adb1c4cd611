package io.fenceline.model.state;

import io.fenceline.model.command.OperationId;
import io.fenceline.model.command.Origin;
import io.fenceline.model.plan.SiteName;
import io.soabase.recordbuilder.core.RecordBuilder;
import java.time.Duration;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * A {@code fenceline restart} that is under way. The package {@code core.restart} describes it.
 *
 * @param timeout for each site
 * @param done the sites that have been restarted
 * @param remaining the other sites in order, starting with the one that the step is about
 * @param switchTo where a rolling restart moves the plan; null in a restart of one site
 */
@RecordBuilder
public record RestartProgress(
    Origin origin,
    Duration timeout,
    List<SiteName> done,
    List<SiteName> remaining,
    @Nullable SiteName switchTo,
    Step step,
    Tick stepBegan)
    implements RestartProgressBuilder.With {

  /** What it is waiting for. */
  public enum Step {
    /** The site's workloads stop and start. */
    RESTART,
    /** The restarted standby becomes ready. */
    AWAIT_READY,
    /** The readings arrive on which the switchover is judged. */
    CHECK_SWITCHOVER,
    SWITCHOVER,
    /** The old owner, which the switchover has stopped, starts as a standby and becomes ready. */
    AWAIT_OLD_OWNER
  }

  public SiteName site() {
    return remaining.get(0);
  }

  public RestartProgress entering(Step next, Tick now) {
    return withStep(next).withStepBegan(now);
  }

  /**
   * The switchover is an operation of its own, so that the audit report lists it like any other.
   */
  public Origin switchoverOrigin() {
    return new Origin(
        new OperationId(origin.id() + "-switchover"), origin.who(), origin.why(), origin.tag());
  }
}
