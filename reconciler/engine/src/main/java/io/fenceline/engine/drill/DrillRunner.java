package io.fenceline.engine.drill;

import io.fenceline.driver.DrillCheck;
import io.fenceline.driver.Outcome;
import io.fenceline.engine.device.ReportWriter;
import io.fenceline.engine.device.TaskFactory;
import io.fenceline.engine.journal.JournalledDrill;
import io.fenceline.engine.port.Devices;
import io.fenceline.engine.support.Alarm;
import io.fenceline.engine.support.Loop;
import io.fenceline.model.call.CallRecord;
import io.fenceline.model.call.CallResult;
import io.fenceline.model.command.OperationId;
import io.fenceline.model.plan.DrillPolicy;
import io.fenceline.model.plan.PlanName;
import io.fenceline.model.plan.SiteName;
import io.fenceline.model.state.Action;
import io.fenceline.model.state.DrillReport;
import io.fenceline.model.state.DrillReport.Step;
import io.fenceline.model.state.DrillResult;
import io.fenceline.model.state.DrillState;
import io.fenceline.model.state.PlanState;
import java.time.Duration;
import java.util.Objects;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import java.util.function.BiConsumer;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Takes one drill through its steps on this node, and reports each to the leader. Every way out
 * leads through {@link #remove}, which is repeated until the copy is gone.
 */
final class DrillRunner implements ReportWriter.Source {
  private static final Logger LOG = LoggerFactory.getLogger(DrillRunner.class);
  private static final Duration LAG_TIMEOUT = Duration.ofSeconds(60);
  private static final Duration PROMOTION_TIMEOUT = Duration.ofMinutes(10);
  private static final Duration REMOVAL_TIMEOUT = Duration.ofMinutes(30);
  private static final Duration REMOVAL_RETRY = Duration.ofSeconds(30);
  private static final Duration PROGRESS_INTERVAL = Duration.ofSeconds(1);

  private record Copied(long done, long total) {}

  private final DrillManager.Context context;
  private final Loop loop;
  private final PlanName plan;
  private final JournalledDrill copy;
  private final Runnable onStep;
  private final ReportWriter writer;
  private final CompletableFuture<Void> cancelled = new CompletableFuture<>();
  private final Alarm removal;
  private Devices.Task task;
  private DrillPolicy policy = DrillPolicy.DEFAULT;
  private Duration keep = Duration.ZERO;
  private DrillReport report;

  /** The drill that the leader asks of this node now. It may be a later one than this. */
  private @Nullable OperationId asked;

  /** Set by the driver's thread. */
  private volatile Copied copied = new Copied(0, 0);

  DrillRunner(DrillManager.Context context, PlanName plan, JournalledDrill copy, Runnable onStep) {
    this.context = context;
    this.loop = context.loop();
    this.plan = plan;
    this.copy = copy;
    this.onStep = onStep;
    task = Devices.Task.of(plan, copy.site(), copy.target(), Action.REMOVE_COPY, copy.generation());
    report = DrillReport.requested(copy.drill());
    removal = new Alarm(loop, this::remove);
    writer =
        new ReportWriter(context.store(), loop, context.mirror(), context.journal(), plan, this);
  }

  /** Takes up a drill that the leader asks for. It then waits for {@link #begin}. */
  void enqueue(PlanState state, DrillState.Run run) {
    task = TaskFactory.forDrill(state, copy.site(), copy.target());
    policy = state.plan().drill();
    keep = run.keep();
    if (run.report().step().compareTo(Step.WAITING) > 0) {
      // An earlier process began it, and its journal has no entry or has been lost.
      removeUnrecorded();
    }
  }

  /** Removes a copy that may exist though the journal has no entry for it. */
  void removeUnrecorded() {
    context.journal().writeDrill(plan, copy);
    removeAfterRestart();
  }

  void removeAfterRestart() {
    report = report.withFailure("node " + context.node() + " was restarted during the drill");
    remove();
  }

  boolean isWaiting() {
    return report.step().compareTo(Step.WAITING) <= 0;
  }

  /** Whether it is using the host's disks. */
  boolean isWorking() {
    return !isWaiting()
        && report.step() != Step.KEPT
        && report.step() != Step.REMOVED
        && report.removalProblem() == null;
  }

  /** Whether its copy is gone, and the leader needs to hear nothing more. */
  boolean isFinished(@Nullable PlanState state) {
    return report.step() == Step.REMOVED
        && state != null
        && isIn(state)
        && !context.mirror().plan(plan).calls().containsKey(callId());
  }

  void reportWaiting() {
    if (report.step() == Step.REQUESTED) {
      report(report.withStep(Step.WAITING));
    }
  }

  /** The plan's records have changed. {@code wanted} is the drill that they ask of this node. */
  void update(@Nullable PlanState state, DrillState.@Nullable Run wanted) {
    asked = wanted == null ? null : wanted.origin().id();
    if (wanted == null || !wanted.origin().id().equals(report.drill())) {
      stop("it was cancelled");
      if (wanted != null && report.removalProblem() != null) {
        // A target has one copy at a time, so the new drill fails for the same reason.
        report =
            DrillReport.requested(wanted.origin().id())
                .withStep(Step.REMOVING)
                .withFailure("the copy of an earlier drill is in the way")
                .withRemovalProblem(report.removalProblem());
      }
    } else if (state != null
        && !state
            .plan()
            .site(wanted.site())
            .target(wanted.target())
            .equals(Optional.of(copy.target()))) {
      stop("a commit changed the settings of " + copy.site() + "/" + copy.target().name());
    }
    writer.writeIfChanged();
  }

  void siteIsBeingFenced(SiteName site) {
    if (site.equals(copy.site())) {
      stop(site + " was being fenced");
    }
  }

  /**
   * Ends the drill early. A call that is under way is interrupted, and its end leads to the
   * removal.
   */
  void stop(String reason) {
    if (report.step().compareTo(Step.REMOVING) >= 0 || cancelled.isDone()) {
      return;
    }
    cancelled.complete(null);
    if (report.step() == Step.KEPT) {
      remove();
    } else {
      report(report.withFailure(reason).withStep(isWaiting() ? Step.REMOVED : report.step()));
    }
  }

  /** The journal must know of the copy first, or a crash could leave it on the host for ever. */
  void begin() {
    report(report.withStep(Step.COPYING));
    context.journal().writeDrill(plan, copy);
    loop.when(
        context.journal().sync(plan),
        done -> measureLag(),
        cause -> fail("node " + context.node() + " cannot write its journal: " + cause));
  }

  private void measureLag() {
    call(
        Action.MEASURE_LAG,
        LAG_TIMEOUT,
        null,
        (result, took) -> {
          String millis = result.value();
          report =
              report.withLag(millis == null ? null : Duration.ofMillis(Long.parseLong(millis)));
          makeCopy();
        });
  }

  private void makeCopy() {
    loop.after(PROGRESS_INTERVAL, this::reportProgress);
    call(
        Action.MAKE_COPY,
        policy.copyTimeout(),
        null,
        (result, took) -> {
          if (succeeded(result, "the copy failed")) {
            report(withCopied().withCopyTime(took).withStep(Step.PROMOTING));
            promote();
          }
        });
  }

  private void reportProgress() {
    if (report.step() == Step.COPYING) {
      report(withCopied());
      loop.after(PROGRESS_INTERVAL, this::reportProgress);
    }
  }

  private DrillReport withCopied() {
    Copied now = copied;
    return report.withDoneBytes(now.done).withTotalBytes(now.total);
  }

  private void promote() {
    call(
        Action.PROMOTE_COPY,
        PROMOTION_TIMEOUT,
        null,
        (result, took) -> {
          if (succeeded(result, "the copy could not be promoted")) {
            report(
                report
                    .withPromotionTime(took)
                    .withAccess(outcomeOf(result).detail())
                    .withStep(Step.CHECKING));
            runNextCheck();
          }
        });
  }

  private void runNextCheck() {
    if (report.checks().size() < policy.checks().size()) {
      DrillCheck check = policy.checks().get(report.checks().size());
      call(
          Action.CHECK_COPY,
          check.timeout(),
          check,
          (result, took) -> {
            Outcome outcome = outcomeOf(result);
            var item =
                new DrillResult.Item(
                    check.name(), outcome.kind() == Outcome.Kind.DONE, outcome.detail());
            report(
                report.withChecks(
                    Stream.concat(report.checks().stream(), Stream.of(item)).toList()));
            runNextCheck();
          });
    } else if (keep.isZero()) {
      remove();
    } else {
      report(report.withStep(Step.KEPT));
      removal.set(keep);
    }
  }

  private void remove() {
    removal.cancel();
    report(report.withStep(Step.REMOVING));
    context
        .devices()
        .perform(
            task.withAction(Action.REMOVE_COPY).withTimeout(REMOVAL_TIMEOUT),
            result -> {
              Outcome outcome = outcomeOf(result);
              if (outcome.kind() == Outcome.Kind.DONE) {
                context.journal().writeDrill(plan, null);
                report(report.withStep(Step.REMOVED).withRemovalProblem(null));
                return;
              }
              if (report.removalProblem() == null) {
                LOG.warn(
                    "{}: the copy of a drill at {} cannot be removed: {}",
                    plan,
                    copy.site(),
                    outcome.detail());
              }
              report(report.withRemovalProblem(outcome.detail()));
              removal.set(REMOVAL_RETRY);
            });
  }

  /** Makes a call and passes on its result and duration, unless the drill is stopped meanwhile. */
  private void call(
      Action action,
      Duration timeout,
      @Nullable DrillCheck check,
      BiConsumer<CallResult, Duration> then) {
    if (cancelled.isDone()) {
      remove();
      return;
    }
    Duration began = loop.now();
    var drill =
        new Devices.DrillCall(check, (done, total) -> copied = new Copied(done, total), cancelled);
    context
        .devices()
        .perform(
            task.withAction(action).withTimeout(timeout).withDrill(drill),
            result -> {
              if (cancelled.isDone()) {
                remove();
              } else {
                then.accept(result, Duration.ofMillis(loop.since(began).toMillis()));
              }
            });
  }

  private boolean succeeded(CallResult result, String otherwise) {
    Outcome outcome = outcomeOf(result);
    if (outcome.kind() != Outcome.Kind.DONE) {
      fail(otherwise + ": " + outcome.detail());
    }
    return outcome.kind() == Outcome.Kind.DONE;
  }

  private void fail(String cause) {
    report = report.withFailure(cause);
    remove();
  }

  private static Outcome outcomeOf(CallResult result) {
    return Objects.requireNonNull(result.outcome());
  }

  private void report(DrillReport next) {
    boolean moved =
        next.step() != report.step()
            || !Objects.equals(next.removalProblem(), report.removalProblem());
    report = next;
    writer.writeIfChanged();
    if (moved) {
      onStep.run();
    }
  }

  /** A removal can take long, and the leader must not take the next drill's node for lost. */
  private Optional<DrillReport> waitingSuccessor(PlanState state) {
    boolean inTheWay = isWorking() && !report.drill().equals(asked);
    return Optional.ofNullable(state.drills().running())
        .map(DrillState.Run::report)
        .filter(next -> inTheWay && next.drill().equals(asked) && next.step() == Step.REQUESTED)
        .map(next -> next.withStep(Step.WAITING));
  }

  private String callId() {
    return "drill~" + copy.site();
  }

  @Override
  public Optional<CallRecord> latest(PlanState state) {
    return Optional.of(
        CallRecord.report(
            callId(),
            copy.site(),
            copy.target(),
            Action.WATCH_DRILL,
            context.node(),
            copy.generation(),
            CallResult.notMade(state.tick())
                .withDrillReport(waitingSuccessor(state).orElse(report))));
  }

  /** Of a drill that has ended, the leader only needs to know whether its copy is still there. */
  @Override
  public boolean isIn(PlanState state) {
    DrillState.Run run = state.drills().running();
    if (run != null && run.origin().id().equals(report.drill())) {
      return run.report().equals(report);
    }
    if (waitingSuccessor(state).isPresent()) {
      return false;
    }
    DrillState.Leftover leftover = state.drills().leftover();
    boolean known = leftover != null && leftover.site().equals(copy.site());
    if (report.removalProblem() != null) {
      // The state has room for one such copy, and two nodes must not keep replacing each other's.
      return leftover != null || !state.plan().sites().containsKey(copy.site());
    }
    return !known || report.step() != Step.REMOVED;
  }
}
