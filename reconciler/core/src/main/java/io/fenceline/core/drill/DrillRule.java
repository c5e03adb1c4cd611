package io.fenceline.core.drill;

import io.fenceline.kernel.Draft;
import io.fenceline.kernel.PlanContext;
import io.fenceline.kernel.Rule;
import io.fenceline.kernel.SiteEvidence;
import io.fenceline.model.command.Command;
import io.fenceline.model.command.SecondsText;
import io.fenceline.model.plan.NodeName;
import io.fenceline.model.plan.Site;
import io.fenceline.model.plan.SiteName;
import io.fenceline.model.state.DrillReport;
import io.fenceline.model.state.DrillReport.Step;
import io.fenceline.model.state.DrillResult;
import io.fenceline.model.state.DrillState;
import io.fenceline.model.state.HistoryEntry.Event;
import io.fenceline.model.state.Phase;
import io.fenceline.model.state.PlanState;
import io.fenceline.model.state.SiteTask;
import java.time.Duration;
import java.time.Instant;
import java.util.ArrayList;
import java.util.List;
import java.util.Objects;
import java.util.Optional;
import java.util.function.UnaryOperator;
import org.jspecify.annotations.Nullable;

/** Starts scheduled drills, follows the node's reports, and ends or cancels the drill under way. */
public final class DrillRule implements Rule {
  /** A node that restarts quickly says itself that its drill was interrupted. */
  private static final Duration NODE_TIMEOUT = Duration.ofSeconds(30);

  /** The wall clock can be set, and timers do not notice. */
  private static final Duration CLOCK_RECHECK = Duration.ofMinutes(5);

  /** The history gets the copy's progress in steps of this many percent. */
  private static final int PERCENT_PER_ENTRY = 25;

  @Override
  public void apply(Draft draft) {
    DrillState drills = draft.state().drills();
    DrillState.Run run = drills.running();
    DrillState.Leftover leftover = drills.leftover();
    Instant since = scheduledSince(draft);
    if (!Objects.equals(since, drills.scheduledSince())) {
      update(draft, state -> state.withScheduledSince(since));
    } else if (leftover != null && !draft.plan().sites().containsKey(leftover.site())) {
      update(draft, state -> state.withLeftover(null));
    } else if (run != null) {
      reasonToCancel(draft, run)
          .ifPresentOrElse(reason -> cancel(draft, run, reason), () -> follow(draft, run));
    } else if (draft.state().automation().pause() == null && isDue(draft)) {
      DrillCommands.startScheduled(draft);
    }
  }

  /** Takes a node's report into the state, and writes what is new in it to the history. */
  public static void record(Draft draft, SiteName site, DrillReport report) {
    DrillState drills = draft.state().drills();
    DrillState.Run run = drills.running();
    String problem = report.removalProblem();
    if (problem != null) {
      update(draft, state -> state.withLeftover(new DrillState.Leftover(site, problem)));
    } else if (drills.leftover() != null && drills.leftover().site().equals(site)) {
      update(draft, state -> state.withLeftover(null));
    }
    if (run != null && run.origin().id().equals(report.drill())) {
      news(run.report(), report)
          .forEach(message -> draft.note(run.origin(), Event.PROGRESS, site, message));
      update(draft, state -> state.withRunning(run.withReport(report)));
    }
  }

  /** Ends the drill of a plan that is being retired, for which no rule will run again. */
  public static void retire(Draft draft) {
    Optional.ofNullable(draft.state().drills().running())
        .ifPresent(run -> cancel(draft, run, "because the plan is retired"));
  }

  static void update(Draft draft, UnaryOperator<DrillState> change) {
    draft.update(state -> state.withDrills(change.apply(state.drills())));
  }

  static boolean changesSite(SiteTask task) {
    return !(task.command() instanceof Command.CheckSite);
  }

  /** The reason follows the word "cancelled". */
  static void cancel(Draft draft, DrillState.Run run, String reason) {
    if (run.keptUntil() == null) {
      draft.note(run.origin(), Event.FAILED, run.site(), DrillFindings.cancelled(reason));
      update(draft, state -> state.withLastCancelled(draft.facts().wallClock()));
    } else {
      draft.note(
          Event.PROGRESS, run.site(), "the keeping of the drill's copy was cancelled " + reason);
    }
    update(draft, state -> state.withRunning(null));
  }

  private static @Nullable Instant scheduledSince(Draft draft) {
    Duration every = draft.plan().drill().every();
    Instant stored = draft.state().drills().scheduledSince();
    Instant now = draft.facts().wallClock();
    if (every == null) {
      return null;
    }
    return stored != null && DrillSchedule.isCredible(stored, every, now) ? stored : now;
  }

  private static boolean isDue(Draft draft) {
    Instant now = draft.facts().wallClock();
    return DrillSchedule.nextStart(draft.state(), now)
        .map(start -> DrillSchedule.min(Duration.between(now, start), CLOCK_RECHECK))
        .filter(wait -> draft.hasReached(Duration.ZERO, wait))
        .isPresent();
  }

  private static Optional<String> reasonToCancel(PlanContext context, DrillState.Run run) {
    PlanState state = context.state();
    Site site = context.plan().sites().get(run.site());
    if (state.operation() != null) {
      return Optional.of("by a real failover");
    } else if (state.restart() != null) {
      return Optional.of("by a restart");
    } else if (state.phase() != Phase.ACTIVE) {
      return Optional.of("because the plan is " + state.phase());
    } else if (site == null
        || DrillCommands.workload(site)
            .filter(target -> target.name().equals(run.target()))
            .isEmpty()) {
      return Optional.of("because a commit changed its site");
    }
    return Optional.ofNullable(state.site(run.site()).task())
        .filter(DrillRule::changesSite)
        .map(task -> "by a command of " + task.origin().who() + " at its site");
  }

  private static void follow(Draft draft, DrillState.Run run) {
    NodeName node = draft.plan().site(run.site()).node();
    DrillReport report = run.report();
    // A node cannot answer while the store is down, so that time does not count.
    boolean unanswered =
        report.step() == Step.REQUESTED
            && draft.timedOut(run.began(), NODE_TIMEOUT)
            && draft.hasReached(draft.facts().storeConnectedFor(), NODE_TIMEOUT);
    boolean lost = unanswered || draft.isSilentFor(node, NODE_TIMEOUT);
    boolean over = lost || report.step() == Step.REMOVED || report.removalProblem() != null;
    if (run.keptUntil() != null) {
      if (over) {
        draft.note(
            Event.PROGRESS,
            run.site(),
            report.step() == Step.REMOVED
                ? "the drill's copy is removed"
                : "the drill's copy is no longer kept");
        update(draft, state -> state.withRunning(null));
      }
      return;
    }
    boolean read = true;
    for (SiteEvidence site : draft.allSites()) {
      read &= draft.awaitReadings(site, DrillVerdict.targetsToRead(site), run.began());
    }
    // A report can come before the heartbeat of a node that was away, whose devices are still
    // unread.
    if (!read || !(lost || draft.isLive(node))) {
      return;
    }
    if (lost && report.failure() == null && report.step() != Step.REMOVED) {
      finish(
          draft,
          run.withReport(
              report.withFailure(
                  "node " + node + " stopped reporting. It removes the copy when it is back")),
          false);
    } else if (over || report.step() == Step.KEPT) {
      finish(draft, run, !over);
    }
  }

  private static void finish(Draft draft, DrillState.Run run, boolean kept) {
    DrillResult result = new DrillVerdict(draft, run).result();
    Instant now = draft.facts().wallClock();
    boolean passed = result.failures().isEmpty();
    DrillState.Last last =
        new DrillState.Last(
            run.origin().id(),
            run.site(),
            now,
            passed ? null : DrillFindings.summary(result.failures()),
            result.recoverySeconds(),
            result.lagSeconds());
    if (kept) {
      draft.note(
          run.origin(),
          Event.PROGRESS,
          run.site(),
          "the copy is kept for %s. On the host of %s: %s"
              .formatted(SecondsText.format(run.keep()), run.site(), run.report().access()));
    }
    if (passed) {
      draft.note(run.origin(), Event.COMPLETED, run.site(), DrillFindings.passed(result));
    } else {
      draft.note(run.origin(), Event.FAILED, DrillFindings.failed(draft, last));
    }
    draft.attach(result);
    update(
        draft,
        state ->
            state
                .withRunning(kept ? run.withKeptUntil(now.plus(run.keep())) : null)
                .withLast(last)
                .withLastPassed(passed ? now : state.lastPassed()));
  }

  private static List<String> news(DrillReport before, DrillReport now) {
    List<String> news = new ArrayList<>();
    if (now.step() == Step.WAITING && before.step() != Step.WAITING) {
      news.add("waiting for another drill on the same node");
    }
    if (now.step() == Step.COPYING
        && (before.step() != Step.COPYING
            || now.copyProgress().percent() / PERCENT_PER_ENTRY
                > before.copyProgress().percent() / PERCENT_PER_ENTRY)) {
      news.add(now.copyProgress().describe());
    }
    if (before.copyTime() == null && now.copyTime() != null) {
      news.add("copied and isolated the standby in " + SecondsText.format(now.copyTime()));
    }
    if (before.promotionTime() == null && now.promotionTime() != null) {
      news.add("promoted the copy in " + SecondsText.format(now.promotionTime()));
    }
    now.checks().stream()
        .skip(before.checks().size())
        .forEach(
            check ->
                news.add(
                    "the check %s %s%s"
                        .formatted(
                            check.name(),
                            check.passed() ? "passed" : "failed",
                            check.detail().isEmpty() ? "" : ": " + check.detail())));
    return news;
  }
}
