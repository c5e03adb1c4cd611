package io.fenceline.engine.selffence;

import static java.util.Objects.requireNonNull;

import io.fenceline.core.selffence.SelfFenceController;
import io.fenceline.core.selffence.SelfFenceController.FenceResult;
import io.fenceline.core.selffence.SelfFenceJournalEntry;
import io.fenceline.driver.FenceState;
import io.fenceline.driver.Layer;
import io.fenceline.driver.Reading;
import io.fenceline.engine.device.DeviceCaller;
import io.fenceline.engine.port.Devices;
import io.fenceline.engine.port.TargetRef;
import io.fenceline.engine.support.Alarm;
import io.fenceline.engine.support.Loop;
import io.fenceline.kernel.SiteEvidence;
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

/**
 * One attempt by a node to fence its own site, with no store. It fires the site's levels in order,
 * until all the targets of one read FENCED. The leader's counterpart is {@code FenceEscalation}.
 */
final class SelfFenceEscalation {
  private static final Logger LOG = LoggerFactory.getLogger(SelfFenceEscalation.class);
  private static final Duration CALL_TIMEOUT_MARGIN = Duration.ofSeconds(1);

  private final Loop loop;
  private final DeviceCaller devices;
  private final PlanName plan;
  private final SelfFenceJournalEntry entry;
  private final SelfFenceController controller;
  private final SharedPowerOff sharedPowerOff;
  private final Consumer<FenceResult> onEnd;
  private final Map<Target, Reading> readings = new HashMap<>();

  SelfFenceEscalation(
      Loop loop,
      DeviceCaller devices,
      PlanName plan,
      SelfFenceJournalEntry entry,
      SelfFenceController controller,
      SharedPowerOff sharedPowerOff,
      Consumer<FenceResult> onEnd) {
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
      // The store is back. A target that was fenced meanwhile stays fenced, so that must be
      // recorded as a self-fence.
      onEnd.accept(
          readings.values().stream().anyMatch(reading -> reading.state() == FenceState.FENCED)
              ? FenceResult.FENCED
              : FenceResult.FAILED);
    } else if (levels.isEmpty()
        || (levels.get(0).has(Layer.POWER) && !controller.mayCutPower(now))) {
      onEnd.accept(FenceResult.FAILED);
    } else if (levels.get(0).targets().stream().anyMatch(this::skipForOtherPlans)) {
      tryLevels(levels.subList(1, levels.size()));
    } else {
      Level level = levels.get(0);
      Runnable targetEnded =
          () -> {
            if (readings.keySet().containsAll(level.targets())) {
              levelEnded(level, levels.subList(1, levels.size()));
            }
          };
      level.targets().forEach(target -> fence(target, targetEnded));
    }
  }

  /**
   * Skips a power device that would also stop a plan which is not due to fence itself, and logs
   * that. Returns whether it was skipped.
   */
  private boolean skipForOtherPlans(Target target) {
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
    // If this node is still running after a power-off, the device may have stopped some other host.
    // So a power level never counts as durable, which would stop the switch.
    onEnd.accept(
        !level.has(Layer.POWER) && found.stream().allMatch(Reading::durable)
            ? FenceResult.DURABLE
            : FenceResult.FENCED);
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
      sharedPowerOff.powerOff(target, entry.rates().retry(), this::read, this::fenceAndRead, found);
    } else {
      fenceAndRead(target, found);
    }
  }

  private void read(Target target, Consumer<Reading> then) {
    devices.perform(
        task(target, Action.CHECK), read -> then.accept(requireNonNull(read.reading())));
  }

  /** Gives exactly one reading, even if the call hangs or is queued behind one that does. */
  private void fenceAndRead(Target target, Consumer<Reading> then) {
    CompletableFuture<Reading> first = new CompletableFuture<>();
    Consumer<Reading> found =
        reading -> {
          if (first.complete(reading)) {
            then.accept(reading);
          }
        };

    Alarm timeout =
        new Alarm(loop, () -> found.accept(Reading.noAnswer("the call has not returned")));
    timeout.set(target.timeout().plus(CALL_TIMEOUT_MARGIN));
    devices
        .queue()
        .enter(
            new TargetRef(plan, entry.site().name(), target.name()),
            Action.FENCE,
            ticket -> {
              // While this call was queued, the store may have come back for some of the plans.
              if (first.isDone() || skipForOtherPlans(target)) {
                ticket.leave();
                found.accept(Reading.unknown("other plans need it"));
                return;
              }
              devices.perform(
                  task(target, Action.FENCE),
                  change -> {
                    timeout.cancel();
                    read(
                        target,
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
