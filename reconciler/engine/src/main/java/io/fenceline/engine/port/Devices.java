package io.fenceline.engine.port;

import io.fenceline.driver.DrillCheck;
import io.fenceline.driver.Drillable;
import io.fenceline.driver.Machine;
import io.fenceline.driver.Perimeter;
import io.fenceline.driver.ReplicationGroup;
import io.fenceline.driver.RouteDestination;
import io.fenceline.driver.Upstream;
import io.fenceline.model.call.CallResult;
import io.fenceline.model.plan.Generation;
import io.fenceline.model.plan.PlanName;
import io.fenceline.model.plan.SiteName;
import io.fenceline.model.plan.Target;
import io.fenceline.model.state.Action;
import io.fenceline.model.state.Tick;
import io.soabase.recordbuilder.core.RecordBuilder;
import java.time.Duration;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.function.BooleanSupplier;
import org.jspecify.annotations.Nullable;

/** The drivers, as the engine calls them. */
public interface Devices {
  /**
   * Makes one driver call, with no read-back and no retry.
   *
   * <p>The future never fails: an error is a result. It completes only when the driver has
   * returned, however late, because a late change must be reported. Past the task's time-out the
   * call is not started, or is interrupted.
   */
  CompletableFuture<CallResult> perform(Task task);

  /**
   * Finds out for the doctor whether this node could operate a target. It changes nothing, and the
   * future never fails.
   *
   * @param peers the target's counterparts, which it may have to follow
   */
  default CompletableFuture<Diagnosis> diagnose(Task check, List<Upstream> peers) {
    return CompletableFuture.completedFuture(
        Diagnosis.of(Diagnosis.Kind.UNTRIED, "this node cannot examine devices"));
  }

  /** The IP addresses of the host that the calls are made from. */
  default List<String> addresses() {
    return List.of();
  }

  /** The hardware identity of the host that the calls are made from, if it can be read. */
  default Optional<Machine> machine() {
    return Optional.empty();
  }

  /**
   * The plans whose commits an operator has released on this host, and of which the store has not
   * been told yet. It must not block.
   */
  default Set<PlanName> relaxedLocally() {
    return Set.of();
  }

  /** The names of the drivers, if it can tell. */
  default Optional<Set<String>> drivers() {
    return Optional.empty();
  }

  /**
   * What only the calls of a drill have.
   *
   * @param progress is called on the driver's thread
   * @param cancelled completing it interrupts the call
   */
  record DrillCall(
      @Nullable DrillCheck check,
      Drillable.CopyProgress progress,
      CompletableFuture<Void> cancelled) {}

  /**
   * One driver call. Its result carries the tick {@code began}, and depending on the action:
   *
   * <ul>
   *   <li>CHECK: a reading. READINESS: a readiness.
   *   <li>POSITION and PROGRESS: an outcome, and if that is done, the position or the number as its
   *       value.
   *   <li>ROUTE: a done outcome with the route's detail, and the name of its kind as the value.
   *   <li>CHECK_SWITCHOVER: an outcome, and if that is done, the owner's answer.
   *   <li>READ_COMMITS: an outcome, and if that is done, the state of the commits.
   *   <li>MEASURE_LAG: an outcome, and if the lag is known, its milliseconds as the value.
   *   <li>READ_ROUTE: an outcome, and if that is done, the route's reading.
   *   <li>Any other: an outcome.
   * </ul>
   *
   * @param timeout the time left for it, from now
   * @param argument the position that a catch-up waits for, or the restore policy to set
   * @param routine whether no decision is waiting for it
   * @param ownsPlan for a restart: whether the site still holds the plan. Any thread may ask
   */
  @RecordBuilder
  record Task(
      PlanName plan,
      SiteName site,
      Target target,
      Action action,
      Generation generation,
      Tick began,
      Duration timeout,
      @Nullable Upstream upstream,
      @Nullable Perimeter perimeter,
      @Nullable String argument,
      boolean discardDiverged,
      boolean cleanStop,
      boolean routine,
      BooleanSupplier ownsPlan,
      @Nullable ReplicationGroup group,
      @Nullable RouteDestination destination,
      @Nullable DrillCall drill)
      implements DevicesTaskBuilder.With {
    /** A call with the target's own time-out. It is in no call record, so it has no tick. */
    public static Task of(
        PlanName plan, SiteName site, Target target, Action action, Generation generation) {
      return new Task(
          plan,
          site,
          target,
          action,
          generation,
          Tick.ZERO,
          target.timeout(),
          null,
          null,
          null,
          false,
          false,
          false,
          () -> false,
          null,
          null,
          null);
    }
  }
}
