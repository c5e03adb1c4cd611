package io.fenceline.engine.selffence;

import static java.util.Objects.requireNonNull;

import io.fenceline.core.selffence.DeadmanCall;
import io.fenceline.core.selffence.DeadmanController;
import io.fenceline.core.selffence.DeadmanController.PlanSite;
import io.fenceline.core.selffence.DeadmanDemand;
import io.fenceline.core.selffence.DeadmanStatus;
import io.fenceline.driver.Outcome;
import io.fenceline.engine.device.DeviceCaller;
import io.fenceline.engine.journal.NodeJournal;
import io.fenceline.engine.port.Devices;
import io.fenceline.engine.support.Alarm;
import io.fenceline.engine.support.Loop;
import io.fenceline.model.state.Action;
import java.time.Duration;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Makes the calls that one {@link DeadmanController} decides on, and wakes the plans on that switch
 * whenever a call ends or a timer is due.
 */
final class DeadmanRunner {
  private static final Logger LOG = LoggerFactory.getLogger(DeadmanRunner.class);

  private final Loop loop;
  private final NodeJournal journal;
  private final DeviceCaller devices;
  private final DeadmanController controller;
  private final Alarm alarm;
  private final Runnable onIdle;
  private final Map<PlanSite, Runnable> listeners = new LinkedHashMap<>();
  private boolean decisionScheduled;

  DeadmanRunner(Loop loop, NodeJournal journal, DeviceCaller devices, Runnable onIdle) {
    this.loop = loop;
    this.journal = journal;
    this.devices = devices;
    this.controller = new DeadmanController(loop.now());
    this.alarm = new Alarm(loop, this::notifyListeners);
    this.onIdle = onIdle;
  }

  void register(PlanSite planSite, DeadmanDemand demand, Runnable listener) {
    controller.register(planSite, demand);
    listeners.put(planSite, listener);
    decideSoon();
  }

  void unregister(PlanSite planSite) {
    controller.unregister(planSite);
    listeners.remove(planSite);
    decideSoon();
  }

  boolean hasReleased(PlanSite planSite) {
    return controller.hasReleased(planSite, loop.now());
  }

  DeadmanStatus status(PlanSite planSite) {
    return controller.status(planSite, loop.now());
  }

  /**
   * One heartbeat updates every plan's demand in turn. The decision is put at the end of the loop's
   * queue, so that it is made once, after all of them.
   */
  private void decideSoon() {
    if (!decisionScheduled) {
      decisionScheduled = true;
      loop.run(this::decide);
    }
  }

  private void decide() {
    decisionScheduled = false;
    Duration now = loop.now();
    controller.beginNextCall(now).ifPresent(this::send);
    if (controller.isIdle()) {
      alarm.cancel();
      onIdle.run();
    } else {
      controller.nextWakeUp(now).ifPresent(alarm::setAt);
    }
  }

  private void send(DeadmanController.NextCall next) {
    PlanSite planSite = next.planSite();
    DeadmanCall call = next.call();
    devices.perform(
        Devices.Task.of(
                planSite.plan(),
                planSite.site(),
                call.target(),
                call.action(),
                journal.generation(planSite.plan()))
            .withTimeout(call.timeout()),
        result -> {
          Outcome outcome = requireNonNull(result.outcome());
          if (call.action() != Action.RENEW || outcome.kind() != Outcome.Kind.DONE) {
            LOG.info(
                "{}: {} {}/{}: {} {}",
                planSite.plan(),
                call.action(),
                planSite.site(),
                call.target().name(),
                outcome.kind(),
                outcome.detail());
          }
          controller.callEnded(outcome);
          notifyListeners();
        });
  }

  private void notifyListeners() {
    List.copyOf(listeners.values()).forEach(Runnable::run);
    decideSoon();
  }
}
