package io.fenceline.engine.device;

import io.fenceline.core.kernel.RoutineCheck;
import io.fenceline.core.kernel.StandbyReadiness;
import io.fenceline.driver.Layer;
import io.fenceline.driver.Machine;
import io.fenceline.driver.Outcome;
import io.fenceline.driver.Perimeter;
import io.fenceline.driver.Readiness;
import io.fenceline.driver.Upstream;
import io.fenceline.engine.journal.NodeJournal;
import io.fenceline.engine.lease.LastKnownLeases;
import io.fenceline.engine.mirror.ClusterMembers;
import io.fenceline.engine.mirror.Mirror;
import io.fenceline.engine.port.Cancellable;
import io.fenceline.engine.port.Devices;
import io.fenceline.engine.port.Ports;
import io.fenceline.engine.port.Store;
import io.fenceline.engine.support.Loop;
import io.fenceline.engine.support.NodeIdentity;
import io.fenceline.model.call.CallResult;
import io.fenceline.model.call.DeviceCall;
import io.fenceline.model.command.SecondsText;
import io.fenceline.model.plan.Generation;
import io.fenceline.model.plan.PlanName;
import io.fenceline.model.plan.Site;
import io.fenceline.model.plan.SiteName;
import io.fenceline.model.plan.Target;
import io.fenceline.model.state.Action;
import io.fenceline.model.state.PlanState;
import io.fenceline.model.state.Tick;
import java.time.Duration;
import java.util.Objects;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/** What the parts that call devices share. All of them run on the site loop. */
public record DeviceCaller(
    NodeIdentity self,
    Ports ports,
    Loop loop,
    Mirror mirror,
    NodeJournal memory,
    TargetQueue queue,
    LastKnownLeases lastKnown,
    SharedDeviceReads sharedReads,
    InStepTimes inStep) {

  private static final Duration READ_TIMEOUT_MARGIN = Duration.ofMillis(500);

  public Store store() {
    return ports.store();
  }

  public boolean isLeading() {
    return self.leads(mirror.members().leader());
  }

  /** Whether the node's report in the store is this process's, and not an earlier one's. */
  public boolean hasSentHeartbeat() {
    ClusterMembers.SeenHeartbeat own = mirror.members().heartbeats().get(self.name());
    return own != null && own.value().incarnation().equals(self.incarnation());
  }

  public void perform(Devices.Task task, Consumer<CallResult> then) {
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
              task.timeout().plus(READ_TIMEOUT_MARGIN),
              () ->
                  answer.complete(
                      CallResult.noAnswer(
                          task.action(),
                          task.began(),
                          "its driver has not returned in " + SecondsText.format(task.timeout()))));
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
        .ifPresent(state -> inStep.record(task, start, readiness, state.plan()));
    return task.routine() ? result : result.withValue(inStep.millisSince(task, loop.now()));
  }

  /**
   * A call, made now, with the target's settings of now. It is empty if the plan has dropped or
   * replaced the target, may not be changed now, or the store has fallen behind the journal.
   */
  public Optional<Devices.Task> task(
      PlanName plan, DeviceCall call, Action action, Duration timeout) {
    return mirror
        .plan(plan)
        .state()
        .filter(state -> !memory.isAheadOfStore(plan) && (state.isEnforced() || action.onlyReads()))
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

  public Devices.Task task(PlanState state, RoutineCheck check) {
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
  public static Devices.Task ownTask(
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
        : StandbyReadiness.counterpart(target, owner)
            .map(other -> new Upstream(owner.name().value(), other.settings()))
            .orElse(null);
  }
}
