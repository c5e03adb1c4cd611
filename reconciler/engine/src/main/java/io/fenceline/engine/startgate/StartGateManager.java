package io.fenceline.engine.startgate;

import io.fenceline.core.startgate.GatedWorkload;
import io.fenceline.engine.device.DeviceCaller;
import io.fenceline.engine.journal.NodeJournal;
import io.fenceline.engine.mirror.Mirror;
import io.fenceline.engine.mirror.PlanEntry;
import io.fenceline.engine.support.Loop;
import io.fenceline.engine.support.NodeIdentity;
import io.fenceline.model.plan.PlanName;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import java.util.stream.Stream;

/**
 * Manages the start gates of the workloads on this node's host, for {@code NodeAgent}. It has a
 * {@link StartGateRunner} for each, and keeps the journal's list of them.
 */
public final class StartGateManager {
  /** A heartbeat is written twice a second, so it must stay small. */
  private static final int MAX_PROBLEMS_IN_HEARTBEAT = 100;

  private final NodeIdentity self;
  private final Loop loop;
  private final Mirror mirror;
  private final NodeJournal journal;
  private final DeviceCaller devices;

  /** By plan, and then by device. A runner stays until its gate has been removed. */
  private final Map<PlanName, Map<String, StartGateRunner>> runners = new TreeMap<>();

  public StartGateManager(
      NodeIdentity self, Loop loop, Mirror mirror, NodeJournal journal, DeviceCaller devices) {
    this.self = self;
    this.loop = loop;
    this.mirror = mirror;
    this.journal = journal;
    this.devices = devices;
  }

  /** Permits the standbys in the journal, which needs no store. */
  public void resumeFromJournal() {
    journal
        .gatesAtStart()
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
            .map(state -> GatedWorkload.of(state.plan(), self.name()))
            .orElse(List.of())) {
      changed |= track(plan, workload);
    }
    if (changed) {
      writeJournal(plan);
    }
    List.copyOf(runners.getOrDefault(plan, Map.of()).values()).forEach(StartGateRunner::run);
  }

  /** A heartbeat has come back, so the mirror is current. A primary's permit may wait for that. */
  public void heartbeatConfirmed() {
    all().forEach(StartGateRunner::run);
  }

  /** Why gates cannot be managed, for the heartbeat. */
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
    sync(mirror.plan(plan));
  }

  /** Returns whether the workload is new, or has new settings. */
  private boolean track(PlanName plan, GatedWorkload workload) {
    Map<String, StartGateRunner> ofPlan = runners.computeIfAbsent(plan, name -> new TreeMap<>());
    StartGateRunner runner = ofPlan.get(workload.target().device());
    if (runner == null) {
      ofPlan.put(
          workload.target().device(),
          new StartGateRunner(self, loop, mirror, journal, devices, this, plan, workload));
      return true;
    }
    return runner.update(workload);
  }

  private void writeJournal(PlanName plan) {
    List<GatedWorkload> workloads =
        runners.getOrDefault(plan, Map.of()).values().stream()
            .map(StartGateRunner::workload)
            .toList();
    journal.writeGates(plan, workloads);
  }

  private List<StartGateRunner> all() {
    return runners.values().stream().flatMap(ofPlan -> ofPlan.values().stream()).toList();
  }
}
