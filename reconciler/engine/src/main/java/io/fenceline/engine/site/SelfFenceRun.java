package io.fenceline.engine.site;

import static java.util.Objects.requireNonNull;

import io.fenceline.core.evidence.SiteEvidence;
import io.fenceline.core.evidence.Verdict;
import io.fenceline.core.plan.Level;
import io.fenceline.core.plan.PlanName;
import io.fenceline.core.plan.Target;
import io.fenceline.core.site.Charge;
import io.fenceline.core.state.Action;
import io.fenceline.driver.FenceState;
import io.fenceline.driver.Layer;
import io.fenceline.driver.Reading;
import io.fenceline.engine.port.Devices;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.function.BooleanSupplier;
import java.util.function.Consumer;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** One climb of a node's own site, with no store: level by level, until one is proof. */
final class SelfFenceRun {
  private static final Logger LOG = LoggerFactory.getLogger(SelfFenceRun.class);

  private final Workshop shop;
  private final PlanName plan;
  private final Charge charge;
  private final BooleanSupplier stillNeeded;
  private final Consumer<Verdict> onEnd;
  private final Map<Target, Reading> readings = new HashMap<>();

  SelfFenceRun(
      Workshop shop,
      PlanName plan,
      Charge charge,
      BooleanSupplier stillNeeded,
      Consumer<Verdict> onEnd) {
    this.shop = shop;
    this.plan = plan;
    this.charge = charge;
    this.stillNeeded = stillNeeded;
    this.onEnd = onEnd;
  }

  void start() {
    charge.site().optionalFences(false).forEach(target -> fence(target, () -> {}));
    climb(charge.site().levels());
  }

  private void climb(List<Level> levels) {
    if (levels.isEmpty() || !stillNeeded.getAsBoolean()) {
      onEnd.accept(new Verdict(FenceState.UNKNOWN, false, null));
      return;
    }
    Level level = levels.get(0);
    for (Target target : level.targets()) {
      fence(
          target,
          () -> {
            if (readings.keySet().containsAll(level.targets())) {
              conclude(level, levels.subList(1, levels.size()));
            }
          });
    }
  }

  private void conclude(Level level, List<Level> rest) {
    List<Reading> found = level.targets().stream().map(readings::get).toList();
    // A host that reads off while this node sees its workload running is some other host.
    boolean doubted =
        level.has(Layer.POWER)
            && charge.site().workloads().stream()
                .map(readings::get)
                .anyMatch(reading -> reading != null && reading.state() == FenceState.NOT_FENCED);
    if (!doubted && found.stream().allMatch(reading -> reading.state() == FenceState.FENCED)) {
      onEnd.accept(
          new Verdict(FenceState.FENCED, found.stream().allMatch(Reading::durable), level));
    } else {
      climb(rest);
    }
  }

  private void fence(Target target, Runnable then) {
    shop.queue()
        .enter(
            new TargetQueue.Key(plan, charge.site().name(), target.name()),
            Action.FENCE,
            turn ->
                shop.perform(
                    task(target, Action.FENCE),
                    change ->
                        shop.perform(
                            task(target, Action.CHECK),
                            read -> {
                              turn.leave();
                              Reading reading = requireNonNull(read.reading());
                              LOG.warn(
                                  "{}: self-fence of {}/{}: {}; reads {}",
                                  plan,
                                  charge.site().name(),
                                  target.name(),
                                  requireNonNull(change.outcome()).kind(),
                                  SiteEvidence.describe(reading));
                              readings.put(target, reading);
                              then.run();
                            })));
  }

  private Devices.Task task(Target target, Action action) {
    return Workshop.ownTask(
        plan, charge.site().name(), target, action, charge.generation(), target.timeout(), null);
  }
}
