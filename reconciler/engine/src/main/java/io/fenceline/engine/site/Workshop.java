package io.fenceline.engine.site;

import io.fenceline.core.calls.CallResult;
import io.fenceline.core.calls.DeviceCall;
import io.fenceline.core.command.Seconds;
import io.fenceline.core.evidence.Standing;
import io.fenceline.core.plan.Generation;
import io.fenceline.core.plan.PlanName;
import io.fenceline.core.plan.Site;
import io.fenceline.core.plan.SiteName;
import io.fenceline.core.plan.Target;
import io.fenceline.core.site.RoutineCheck;
import io.fenceline.core.state.Action;
import io.fenceline.core.state.PlanState;
import io.fenceline.core.state.Tick;
import io.fenceline.driver.Layer;
import io.fenceline.driver.Machine;
import io.fenceline.driver.Outcome;
import io.fenceline.driver.Perimeter;
import io.fenceline.driver.Readiness;
import io.fenceline.driver.Upstream;
import io.fenceline.engine.Ports;
import io.fenceline.engine.mirror.Mirror;
import io.fenceline.engine.mirror.Roster;
import io.fenceline.engine.port.Cancellable;
import io.fenceline.engine.port.Devices;
import io.fenceline.engine.port.Store;
import io.fenceline.engine.support.Identity;
import io.fenceline.engine.support.Loop;
import java.time.Duration;
import java.util.Objects;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/** What the parts that call devices share. All of them run on the site loop. */
record Workshop(
    Identity self,
    Ports ports,
    Loop loop,
    Mirror mirror,
    Memory memory,
    TargetQueue queue,
    LastKnown lastKnown,
    SharedReads sharedReads,
    InStepTimes inStep) {

  private static final Duration READ_MARGIN = Duration.ofMillis(500);

  Store store() {
    return ports.store();
  }

  boolean isLeading() {
    return self.leads(mirror.roster().leader());
  }

  /** Whether the node's report in the store is this process's, and not an earlier one's. */
  boolean hasReported() {
    Roster.Sign own = mirror.roster().reports().get(self.name());
    return own != null && own.value().incarnation().equals(self.incarnation());
  }

  void perform(Devices.Task task, Consumer<CallResult> then) {
    if (task.action() == Action.CHECK && task.target().isShared()) {
      sharedReads.check(task, then, this::call);
    } else if (task.action() == Action.LAST_IN_STEP) {
      loop.run(
          () ->
              then.accept(
                  CallResult.of(
                      task.began(), Outcome.done(""), inStep.millisSince(task, loop.now()))));
    } else {
      call(task, then);
    }
  }

  private void call(Devices.Task task, Consumer<CallResult> then) {
    Duration start = loop.now();
    CompletableFuture<CallResult> answer = ports.devices().perform(task).copy();
    if (task.action().onlyReads()) {
      // A change is waited for however late it is. A read that hangs must not stop the next one.
      Cancellable timeout =
          loop.after(
              task.timeout().plus(READ_MARGIN),
              () ->
                  answer.complete(
                      CallResult.silence(
                          task.action(),
                          task.began(),
                          "its driver has not returned in " + Seconds.of(task.timeout()))));
      loop.when(answer, result -> timeout.cancel());
    }
    loop.when(
        answer,
        result -> {
          ports.observer().called(task, result, loop.since(start));
          then.accept(noteInStep(task, start, result));
        });
  }

  /** A routine result can be written late, so only a requested one says how long ago that was. */
  private CallResult noteInStep(Devices.Task task, Duration start, CallResult result) {
    Readiness readiness = result.readiness();
    if (readiness == null) {
      return result;
    }
    mirror
        .plan(task.plan())
        .state()
        .ifPresent(state -> inStep.read(task, start, readiness, state.plan()));
    return task.routine() ? result : result.withValue(inStep.millisSince(task, loop.now()));
  }

  /**
   * A call, made now, with the target's settings of now. It is empty if the plan has dropped or
   * replaced the target, may not be changed now, or the store has fallen behind the journal.
   */
  Optional<Devices.Task> task(PlanName plan, DeviceCall call, Action action, Duration timeout) {
    return mirror
        .plan(plan)
        .state()
        .filter(state -> !memory.isAhead(plan) && (state.isEnforced() || action.onlyReads()))
        .flatMap(
            state ->
                call.targetIn(state)
                    .map(
                        target ->
                            new Devices.Task(
                                plan,
                                call.site(),
                                target,
                                action,
                                call.generation(),
                                state.tick(),
                                timeout,
                                upstream(
                                    state,
                                    Objects.requireNonNullElse(call.source(), state.upstream()),
                                    call.site(),
                                    target),
                                state.plan().perimeter(call.site(), target),
                                action == Action.RESTORE_POLICY
                                    ? policyToRestore(state, call)
                                    : call.position(),
                                call.discardDiverged(),
                                false)));
  }

  Devices.Task task(PlanState state, RoutineCheck check) {
    Target target = check.target();
    return new Devices.Task(
        state.plan().name(),
        check.site(),
        target,
        check.action(),
        state.generation(),
        state.tick(),
        target.timeout(),
        upstream(state, state.upstream(), check.site(), target),
        state.plan().perimeter(check.site(), target),
        null,
        false,
        true);
  }

  /** A call that this node makes by itself, which is in no record and so has no tick. */
  static Devices.Task ownTask(
      PlanName plan,
      SiteName site,
      Target target,
      Action action,
      Generation generation,
      Duration timeout,
      @Nullable Perimeter perimeter) {
    return new Devices.Task(
        plan,
        site,
        target,
        action,
        generation,
        Tick.ZERO,
        timeout,
        null,
        perimeter,
        null,
        false,
        false);
  }

  private static @Nullable String policyToRestore(PlanState state, DeviceCall call) {
    Machine machine = state.site(call.site()).target(call.target()).machine();
    return machine == null ? null : machine.restorePolicy();
  }

  private static @Nullable Upstream upstream(
      PlanState state, SiteName source, SiteName site, Target target) {
    Site owner = state.plan().sites().get(source);
    return owner == null
            || owner.name().equals(site)
            || !target.isFence()
            || target.layer() != Layer.WORKLOAD
        ? null
        : Standing.counterpart(target, owner)
            .map(other -> new Upstream(owner.name().value(), other.settings()))
            .orElse(null);
  }
}
