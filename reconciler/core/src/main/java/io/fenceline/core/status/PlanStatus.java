package io.fenceline.core.status;

import io.fenceline.core.drill.DrillStatus;
import io.fenceline.core.replication.ReplicationStatus;
import io.fenceline.core.route.RouteStatus;
import io.fenceline.driver.FenceState;
import io.fenceline.driver.Progress;
import io.fenceline.model.command.Finding;
import io.fenceline.model.command.OperationId;
import io.fenceline.model.plan.Generation;
import io.fenceline.model.plan.NodeName;
import io.fenceline.model.plan.PlanName;
import io.fenceline.model.plan.SiteName;
import io.fenceline.model.plan.TargetName;
import io.fenceline.model.state.Operation;
import io.fenceline.model.state.Phase;
import io.fenceline.model.state.RestartProgress;
import io.fenceline.model.state.SiteTask;
import java.time.Duration;
import java.time.Instant;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * A plan as the API shows it.
 *
 * @param commit the accepted commit if it is in force for this plan, or else the last that was
 * @param cannotFailOver why {@code canFailOver} is false
 * @param pauseRemainingSeconds null unless it is paused for a stated time
 */
public record PlanStatus(
    PlanName plan,
    String description,
    Map<String, String> labels,
    Phase state,
    @Nullable SiteName owner,
    Generation generation,
    String commit,
    Health fencingHealth,
    boolean canFailOver,
    List<Finding> cannotFailOver,
    List<Finding> attention,
    boolean paused,
    @Nullable Duration pauseRemainingSeconds,
    boolean orphaned,
    boolean held,
    String enforcement,
    @Nullable OperationStatus operation,
    @Nullable SelfFenceStatus selfFence,
    Map<SiteName, SiteStatus> sites,
    Serving serving,
    @Nullable RestartStatus restart,
    ReplicationStatus replication,
    Map<TargetName, RouteStatus> routes,
    DrillStatus drill) {

  public PlanStatus {
    // During an upgrade, the command line can get a status from a node that does not send these.
    replication = Objects.requireNonNullElse(replication, ReplicationStatus.UNKNOWN);
    routes = Objects.requireNonNullElse(routes, Map.of());
    drill = Objects.requireNonNullElse(drill, DrillStatus.NONE);
    serving =
        Objects.requireNonNullElseGet(
            serving, () -> Serving.of(state, owner, operation, attention, sites));
  }

  /**
   * DEGRADED while a site that does not own the plan is not known to be harmless, or while the
   * owner's commits are blocked.
   */
  public enum Health {
    HEALTHY,
    DEGRADED
  }

  /**
   * Self-fencing, with the timings of the armed record, which may differ from the plan's.
   *
   * @param waitSeconds what a failover without proof waits, from the owner's last report
   * @param remainingSeconds what is left of that, while a failover is waiting
   */
  public record SelfFenceStatus(
      boolean armed,
      boolean backsFailover,
      @Nullable Duration afterSeconds,
      @Nullable Duration expiresSeconds,
      @Nullable Duration waitSeconds,
      @Nullable Duration remainingSeconds) {}

  /**
   * The restart under way.
   *
   * @param site the site that it has got to
   * @param waiting the sites that come after that one
   * @param switchTo where a rolling restart moves the plan; null in a restart of one site
   */
  public record RestartStatus(
      OperationId id,
      String who,
      SiteName site,
      RestartProgress.Step step,
      List<SiteName> done,
      List<SiteName> waiting,
      @Nullable SiteName switchTo) {}

  /** The change of owner under way. */
  public record OperationStatus(
      OperationId id,
      Operation.Kind kind,
      SiteName to,
      Operation.Stage stage,
      String who,
      List<SiteName> attested) {}

  /**
   * One site.
   *
   * @param zone its data centre; by default its own name
   * @param priority 0 if it is never promoted automatically
   * @param notReadyCause why a standby is not ready, if a reading or its node gives the cause
   * @param standbyStep the step of a return to standby that is under way
   * @param standbyProgress how far that step has got, if it copies or replays a lot of data
   * @param decommissioned whether an admin has declared that it will never return
   */
  public record SiteStatus(
      NodeName node,
      String zone,
      int priority,
      FenceState verdict,
      boolean durable,
      boolean mayBeActive,
      boolean owesFence,
      @Nullable Instant owesSince,
      boolean standbyReady,
      @Nullable String notReadyCause,
      @Nullable Long lagBytes,
      boolean preparing,
      boolean decommissioned,
      SiteTask.@Nullable Step standbyStep,
      @Nullable Progress standbyProgress,
      Map<TargetName, TargetStatus> targets,
      SiteContact contact) {

    public SiteStatus {
      // A node of an older release does not send it.
      contact = Objects.requireNonNullElse(contact, SiteContact.REPORTING);
    }

    /** The required fences that control the workload itself, such as the database. */
    public Stream<TargetStatus> workloads() {
      return targets.values().stream()
          .filter(TargetStatus::required)
          .filter(target -> target.role().equals("fence") && target.layer().equals("workload"));
    }
  }

  /**
   * One target. A shield that is up reads FENCED.
   *
   * @param sharedDevice the Device document that it comes from, which other plans may use too
   * @param refuses the networks that a shield refuses; null unless it is one that is up
   */
  public record TargetStatus(
      String role,
      String driver,
      String layer,
      int level,
      boolean required,
      FenceState state,
      boolean durable,
      String detail,
      @Nullable String sharedDevice,
      @Nullable List<String> refuses,
      ReadingAge age) {

    public TargetStatus {
      // A node of an older release does not send it.
      age = Objects.requireNonNullElse(age, ReadingAge.UNKNOWN);
    }
  }
}
