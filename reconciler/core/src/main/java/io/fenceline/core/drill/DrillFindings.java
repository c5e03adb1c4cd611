package io.fenceline.core.drill;

import io.fenceline.kernel.PlanContext;
import io.fenceline.kernel.SiteEvidence;
import io.fenceline.kernel.StandbyReadiness;
import io.fenceline.model.command.Finding;
import io.fenceline.model.command.Finding.Code;
import io.fenceline.model.command.Remedy;
import io.fenceline.model.command.SecondsText;
import io.fenceline.model.plan.PlanName;
import io.fenceline.model.plan.SiteName;
import io.fenceline.model.state.DrillResult;
import io.fenceline.model.state.DrillState;
import io.fenceline.model.state.HistoryEntry;
import io.fenceline.model.state.HistoryEntry.Event;
import java.time.Duration;
import java.time.Instant;
import java.util.ArrayList;
import java.util.List;
import java.util.Objects;
import java.util.Optional;
import java.util.stream.Collectors;

/** The wording of drills' refusals, results and attention items. */
public final class DrillFindings {
  private static final int MAX_FAILURES_NAMED = 3;
  private static final String CANCELLED = "the drill was cancelled ";

  private DrillFindings() {}

  /** None of these prevents a failover. */
  public static List<Finding> attention(PlanContext context) {
    DrillState drills = context.state().drills();
    List<Finding> findings = new ArrayList<>();
    Optional.ofNullable(drills.last())
        .filter(last -> last.failure() != null)
        .ifPresent(last -> findings.add(failed(context, last)));
    if (DrillSchedule.isOverdue(context.state(), context.facts().wallClock())) {
      findings.add(overdue(context));
    }
    Optional.ofNullable(drills.leftover())
        .ifPresent(
            leftover ->
                findings.add(
                    new Finding(
                        Code.DRILL_COPY_LEFT,
                        leftover.site(),
                        "the copy of a drill is still on the host of %s: %s"
                            .formatted(leftover.site(), leftover.problem()),
                        Remedy.manual(
                            "fix that on the host; its node keeps trying to remove the copy"))));
    return findings;
  }

  static String passed(DrillResult result) {
    Duration lag = result.lagSeconds();
    return "the drill of %s passed: recovery time %s, data lag %s, %d of %d checks"
        .formatted(
            result.site(),
            SecondsText.format(Objects.requireNonNull(result.recoverySeconds())),
            lag == null ? "unknown" : SecondsText.format(lag),
            result.checks().size(),
            result.checks().size());
  }

  static String cancelled(String reason) {
    return CANCELLED + reason + ", and has no result";
  }

  /** Whether this entry ends a drill that was cancelled. Its event is that of a failure. */
  public static boolean isCancellation(HistoryEntry entry) {
    return entry.event() == Event.FAILED && entry.message().startsWith(CANCELLED);
  }

  static String summary(List<String> failures) {
    int more = failures.size() - MAX_FAILURES_NAMED;
    return failures.stream()
        .limit(MAX_FAILURES_NAMED)
        .collect(Collectors.joining("; ", "", more > 0 ? "; and " + more + " more" : ""));
  }

  static Finding failed(PlanContext context, DrillState.Last last) {
    boolean isStandby =
        context.plan().sites().containsKey(last.site()) && !context.state().isOwner(last.site());
    return new Finding(
        Code.DRILL_FAILED,
        last.site(),
        "the drill of %s failed: %s".formatted(last.site(), last.failure()),
        Remedy.drill(context.name(), isStandby ? last.site() : null)
            .withAdvice("fix that, and then: "));
  }

  private static Finding overdue(PlanContext context) {
    DrillState drills = context.state().drills();
    Instant passed = drills.lastPassed();
    String message =
        "a drill is overdue: "
            + (passed == null
                ? "none has passed yet"
                : "the last one passed at " + Instant.ofEpochSecond(passed.getEpochSecond()));
    if (context.state().automation().pause() != null) {
      return new Finding(
          Code.DRILL_OVERDUE,
          null,
          message + ", and none starts by itself while the plan is paused",
          Remedy.drill(context.name(), null));
    }
    return DrillCommands.scheduleObstacle(context)
        .map(
            obstacle ->
                new Finding(
                    Code.DRILL_OVERDUE,
                    null,
                    message + "; " + obstacle.message(),
                    obstacle.remedies()))
        .orElseGet(
            () ->
                new Finding(Code.DRILL_OVERDUE, null, message, Remedy.drill(context.name(), null)));
  }

  static Finding underWay(PlanName plan, DrillState.Run run) {
    return new Finding(
        Code.BUSY,
        run.site(),
        (run.keptUntil() == null
                ? "the drill %s of %s is under way"
                : "the copy of the drill %s is being kept at %s")
            .formatted(run.origin().id(), run.site()),
        Remedy.manual("wait for it to end"),
        Remedy.cancelDrill(plan));
  }

  static Finding ownerNotServing(PlanName plan) {
    return new Finding(
        Code.CANNOT_DRILL,
        null,
        "the primary is not known to be serving, so the standbys may be needed for a real failover",
        Remedy.status(plan));
  }

  static Finding noStandby() {
    return new Finding(
        Code.CANNOT_DRILL,
        null,
        "the plan has no standby to copy",
        Remedy.manual("add a site in Git"));
  }

  static Finding isOwner(PlanName plan, SiteName site) {
    return new Finding(
        Code.IS_OWNER,
        site,
        site + " is the primary, and a drill copies a standby",
        Remedy.drill(plan, null));
  }

  static Finding unsupported(SiteName site) {
    return new Finding(
        Code.CANNOT_DRILL,
        site,
        site + " has no workload that its own node runs and whose driver can make a copy",
        Remedy.manual(
            "see in the driver's reference whether it supports drills, and what that needs"));
  }

  static Finding notReady(PlanContext context, SiteEvidence site) {
    return new Finding(
        Code.NOT_READY,
        site.name(),
        site.name()
            + " is not a ready standby"
            + StandbyReadiness.causeOfNotReady(context, site).map(cause -> ": " + cause).orElse(""),
        Remedy.status(context.name()).withAdvice("to see how to repair it: "));
  }
}
