package io.fenceline.engine.selffence;

import static java.util.Objects.requireNonNull;

import io.fenceline.core.kernel.SiteEvidence;
import io.fenceline.core.selffence.SelfFenceController;
import io.fenceline.core.selffence.SelfFenceJournalEntry;
import io.fenceline.driver.FenceState;
import io.fenceline.driver.Layer;
import io.fenceline.driver.Reading;
import io.fenceline.engine.device.DeviceCaller;
import io.fenceline.engine.port.Devices;
import io.fenceline.engine.port.TargetRef;
import io.fenceline.engine.support.Alarm;
import io.fenceline.engine.support.Loop;
import io.fenceline.model.plan.Level;
import io.fenceline.model.plan.PlanName;
import io.fenceline.model.plan.Target;
import io.fenceline.model.state.Action;
import java.time.Duration;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.function.Consumer;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** One climb of a node's own site, with no store: level by level, until one is proof. */
final class SelfFenceEscalation {
  private static final Logger LOG = LoggerFactory.getLogger(SelfFenceEscalation.class);
  private static final Duration CALL_TIMEOUT_MARGIN = Duration.ofSeconds(1);

  private final Loop loop;
  private final DeviceCaller devices;
  private final PlanName plan;
  private final SelfFenceJournalEntry entry;
  private final SelfFenceController controller;
  private final SharedPowerOff sharedPowerOff;
  private final Consumer<SelfFenceController.FenceResult> onEnd;
  private final Map<Target, Reading> readings = new HashMap<>();

  SelfFenceEscalation(
      Loop loop,
      DeviceCaller devices,
      PlanName plan,
      SelfFenceJournalEntry entry,
      SelfFenceController controller,
      SharedPowerOff sharedPowerOff,
      Consumer<SelfFenceController.FenceResult> onEnd) {
    this.loop = loop;
    this.devices = devices;
    this.plan = plan;
    this.entry = entry;
    this.controller = controller;
    this.sharedPowerOff = sharedPowerOff;
    this.onEnd = onEnd;
  }

  void start() {
    tryLevels(entry.site().levels());
  }

  private void tryLevels(List<Level> levels) {
    Duration now = loop.now();
    if (!controller.mustFence(now)) {
      // The store is back. What has been shut stays shut, so the leader must hear of it.
      onEnd.accept(
          readings.values().stream().anyMatch(reading -> reading.state() == FenceState.FENCED)
              ? SelfFenceController.FenceResult.FENCED
              : SelfFenceController.FenceResult.FAILED);
    } else if (levels.isEmpty()
        || (levels.get(0).has(Layer.POWER) && !controller.mayCutPower(now))) {
      onEnd.accept(SelfFenceController.FenceResult.FAILED);
    } else if (levels.get(0).targets().stream().anyMatch(this::isNeededByOtherPlans)) {
      tryLevels(levels.subList(1, levels.size()));
    } else {
      Level level = levels.get(0);
      level
          .targets()
          .forEach(
              target ->
                  fence(
                      target,
                      () -> {
                        if (readings.keySet().containsAll(level.targets())) {
                          levelEnded(level, levels.subList(1, levels.size()));
                        }
                      }));
    }
  }

  /** Whether firing it would stop a plan that is not due to fence itself; the log then says so. */
  private boolean isNeededByOtherPlans(Target target) {
    List<PlanName> others =
        target.layer() == Layer.POWER ? sharedPowerOff.plansInTheWay(plan, target) : List.of();
    if (!others.isEmpty()) {
      LOG.error(
          "{}: its self-fence skips {}/{}, which would also stop plans that are not due to fence themselves: {}",
          plan,
          entry.site().name(),
          target.name(),
          others);
    }
    return !others.isEmpty();
  }

  private void levelEnded(Level level, List<Level> rest) {
    List<Reading> found = level.targets().stream().map(readings::get).toList();
    boolean running =
        entry.site().workloads().stream()
            .map(readings::get)
            .anyMatch(reading -> reading != null && reading.state() == FenceState.NOT_FENCED);
    if ((level.has(Layer.POWER) && running)
        || found.stream().anyMatch(reading -> reading.state() != FenceState.FENCED)) {
      tryLevels(rest);
      return;
    }
    entry.site().optionalFences(false).forEach(target -> fence(target, () -> {}));
    // A node that outlives its own power-off may have hit some other host, so that never stops the
    // switch.
    onEnd.accept(
        !level.has(Layer.POWER) && found.stream().allMatch(Reading::durable)
            ? SelfFenceController.FenceResult.DURABLE
            : SelfFenceController.FenceResult.FENCED);
  }

  private void fence(Target target, Runnable then) {
    Consumer<Reading> found =
        reading -> {
          if (readings.putIfAbsent(target, reading) == null) {
            LOG.warn(
                "{}: after its self-fence, {}/{} reads {}",
                plan,
                entry.site().name(),
                target.name(),
                SiteEvidence.describe(reading));
            then.run();
          }
        };
    if (target.isShared()) {
      sharedPowerOff.powerOff(
          target, entry.rates().retry(), (action, read) -> attempt(target, action, read), found);
    } else {
      attempt(target, Action.FENCE, found);
    }
  }

  /** Reads a target, after fencing it if that is the action. */
  private void attempt(Target target, Action action, Consumer<Reading> then) {
    if (action == Action.CHECK) {
      devices.perform(task(target, action), read -> then.accept(requireNonNull(read.reading())));
      return;
    }
    CompletableFuture<Reading> first = new CompletableFuture<>();
    Consumer<Reading> found =
        reading -> {
          if (first.complete(reading)) {
            then.accept(reading);
          }
        };
    // The climb does not wait for a call that hangs, or that waits behind one.
    Alarm timeout =
        new Alarm(loop, () -> found.accept(Reading.noAnswer("the call has not returned")));
    timeout.set(target.timeout().plus(CALL_TIMEOUT_MARGIN));
    devices
        .queue()
        .enter(
            new TargetRef(plan, entry.site().name(), target.name()),
            Action.FENCE,
            ticket -> {
              // Time has passed, in which the store may have come back for some of the plans.
              if (first.isDone() || isNeededByOtherPlans(target)) {
                ticket.leave();
                found.accept(Reading.unknown("other plans need it"));
                return;
              }
              devices.perform(
                  task(target, Action.FENCE),
                  change -> {
                    timeout.cancel();
                    attempt(
                        target,
                        Action.CHECK,
                        reading -> {
                          ticket.leave();
                          found.accept(reading);
                        });
                  });
            });
  }

  private Devices.Task task(Target target, Action action) {
    return Devices.Task.of(plan, entry.site().name(), target, action, entry.generation());
  }
}
