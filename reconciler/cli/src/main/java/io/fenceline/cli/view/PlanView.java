package io.fenceline.cli.view;

import io.fenceline.core.failover.FailoverAdvice;
import io.fenceline.core.replication.ReplicationStatus;
import io.fenceline.core.status.PlanStatus;
import io.fenceline.core.status.UnexplainedGap;
import io.fenceline.model.command.Finding;
import io.fenceline.model.command.Finding.Code;
import io.fenceline.model.command.SecondsText;
import io.fenceline.model.state.ArmingRecord;
import io.fenceline.model.state.Phase;
import java.time.Duration;
import java.util.List;
import java.util.Objects;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/** Prints {@code fenceline status PLAN}: the plan's sites and targets, and its findings. */
public final class PlanView {
  private PlanView() {}

  public static void show(Screen screen, PlanStatus plan, boolean stale) {
    showHeadline(screen, plan, stale);
    if (!plan.labels().isEmpty()) {
      screen.line(
          plan.labels().entrySet().stream()
              .map(label -> label.getKey() + "=" + label.getValue())
              .collect(Collectors.joining(",", "labels: ", "")));
    }
    PlanStatus.OperationStatus operation = plan.operation();
    if (operation != null) {
      screen.line(
          "in progress: %s (%s) to %s, started by %s"
              .formatted(
                  operation.id(),
                  DisplayText.of(operation.kind()),
                  operation.to(),
                  operation.who()));
    }
    if (plan.restart() != null) {
      screen.line(restart(plan.restart()));
    }
    ReplicationStatus replication = plan.replication();
    replication
        .describe()
        .filter(answer -> plan.state() != Phase.RETIRED)
        .ifPresent(answer -> screen.line("replication " + replication.mode() + ": " + answer));
    plan.routes()
        .forEach(
            (name, route) ->
                screen.line("route %s (%s): %s".formatted(name, route.driver(), route.describe())));
    DrillView.statusLines(plan.drill()).forEach(screen::line);
    if (plan.selfFence() != null) {
      screen.line(selfFence(plan.selfFence()));
    }
    if (plan.state() == Phase.RETIRED) {
      // A retired plan is no longer checked, so its old readings are not shown as if current.
      screen.findings("Attention", plan.attention());
      return;
    }
    List<Finding> gaps =
        plan.cannotFailOver().stream()
            .filter(
                gap -> operation == null && !UnexplainedGap.isExplainedBy(plan.attention(), gap))
            .filter(gap -> !FailoverAdvice.onlyRepeats(gap, plan.attention()))
            .filter(gap -> !FailoverAdvice.onlyRepeats(gap, plan.cannotFailOver()))
            .map(gap -> withoutRepeatedCause(plan, gap))
            .toList();
    screen.line("");
    screen.table(
        SiteTable.rows(plan, Stream.concat(plan.attention().stream(), gaps.stream()).toList()));
    screen.findings("Attention", UnexplainedGap.omitFrom(plan.attention()));
    screen.findings("Cannot fail over", gaps);
    if (gaps.isEmpty() && operation == null) {
      screen.line("");
      screen.line(
          plan.canFailOver() ? "Ready to fail over." : "Cannot fail over, for the reasons above.");
    }
  }

  /** Prints whether the workload is serving, and below that the plan's own state. */
  public static void showHeadline(Screen screen, PlanStatus plan, boolean stale) {
    screen.line(plan.plan() + (stale ? ", as last known: " : ": ") + plan.serving().summary());
    screen.line(
        "plan state %s, owner %s, generation %s, commit %s%s%s"
            .formatted(
                plan.state(),
                DisplayText.orNone(plan.owner()),
                plan.generation(),
                DisplayText.shortCommit(plan.commit()),
                health(plan),
                plan.enforcement().equals("observe") ? ", only observed" : ""));
  }

  /** Blocked commits make a plan DEGRADED even if its fencing is sound. */
  private static String health(PlanStatus plan) {
    if (plan.fencingHealth() == PlanStatus.Health.HEALTHY) {
      return "";
    }
    return plan.attention().stream().anyMatch(finding -> finding.code() == Code.COMMITS_BLOCKED)
        ? ", DEGRADED"
        : ", fencing DEGRADED";
  }

  private static String restart(PlanStatus.RestartStatus restart) {
    String step =
        switch (restart.step()) {
          case RESTART -> "restarting " + restart.site();
          case AWAIT_READY, AWAIT_OLD_OWNER ->
              "waiting for " + restart.site() + " to be a ready standby";
          case CHECK_SWITCHOVER, SWITCHOVER -> "switching over to " + restart.switchTo();
        };
    return "in progress: %s (%s), started by %s: %s"
        .formatted(
            restart.id(),
            restart.switchTo() == null ? "restart" : "rolling restart",
            restart.who(),
            step);
  }

  static String selfFence(PlanStatus.SelfFenceStatus status) {
    Duration after = status.afterSeconds();
    if (!status.armed() || after == null) {
      return "self-fence: not armed";
    }
    String line =
        "self-fence: armed " + new ArmingRecord.Timings(after, status.expiresSeconds()).describe();
    Duration wait = status.waitSeconds();
    Duration left = status.remainingSeconds();
    if (wait == null || !status.backsFailover()) {
      return line;
    }
    return left == null
        ? line + "; a failover without proof waits " + SecondsText.format(wait)
        : line + "; " + SecondsText.format(left) + " left of a wait of " + SecondsText.format(wait);
  }

  /** When the primary is down, each of its devices has a finding, which SITE_DOWN would repeat. */
  private static Finding withoutRepeatedCause(PlanStatus plan, Finding gap) {
    boolean repeats =
        gap.code() == Code.SITE_DOWN
            && Stream.concat(plan.attention().stream(), plan.cannotFailOver().stream())
                .filter(other -> Objects.equals(other.site(), gap.site()))
                .anyMatch(other -> other.code() == Code.DEVICE_SILENT);
    return repeats ? gap.withMessage(DisplayText.withoutCause(gap)) : gap;
  }
}
