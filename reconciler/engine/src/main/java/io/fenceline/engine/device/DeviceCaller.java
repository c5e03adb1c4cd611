package io.fenceline.engine.device;

import io.fenceline.driver.Outcome;
import io.fenceline.driver.Readiness;
import io.fenceline.driver.Upstream;
import io.fenceline.engine.journal.NodeJournal;
import io.fenceline.engine.mirror.Mirror;
import io.fenceline.engine.port.Cancellable;
import io.fenceline.engine.port.Devices;
import io.fenceline.engine.port.Diagnosis;
import io.fenceline.engine.port.NodeObserver;
import io.fenceline.engine.support.Loop;
import io.fenceline.model.call.CallResult;
import io.fenceline.model.command.SecondsText;
import io.fenceline.model.state.Action;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.function.Consumer;
import java.util.function.Function;

/**
 * Makes this node's driver calls, and hands each result back on the site loop. Everything that the
 * node does to a device goes through here, so that reads are bounded in time, plans on one device
 * share its readings, and opposite changes of one target do not overlap.
 */
public final class DeviceCaller {
  /** A driver gets this long after its time-out to report the time-out in its own words. */
  private static final Duration READ_TIMEOUT_MARGIN = Duration.ofMillis(500);

  private final Devices devices;
  private final NodeObserver observer;
  private final Loop loop;
  private final Mirror mirror;
  private final TargetQueue queue;
  private final SharedDeviceReads sharedReads;
  private final CommitWatcher commits;
  private final InStepTimes inStep = new InStepTimes();
  private final List<Consumer<Devices.Task>> fenceListeners = new ArrayList<>();

  public DeviceCaller(
      Devices devices, NodeObserver observer, Loop loop, Mirror mirror, NodeJournal journal) {
    this.commits = new CommitWatcher(loop, mirror, journal, this::call);
    this.devices = devices;
    this.observer = observer;
    this.loop = loop;
    this.mirror = mirror;
    this.queue = new TargetQueue(loop);
    this.sharedReads = new SharedDeviceReads(loop, this::call);
  }

  /** Whoever fences or unfences a target must first have its turn in this queue. */
  public TargetQueue queue() {
    return queue;
  }

  /** The listener is told whenever this node is about to fence a site. */
  public void beforeEachFence(Consumer<Devices.Task> listener) {
    fenceListeners.add(listener);
  }

  public void perform(Devices.Task task, Consumer<CallResult> then) {
    if (task.action() == Action.FENCE && task.target().isFence()) {
      fenceListeners.forEach(listener -> listener.accept(task));
    }
    if (task.action() == Action.CHECK && task.target().isShared()) {
      sharedReads.check(task, then);
    } else if (task.action() == Action.WATCH_COMMITS) {
      commits.watch(task, then);
    } else if (task.action() == Action.LAST_IN_STEP) {
      // This node knows the answer, so no driver is called.
      loop.run(
          () ->
              then.accept(
                  CallResult.of(
                      task.began(), Outcome.done(""), inStep.millisSince(task, loop.now()))));
    } else {
      call(task, then);
    }
  }

  /** Finds out whether this node could operate a check's target. The future never fails. */
  public CompletableFuture<Diagnosis> diagnose(Devices.Task check, List<Upstream> peers) {
    return withTimeout(
        devices.diagnose(check, peers),
        check,
        detail -> Diagnosis.of(Diagnosis.Kind.SILENT, detail));
  }

  /** The IP addresses that the calls come from. */
  public List<String> addresses() {
    return devices.addresses();
  }

  /**
   * A read that hangs is given up, so that it does not stop the next one. A change is waited for
   * however long it takes, because the leader must be told if it ends late.
   */
  private void call(Devices.Task task, Consumer<CallResult> then) {
    Duration start = loop.now();
    CompletableFuture<CallResult> answer = devices.perform(task);
    loop.when(
        task.action().onlyReads()
            ? withTimeout(
                answer, task, detail -> CallResult.noAnswer(task.action(), task.began(), detail))
            : answer,
        result -> {
          observer.called(task, result, loop.since(start));
          then.accept(noteInStep(task, start, result));
        });
  }

  private <T> CompletableFuture<T> withTimeout(
      CompletableFuture<T> answer, Devices.Task task, Function<String, T> onTimeout) {
    CompletableFuture<T> bounded = answer.copy();
    Cancellable timeout =
        loop.after(
            task.timeout().plus(READ_TIMEOUT_MARGIN),
            () ->
                bounded.complete(
                    onTimeout.apply(
                        "its driver has not returned in " + SecondsText.format(task.timeout()))));
    loop.when(bounded, result -> timeout.cancel());
    return bounded;
  }

  /**
   * Remembers a readiness reading, and adds to it how long ago the standby was last in step. A
   * routine result does not get that figure, because it may be written to the store much later.
   */
  private CallResult noteInStep(Devices.Task task, Duration start, CallResult result) {
    Readiness readiness = result.readiness();
    if (readiness == null) {
      return result;
    }
    mirror
        .plan(task.plan())
        .state()
        .ifPresent(state -> inStep.record(task, start, readiness, state.plan()));
    return task.routine() ? result : result.withValue(inStep.millisSince(task, loop.now()));
  }
}
