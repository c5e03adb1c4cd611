package io.fenceline.engine.startgate;

import io.fenceline.core.startgate.GatedWorkload;
import io.fenceline.engine.device.DeviceCaller;
import io.fenceline.engine.mirror.PlanEntry;
import io.fenceline.engine.port.Transaction;
import io.fenceline.engine.store.RecordCodec;
import io.fenceline.model.plan.PlanName;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import java.util.concurrent.CompletableFuture;
import java.util.stream.Stream;

/**
 * Looks after the start gates of the workloads on this node's host, with a {@link StartGateRunner}
 * for each, and keeps the journal's list of them.
 */
public final class StartGateManager {
  /** Keeps a heartbeat small. */
  private static final int MAX_PROBLEMS_IN_HEARTBEAT = 100;

  private final DeviceCaller shop;

  /** By plan, and then by device. A runner stays until its gate has been removed. */
  private final Map<PlanName, Map<String, StartGateRunner>> runners = new TreeMap<>();

  private final Map<PlanName, CompletableFuture<Void>> journalled = new HashMap<>();

  public StartGateManager(DeviceCaller shop) {
    this.shop = shop;
  }

  /** Permits the standbys in the journal, which needs no store. */
  public void resumeFromJournal() {
    JournalledGates.in(shop.ports().journal().contents())
        .forEach((plan, gates) -> gates.workloads().forEach(workload -> track(plan, workload)));
    all().forEach(StartGateRunner::run);
  }

  public void sync(PlanEntry entry) {
    PlanName plan = entry.name();
    boolean changed = false;
    for (GatedWorkload workload :
        entry
            .state()
            .filter(StartGateRunner::needsGates)
            .map(state -> GatedWorkload.of(state.plan(), shop.self().name()))
            .orElse(List.of())) {
      changed |= track(plan, workload);
    }
    if (changed) {
      writeJournal(plan);
    }
    List.copyOf(runners.getOrDefault(plan, Map.of()).values()).forEach(StartGateRunner::run);
  }

  /** The view of the store has just been confirmed, which a permit may be waiting for. */
  public void heartbeatConfirmed() {
    all().forEach(StartGateRunner::run);
  }

  public Map<PlanName, String> problems() {
    Map<PlanName, String> problems = new TreeMap<>();
    runners.forEach(
        (plan, ofPlan) ->
            ofPlan.values().stream()
                .flatMap(runner -> runner.problem().stream())
                .findFirst()
                .filter(problem -> problems.size() < MAX_PROBLEMS_IN_HEARTBEAT)
                .ifPresent(problem -> problems.put(plan, problem)));
    return problems;
  }

  /** Completes once the journal lists a plan's gates. A failed write is made again. */
  CompletableFuture<Void> journalled(PlanName plan) {
    if (journalled.containsKey(plan) && journalled.get(plan).isCompletedExceptionally()) {
      writeJournal(plan);
    }
    return journalled.getOrDefault(plan, CompletableFuture.completedFuture(null));
  }

  /** Forgets a gate that has been removed. Another plan may have taken over its workload. */
  void removed(PlanName plan, String device) {
    runners.computeIfPresent(
        plan, (name, ofPlan) -> ofPlan.remove(device) != null && ofPlan.isEmpty() ? null : ofPlan);
    writeJournal(plan);
    runners.values().stream()
        .flatMap(ofPlan -> Stream.ofNullable(ofPlan.get(device)))
        .toList()
        .forEach(StartGateRunner::runAgain);
    // The plan may have come back while the gate was being removed.
    sync(shop.mirror().plan(plan));
  }

  /** Returns whether the workload is new, or has new settings. */
  private boolean track(PlanName plan, GatedWorkload workload) {
    Map<String, StartGateRunner> ofPlan = runners.computeIfAbsent(plan, name -> new TreeMap<>());
    StartGateRunner runner = ofPlan.get(workload.target().device());
    if (runner == null) {
      ofPlan.put(workload.target().device(), new StartGateRunner(shop, this, plan, workload));
      return true;
    }
    return runner.update(workload);
  }

  private void writeJournal(PlanName plan) {
    List<GatedWorkload> workloads =
        runners.getOrDefault(plan, Map.of()).values().stream()
            .map(StartGateRunner::workload)
            .toList();
    String record = workloads.isEmpty() ? null : RecordCodec.encode(new JournalledGates(workloads));
    journalled.put(
        plan,
        shop.ports()
            .journal()
            .write(List.of(new Transaction.Write(JournalledGates.key(plan), record))));
  }

  private List<StartGateRunner> all() {
    return runners.values().stream().flatMap(ofPlan -> ofPlan.values().stream()).toList();
  }
}
