package io.fenceline.lab.faults;

import io.fenceline.core.status.PlanStatus;
import io.fenceline.lab.faults.Event.Fault;
import io.fenceline.lab.faults.FaultKind.Part;
import io.fenceline.lab.support.Workspace;
import java.util.Locale;
import java.util.Optional;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.atomic.AtomicInteger;

/** Strikes and heals, and records each fault that took effect. */
final class FaultInjector {
  private record Victim(String machine, Part part) {}

  private final Recorder recorder;
  private final FaultActions actions;
  private final StatusPollers pollers;
  private final Set<Victim> hurt = ConcurrentHashMap.newKeySet();
  private final AtomicInteger count = new AtomicInteger();

  FaultInjector(Recorder recorder, FaultActions actions, StatusPollers pollers) {
    this.recorder = recorder;
    this.actions = actions;
    this.pollers = pollers;
  }

  int faults() {
    return count.get();
  }

  /** Returns the cure; or nothing, if that part is broken already or is not running. */
  Optional<Runnable> inject(FaultKind kind, LabMachine machine) {
    Victim victim = new Victim(machine.name(), kind.part);
    if (!hurt.add(victim)) {
      return Optional.empty();
    }
    String during = pollers.status().map(FaultInjector::underWay).orElse("");
    long began = recorder.now();
    Optional<Runnable> cure = actions.inject(kind, machine);
    if (cure.isEmpty()) {
      hurt.remove(victim);
      return cure;
    }
    count.incrementAndGet();
    // This one is in force while the lab waits to see its effect.
    long start = kind == FaultKind.EXHAUSTED_DESCRIPTORS ? began : recorder.now();
    return Optional.of(
        () -> {
          recorder.add(new Fault(kind, machine.name(), during, recorder.since(start)));
          cure.get().run();
          hurt.remove(victim);
        });
  }

  static boolean isReturningToStandby(PlanStatus status) {
    return status.sites().values().stream().anyMatch(site -> site.standbyStep() != null);
  }

  private static String underWay(PlanStatus status) {
    PlanStatus.OperationStatus operation = status.operation();
    if (operation == null) {
      return isReturningToStandby(status) ? "return to standby" : "";
    }
    return switch (operation.kind()) {
      case PLANNED -> "planned failover";
      case RETURN -> "promotion of the last owner";
      case FAILOVER -> unplanned(status, operation) + " failover";
      default -> operation.kind().name().toLowerCase(Locale.ROOT);
    };
  }

  private static String unplanned(PlanStatus status, PlanStatus.OperationStatus operation) {
    if (!operation.attested().isEmpty()) {
      return "attested";
    }
    if (status.selfFence() != null && status.selfFence().remainingSeconds() != null) {
      return "backed";
    }
    return operation.who().equals(Workspace.OPERATOR) ? "manual" : "automatic";
  }
}
