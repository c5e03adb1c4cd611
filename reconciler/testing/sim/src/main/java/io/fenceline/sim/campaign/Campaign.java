package io.fenceline.sim.campaign;

import io.fenceline.core.decider.Rules;
import io.fenceline.core.evacuation.Evacuation;
import io.fenceline.core.evacuation.PlanResult;
import io.fenceline.kernel.Rule;
import io.fenceline.model.state.Action;
import io.fenceline.model.state.ArmingRecord;
import io.fenceline.model.state.DrillReport;
import io.fenceline.model.state.HistoryEntry;
import io.fenceline.model.state.Operation;
import io.fenceline.model.state.Phase;
import io.fenceline.model.state.SiteTask;
import io.fenceline.sim.Coverage;
import io.fenceline.sim.SimMonitor;
import io.fenceline.sim.faults.Disturbance;
import io.fenceline.sim.promises.BrokenPromiseException;
import io.fenceline.sim.promises.DrillPromises;
import io.fenceline.sim.store.StoreFault;
import io.fenceline.sim.world.DeviceBehavior;
import io.fenceline.sim.world.Waiver;
import java.time.Duration;
import java.util.ArrayList;
import java.util.EnumSet;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.NavigableMap;
import java.util.concurrent.ConcurrentSkipListMap;
import java.util.concurrent.atomic.AtomicLong;
import java.util.function.Consumer;
import java.util.stream.LongStream;
import java.util.stream.Stream;

/**
 * The result of many seeds.
 *
 * @param failures what each failing seed broke
 */
public record Campaign(
    long seeds, Duration simulated, Coverage coverage, NavigableMap<Long, String> failures) {
  /** Runs them on every core. The result does not depend on how many there are. */
  public static Campaign run(long firstSeed, long count) {
    return run(firstSeed, count, line -> {});
  }

  /** Tells of each failure as it is found, and of every thousandth seed. */
  static Campaign run(long firstSeed, long count, Consumer<String> progress) {
    AtomicLong begun = new AtomicLong();
    Coverage coverage = new Coverage();
    NavigableMap<Long, String> failures = new ConcurrentSkipListMap<>();
    long millis =
        LongStream.range(0, count)
            .parallel()
            .map(
                ignored -> {
                  // Taken in order, so that a run that is cut short has covered a range.
                  long seed = firstSeed + begun.getAndIncrement();
                  if (seed % 1000 == 0) {
                    progress.accept("at seed " + seed);
                  }
                  SeedRun seedRun = new SeedRun(seed);
                  try {
                    Coverage reached = seedRun.run();
                    synchronized (coverage) {
                      coverage.add(reached);
                    }
                  } catch (RuntimeException e) {
                    failures.put(
                        seed,
                        e instanceof BrokenPromiseException
                            ? String.valueOf(e.getMessage())
                            : e.toString());
                    progress.accept(
                        "seed "
                            + seed
                            + ": "
                            + String.valueOf(failures.get(seed)).lines().findFirst().orElse(""));
                  }
                  return seedRun.elapsed().toMillis();
                })
            .sum();
    return new Campaign(count, Duration.ofMillis(millis), coverage, failures);
  }

  /** Everything that a campaign must reach, by kind, with how often it did. */
  public Map<String, Map<String, Long>> counts() {
    Map<String, List<?>> kinds = new LinkedHashMap<>();
    kinds.put("states", List.of(Phase.values()));
    kinds.put("operations", List.of(Operation.Kind.values()));
    kinds.put("stages", List.of(Operation.Stage.values()));
    kinds.put("steps of a return to standby", List.of(SiteTask.Step.values()));
    kinds.put("armed records", List.of(ArmingRecord.Stage.values()));
    kinds.put(
        "rules",
        Stream.concat(Rules.OBSERVING.stream(), Rules.ACTING.stream()).map(Rule::name).toList());
    kinds.put("history", List.of(HistoryEntry.Event.values()));
    kinds.put(
        "evacuations", List.copyOf(EnumSet.complementOf(EnumSet.of(Evacuation.State.EXPIRED))));
    kinds.put("evacuated plans", List.of(PlanResult.Status.values()));
    kinds.put("steps of a drill", List.of(DrillReport.Step.values()));
    kinds.put("drills", List.of(DrillPromises.Ending.values()));
    // These never reach a device.
    kinds.put(
        "calls",
        List.copyOf(
            EnumSet.complementOf(
                EnumSet.of(
                    Action.LAST_IN_STEP,
                    Action.WATCH_COMMITS,
                    Action.WATCH_ROUTE,
                    Action.WATCH_DRILL))));
    kinds.put(
        "shared BMCs",
        List.of(
            SimMonitor.SHARED_BMC_PREFIX + Action.FENCE,
            SimMonitor.SHARED_BMC_PREFIX + Action.UNFENCE));
    kinds.put("real runs compared with a dry run", List.of(DryRunPhase.Compared.values()));
    kinds.put("store faults", List.of(StoreFault.values()));
    // Only transcripts have the other two.
    kinds.put(
        "devices called",
        List.copyOf(
            EnumSet.complementOf(EnumSet.of(DeviceBehavior.HUNG, DeviceBehavior.UNSTOPPABLE))));
    kinds.put(
        "disturbances",
        Stream.of(
                Disturbance.WITHIN_ASSUMPTIONS,
                Disturbance.OF_SYNCHRONOUS_COMMITS,
                Disturbance.OF_ROUTES,
                Disturbance.OF_DRILLS)
            .flatMap(List::stream)
            .map(Disturbance::name)
            .toList());
    kinds.put(
        "broken assumptions",
        Stream.concat(
                Disturbance.BREAKING_ASSUMPTIONS.stream().map(Disturbance::name),
                Stream.of(RecoveryPhase.SECOND_WRITER_NOTICED))
            .toList());
    Map<String, Map<String, Long>> counts = new LinkedHashMap<>();
    kinds.forEach(
        (kind, things) ->
            things.forEach(
                thing ->
                    counts
                        .computeIfAbsent(kind, key -> new LinkedHashMap<>())
                        .put(thing.toString(), coverage.count(thing))));
    return counts;
  }

  public List<String> neverReached() {
    List<String> missed = new ArrayList<>();
    counts()
        .forEach(
            (kind, things) ->
                things.forEach(
                    (thing, count) -> {
                      if (count == 0) {
                        missed.add(kind + ": " + thing);
                      }
                    }));
    return missed;
  }

  public String report() {
    StringBuilder text = new StringBuilder();
    counts().forEach((kind, things) -> text.append(kind).append(": ").append(things).append('\n'));

    text.append("checks that a waiver skipped: ")
        .append(
            Stream.of(Waiver.values())
                .map(waiver -> waiver + "=" + coverage.count(waiver))
                .toList())
        .append('\n');
    return text.append(
            "%d seeds, %d simulated hours, %d failed"
                .formatted(seeds, simulated.toHours(), failures.size()))
        .toString();
  }
}
