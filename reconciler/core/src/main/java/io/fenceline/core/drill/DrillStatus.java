package io.fenceline.core.drill;

import io.fenceline.driver.Progress;
import io.fenceline.kernel.PlanContext;
import io.fenceline.kernel.SiteEvidence;
import io.fenceline.model.command.OperationId;
import io.fenceline.model.plan.SiteName;
import io.fenceline.model.state.DrillReport;
import io.fenceline.model.state.DrillState;
import java.time.Duration;
import java.time.Instant;
import java.util.List;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/**
 * A plan's drills, as the API shows them.
 *
 * @param sites the standbys whose driver can be drilled
 * @param last the latest drill that passed or failed
 * @param nextAt when the schedule starts the next one; null without a schedule
 */
public record DrillStatus(
    List<SiteName> sites,
    @Nullable Running running,
    @Nullable Result last,
    @Nullable Instant lastPassedAt,
    @Nullable Instant nextAt,
    boolean overdue) {
  public static final DrillStatus NONE = new DrillStatus(List.of(), null, null, null, null, false);

  /**
   * The drill that is under way, or whose copy is being kept.
   *
   * @param progress of the copy, while it is being made
   * @param access how to connect to a kept copy, on the site's host
   */
  public record Running(
      OperationId id,
      SiteName site,
      String who,
      DrillReport.Step step,
      @Nullable Progress progress,
      @Nullable Instant keptUntil,
      @Nullable String access) {}

  /**
   * How a drill ended.
   *
   * @param failure null if it passed
   */
  public record Result(
      OperationId id,
      SiteName site,
      Instant at,
      Duration ageSeconds,
      boolean passed,
      @Nullable String failure,
      @Nullable Duration recoverySeconds,
      @Nullable Duration lagSeconds) {}

  public static DrillStatus of(PlanContext context) {
    DrillState drills = context.state().drills();
    Instant now = context.facts().wallClock();
    return new DrillStatus(
        context.nonOwners().stream()
            .filter(
                site -> !site.isDecommissioned() && DrillCommands.workload(site.site()).isPresent())
            .map(SiteEvidence::name)
            .toList(),
        Optional.ofNullable(drills.running()).map(DrillStatus::running).orElse(null),
        Optional.ofNullable(drills.last()).map(last -> result(last, now)).orElse(null),
        drills.lastPassed(),
        DrillSchedule.nextStart(context.state(), now).orElse(null),
        DrillSchedule.isOverdue(context.state(), now));
  }

  private static Running running(DrillState.Run run) {
    DrillReport report = run.report();
    return new Running(
        run.origin().id(),
        run.site(),
        run.origin().who(),
        report.step(),
        report.step() == DrillReport.Step.COPYING ? report.copyProgress() : null,
        run.keptUntil(),
        report.step() == DrillReport.Step.KEPT ? report.access() : null);
  }

  private static Result result(DrillState.Last last, Instant now) {
    Duration age = Duration.ofSeconds(Math.max(0, Duration.between(last.at(), now).toSeconds()));
    return new Result(
        last.id(),
        last.site(),
        last.at(),
        age,
        last.failure() == null,
        last.failure(),
        last.recovery(),
        last.lag());
  }
}
