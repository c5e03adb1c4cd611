package io.fenceline.engine.site;

import static java.util.Objects.requireNonNull;

import io.fenceline.core.evidence.SiteEvidence;
import io.fenceline.core.plan.Level;
import io.fenceline.core.plan.PlanName;
import io.fenceline.core.plan.Target;
import io.fenceline.core.site.Charge;
import io.fenceline.core.site.Sentry;
import io.fenceline.core.state.Action;
import io.fenceline.driver.FenceState;
import io.fenceline.driver.Layer;
import io.fenceline.driver.Reading;
import io.fenceline.engine.port.Devices;
import io.fenceline.engine.support.Alarm;
import java.time.Duration;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.function.Consumer;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** One climb of a node's own site, with no store: level by level, until one is proof. */
final class SelfFenceRun {
  private static final Logger LOG = LoggerFactory.getLogger(SelfFenceRun.class);
  private static final Duration MARGIN = Duration.ofSeconds(1);

  private final Workshop shop;
  private final PlanName plan;
  private final Charge charge;
  private final Sentry sentry;
  private final SharedCuts cuts;
  private final Consumer<Sentry.Climbed> onEnd;
  private final Map<Target, Reading> readings = new HashMap<>();

  SelfFenceRun(
      Workshop shop,
      PlanName plan,
      Charge charge,
      Sentry sentry,
      SharedCuts cuts,
      Consumer<Sentry.Climbed> onEnd) {
    this.shop = shop;
    this.plan = plan;
    this.charge = charge;
    this.sentry = sentry;
    this.cuts = cuts;
    this.onEnd = onEnd;
  }

  void start() {
    climb(charge.site().levels());
  }

  private void climb(List<Level> levels) {
    Duration now = shop.loop().now();
    if (!sentry.mustFence(now)) {
      // The store is back. What has been shut stays shut, so the leader must hear of it.
      onEnd.accept(
          readings.values().stream().anyMatch(reading -> reading.state() == FenceState.FENCED)
              ? Sentry.Climbed.FENCED
              : Sentry.Climbed.FELL_SHORT);
    } else if (levels.isEmpty() || (levels.get(0).has(Layer.POWER) && !sentry.mayCutPower(now))) {
      onEnd.accept(Sentry.Climbed.FELL_SHORT);
    } else if (levels.get(0).targets().stream().anyMatch(this::isInUse)) {
      climb(levels.subList(1, levels.size()));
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
                          conclude(level, levels.subList(1, levels.size()));
                        }
                      }));
    }
  }

  /** Whether firing it would stop a plan that is not due to fence itself; the log then says so. */
  private boolean isInUse(Target target) {
    List<PlanName> others =
        target.layer() == Layer.POWER ? cuts.bystanders(plan, target) : List.of();
    if (!others.isEmpty()) {
      LOG.error(
          "{}: its self-fence skips {}/{}, which would also stop plans that are not due to fence themselves: {}",
          plan,
          charge.site().name(),
          target.name(),
          others);
    }
    return !others.isEmpty();
  }

  private void conclude(Level level, List<Level> rest) {
    List<Reading> found = level.targets().stream().map(readings::get).toList();
    boolean running =
        charge.site().workloads().stream()
            .map(readings::get)
            .anyMatch(reading -> reading != null && reading.state() == FenceState.NOT_FENCED);
    if ((level.has(Layer.POWER) && running)
        || found.stream().anyMatch(reading -> reading.state() != FenceState.FENCED)) {
      climb(rest);
      return;
    }
    charge.site().optionalFences(false).forEach(target -> fence(target, () -> {}));
    // A node that outlives its own power-off may have hit some other host, so that never stops the
    // switch.
    onEnd.accept(
        !level.has(Layer.POWER) && found.stream().allMatch(Reading::durable)
            ? Sentry.Climbed.DURABLE
            : Sentry.Climbed.FENCED);
  }

  private void fence(Target target, Runnable then) {
    Consumer<Reading> found =
        reading -> {
          if (readings.putIfAbsent(target, reading) == null) {
            LOG.warn(
                "{}: after its self-fence, {}/{} reads {}",
                plan,
                charge.site().name(),
                target.name(),
                SiteEvidence.describe(reading));
            then.run();
          }
        };
    if (target.isShared()) {
      cuts.cut(
          target, charge.rates().retry(), (action, read) -> attempt(target, action, read), found);
    } else {
      attempt(target, Action.FENCE, found);
    }
  }

  /** Reads a target, after fencing it if that is the action. */
  private void attempt(Target target, Action action, Consumer<Reading> then) {
    if (action == Action.CHECK) {
      shop.perform(task(target, action), read -> then.accept(requireNonNull(read.reading())));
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
    Alarm patience =
        new Alarm(shop.loop(), () -> found.accept(Reading.noAnswer("the call has not returned")));
    patience.set(target.timeout().plus(MARGIN));
    shop.queue()
        .enter(
            new TargetQueue.Key(plan, charge.site().name(), target.name()),
            Action.FENCE,
            turn -> {
              // Time has passed, in which the store may have come back for some of the plans.
              if (first.isDone() || isInUse(target)) {
                turn.leave();
                found.accept(Reading.unknown("other plans need it"));
                return;
              }
              shop.perform(
                  task(target, Action.FENCE),
                  change -> {
                    patience.cancel();
                    attempt(
                        target,
                        Action.CHECK,
                        reading -> {
                          turn.leave();
                          found.accept(reading);
                        });
                  });
            });
  }

  private Devices.Task task(Target target, Action action) {
    return Workshop.ownTask(
        plan, charge.site().name(), target, action, charge.generation(), target.timeout(), null);
  }
}
