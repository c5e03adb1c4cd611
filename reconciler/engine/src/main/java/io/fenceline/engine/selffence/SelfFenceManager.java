package io.fenceline.engine.selffence;

import io.fenceline.core.selffence.SelfFenceJournalEntry;
import io.fenceline.engine.device.DeviceCaller;
import io.fenceline.engine.mirror.PlanEntry;
import io.fenceline.model.plan.PlanName;
import io.fenceline.model.plan.SiteName;
import io.fenceline.model.plan.Target;
import io.fenceline.model.state.ArmingRecord;
import java.time.Duration;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.TreeMap;
import org.jspecify.annotations.Nullable;

/** A post for each site of this node that owns a plan, or did and may still have to be fenced. */
public final class SelfFenceManager {
  /**
   * How long a node that is shutting down waits for a disarm to be acknowledged, before it fences.
   */
  private static final Duration SHUTDOWN_DISARM_TIMEOUT = Duration.ofSeconds(5);

  private static final Duration SHUTDOWN_POLL_INTERVAL = Duration.ofMillis(50);

  private final DeviceCaller shop;
  private final Map<PlanName, Map<SiteName, SelfFenceRunner>> runners = new TreeMap<>();
  private final Map<String, DeadmanRunner> deadmanRunners = new HashMap<>();
  private final SharedPowerOff sharedPowerOff;
  private @Nullable Duration shutdownDeadline;

  public SelfFenceManager(DeviceCaller shop) {
    this.shop = shop;
    this.sharedPowerOff = new SharedPowerOff(shop, this::agreesToPowerOff);
  }

  /** Every post is there before one acts, since it may ask the others about a shared device. */
  public void resumeFromJournal() {
    shop.memory()
        .selfFenceEntriesAtStart()
        .forEach(
            (plan, entries) ->
                entries.forEach(entry -> ensureRunner(plan, entry.site().name(), entry)));
    all().forEach(SelfFenceRunner::run);
  }

  public void sync(PlanEntry entry) {
    entry
        .state()
        .ifPresent(
            state -> {
              SiteName owner = state.ownership().owner();
              ArmingRecord arming = entry.arming();
              boolean concerned =
                  state.plan().fencing().selfFence().enabled()
                      || (arming != null && arming.isFor(state));
              if (owner != null
                  && concerned
                  && state.plan().site(owner).node().equals(shop.self().name())) {
                ensureRunner(entry.name(), owner, null);
              }
            });
    run(entry.name());
  }

  /** A report has come back, which counts for every plan that is still owned. */
  public void heartbeatConfirmed() {
    List.copyOf(runners.keySet()).forEach(this::run);
  }

  public void storeReachedDuringUpgrade() {
    all().forEach(SelfFenceRunner::storeReachedDuringUpgrade);
  }

  /** Disarms everything, or fences what cannot be. */
  public void shutDown(Runnable then) {
    Duration until = shop.loop().now().plus(SHUTDOWN_DISARM_TIMEOUT);
    shutdownDeadline = until;
    all().forEach(runner -> runner.beginShutdown(until));
    awaitShutdown(then);
  }

  private void awaitShutdown(Runnable then) {
    if (all().stream().allMatch(SelfFenceRunner::isShutdownComplete)) {
      then.run();
    } else {
      shop.loop().after(SHUTDOWN_POLL_INTERVAL, () -> awaitShutdown(then));
    }
  }

  private void run(PlanName plan) {
    Map<SiteName, SelfFenceRunner> ofPlan = runners.get(plan);
    if (ofPlan != null) {
      ofPlan.values().forEach(SelfFenceRunner::run);
      ofPlan.values().removeIf(SelfFenceRunner::endIfIdle);
      if (ofPlan.isEmpty()) {
        runners.remove(plan);
      }
    }
  }

  private SelfFenceRunner ensureRunner(
      PlanName plan, SiteName site, @Nullable SelfFenceJournalEntry journalled) {
    return runners
        .computeIfAbsent(plan, name -> new TreeMap<>())
        .computeIfAbsent(
            site,
            name -> {
              SelfFenceRunner runner =
                  new SelfFenceRunner(
                      shop, plan, site, journalled, this::deadmanRunner, sharedPowerOff);
              Optional.ofNullable(shutdownDeadline).ifPresent(runner::beginShutdown);
              return runner;
            });
  }

  private DeadmanRunner deadmanRunner(String device) {
    return deadmanRunners.computeIfAbsent(
        device, id -> new DeadmanRunner(shop, () -> deadmanRunners.remove(id)));
  }

  private boolean agreesToPowerOff(PlanName plan, Target power) {
    return runners.getOrDefault(plan, Map.of()).values().stream()
        .anyMatch(runner -> runner.agreesToPowerOff(power));
  }

  private List<SelfFenceRunner> all() {
    return runners.values().stream().flatMap(plan -> plan.values().stream()).toList();
  }
}
