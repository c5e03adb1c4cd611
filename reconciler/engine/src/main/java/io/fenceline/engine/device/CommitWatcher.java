package io.fenceline.engine.device;

import static java.util.Objects.requireNonNull;

import io.fenceline.core.replication.CommitMonitor;
import io.fenceline.driver.CommitState;
import io.fenceline.driver.Outcome;
import io.fenceline.engine.journal.NodeJournal;
import io.fenceline.engine.mirror.Mirror;
import io.fenceline.engine.port.Devices;
import io.fenceline.engine.port.TargetRef;
import io.fenceline.engine.support.Loop;
import io.fenceline.model.call.CallResult;
import io.fenceline.model.plan.Generation;
import io.fenceline.model.state.Action;
import io.fenceline.model.state.CommitReport;
import io.fenceline.model.state.PlanState;
import io.fenceline.model.state.Tick;
import java.util.HashMap;
import java.util.HashSet;
import java.util.Map;
import java.util.Set;
import java.util.function.BiConsumer;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/**
 * Carries out the routine check {@link Action#WATCH_COMMITS} on the owner's node. It reads the
 * primary, changes its setting if a {@link CommitMonitor} says so, and returns the monitor's
 * report. A primary has one such round at a time, so an older setting can never land after a newer
 * one.
 */
final class CommitWatcher {
  private record Watched(Generation generation, Tick configured, CommitMonitor monitor) {}

  private final Loop loop;
  private final Mirror mirror;
  private final NodeJournal journal;
  private final BiConsumer<Devices.Task, Consumer<CallResult>> driver;
  private final Map<TargetRef, Watched> watched = new HashMap<>();
  private final Set<TargetRef> busy = new HashSet<>();

  CommitWatcher(
      Loop loop,
      Mirror mirror,
      NodeJournal journal,
      BiConsumer<Devices.Task, Consumer<CallResult>> driver) {
    this.loop = loop;
    this.mirror = mirror;
    this.journal = journal;
    this.driver = driver;
  }

  void watch(Devices.Task task, Consumer<CallResult> then) {
    TargetRef target = TargetRef.of(task);
    PlanState state = journal.trustedState(mirror.plan(task.plan())).orElse(null);
    if (state == null || !busy.add(target)) {
      loop.run(() -> then.accept(CallResult.notMade(task.began())));
      return;
    }
    Tick configured = state.site(task.site()).target(task.target().name()).configured();
    Watched known = watched.get(target);
    if (known == null
        || !known.generation().equals(state.generation())
        || !known.configured().equals(configured)) {
      known = new Watched(state.generation(), configured, new CommitMonitor());
      watched.put(target, known);
    }
    new Round(task, state, known.monitor(), then).start();
  }

  /** Works from the state as it was at the start. A later version gets a round of its own. */
  private final class Round {
    private final Devices.Task task;
    private final PlanState state;
    private final CommitMonitor monitor;
    private final Consumer<CallResult> then;

    Round(Devices.Task task, PlanState state, CommitMonitor monitor, Consumer<CallResult> then) {
      this.task = task;
      this.state = state;
      this.monitor = monitor;
      this.then = then;
    }

    void start() {
      read(
          reading -> {
            if (monitor.mustApply(state, reading)) {
              // The journal goes first, so that a store which loses this version is found out.
              loop.when(
                  journal.sync(task.plan()),
                  synced -> apply(reading),
                  cause -> report(reading, "the node cannot write its journal: " + cause));
            } else {
              report(reading, null);
            }
          });
    }

    private void apply(CommitState reading) {
      boolean current =
          journal
              .trustedState(mirror.plan(task.plan()))
              .filter(now -> now.generation().equals(state.generation()))
              .filter(now -> now.replication().version().equals(state.replication().version()))
              .isPresent();
      if (!current) {
        report(reading, null);
        return;
      }
      driver.accept(
          task.withAction(Action.APPLY_REQUIRED),
          result -> {
            Outcome outcome = requireNonNull(result.outcome());
            if (outcome.kind() == Outcome.Kind.DONE) {
              monitor.applied(state.replication().version());
            }
            boolean failed =
                outcome.kind() != Outcome.Kind.DONE && outcome.kind() != Outcome.Kind.IN_PROGRESS;
            read(after -> report(after, failed ? outcome.detail() : null));
          });
    }

    private void read(Consumer<CommitState> next) {
      driver.accept(
          task.withAction(Action.READ_COMMITS),
          result -> {
            CommitState reading = result.commitState();
            if (reading == null) {
              finish(monitor.unread(state, requireNonNull(result.outcome()).detail()));
            } else {
              next.accept(reading);
            }
          });
    }

    private void report(CommitState reading, @Nullable String problem) {
      finish(monitor.report(state, reading, loop.now(), problem));
    }

    private void finish(CommitReport report) {
      busy.remove(TargetRef.of(task));
      then.accept(CallResult.of(task.began(), report));
    }
  }
}
