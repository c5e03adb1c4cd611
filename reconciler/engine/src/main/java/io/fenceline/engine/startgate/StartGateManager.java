package io.fenceline.engine.startgate;

import static java.util.Objects.requireNonNull;

import io.fenceline.core.startgate.GatedWorkload;
import io.fenceline.core.startgate.OwnerRestart;
import io.fenceline.driver.Outcome;
import io.fenceline.engine.device.DeviceCaller;
import io.fenceline.engine.journal.NodeJournal;
import io.fenceline.engine.mirror.Mirror;
import io.fenceline.engine.mirror.PlanEntry;
import io.fenceline.engine.port.Devices;
import io.fenceline.engine.support.Alarm;
import io.fenceline.engine.support.Loop;
import io.fenceline.engine.support.NodeIdentity;
import io.fenceline.kernel.PlanContext;
import io.fenceline.model.plan.Fencing;
import io.fenceline.model.plan.Generation;
import io.fenceline.model.plan.PlanName;
import io.fenceline.model.state.Action;
import io.fenceline.model.state.Phase;
import io.fenceline.model.state.PlanState;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.TreeMap;
import java.util.function.Consumer;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Manages the start gates of the workloads on this node's host, for {@code NodeAgent}. It has a
 * {@link StartGateRunner} for each, and keeps the journal's list of them.
 */
public final class StartGateManager {
  private static final Logger LOG = LoggerFactory.getLogger(StartGateManager.class);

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
      ofPlan.put(workload.target().device(), new StartGateRunner(plan, workload));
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

  /**
   * Installs and removes one workload's start gate, and writes its permit.
   *
   * <p>A standby is permitted at once, with or without the store. A stopped primary is permitted
   * only if this node's heartbeat has just come back, so that the mirror has every earlier write,
   * and {@link OwnerRestart} allows it on that view. {@link io.fenceline.core.startgate} explains
   * why a revoke that comes just afterwards is safe.
   */
  private final class StartGateRunner {

    /**
     * The driver must write a primary's permit this soon after the confirming heartbeat was sent.
     */
    private static final Duration MAX_VIEW_AGE_FOR_PRIMARY = Duration.ofSeconds(5);

    private enum Goal {
      /** The plan's state is unknown, or not enforced yet. Nothing is installed or removed. */
      PERMIT_STANDBY,
      /** The gate is installed, and the workload gets whichever permit it may have. */
      ENFORCE,
      /** The plan is observed or retired. */
      REMOVE,
      /**
       * The workload has left the plan. A stopped primary keeps its gate, as nothing fences it now.
       */
      REMOVE_IF_HARMLESS
    }

    private final PlanName plan;
    private final Alarm alarm;
    private GatedWorkload workload;
    private @Nullable Goal lastGoal;
    private Duration dueAt = Duration.ZERO;
    private boolean busy;

    /** Whether the workload is a stopped primary that waits for its permit. */
    private boolean awaitingPermit;

    private boolean primaryPermitTried;
    private @Nullable String problem;

    StartGateRunner(PlanName plan, GatedWorkload workload) {
      this.plan = plan;
      this.workload = workload;
      this.alarm = new Alarm(loop, this::run);
    }

    /** A plan that is not adopted yet has no owner, so a gate would keep its primary down. */
    static boolean needsGates(PlanState state) {
      return state.isEnforced() && state.phase() != Phase.PENDING;
    }

    GatedWorkload workload() {
      return workload;
    }

    Optional<String> problem() {
      return Optional.ofNullable(problem);
    }

    /** Takes the workload's present settings, and returns whether they have changed. */
    boolean update(GatedWorkload next) {
      if (next.equals(workload)) {
        return false;
      }
      workload = next;
      lastGoal = null;
      return true;
    }

    void runAgain() {
      lastGoal = null;
      run();
    }

    /** Does what is due. It is called on every change of the plan and every heartbeat. */
    void run() {
      if (busy) {
        return;
      }
      Goal goal = goal();
      // Losing the store is no reason to call the driver early.
      boolean changed = lastGoal == null || (goal != lastGoal && goal != Goal.PERMIT_STANDBY);
      if (changed || loop.now().compareTo(dueAt) >= 0) {
        busy = true;
        lastGoal = goal;
        primaryPermitTried = false;
        switch (goal) {
          case PERMIT_STANDBY -> permitStandby(() -> finish(null));
          case ENFORCE -> install();
          case REMOVE -> remove();
          case REMOVE_IF_HARMLESS ->
              permitStandby(
                  () -> {
                    if (awaitingPermit) {
                      finish(null);
                    } else {
                      remove();
                    }
                  });
        }
      } else if (goal == Goal.ENFORCE && awaitingPermit && !primaryPermitTried) {
        permitPrimary();
      }
    }

    private Goal goal() {
      PlanState state = journal.trustedState(mirror.plan(plan)).orElse(null);
      if (state == null || !mirror.members().connectivity().isCurrent(loop.now())) {
        return Goal.PERMIT_STANDBY;
      }
      if (state.plan().observesOnly() || state.phase() == Phase.RETIRED) {
        return Goal.REMOVE;
      }
      if (!needsGates(state)) {
        return Goal.PERMIT_STANDBY;
      }
      return GatedWorkload.of(state.plan(), self.name()).contains(workload)
          ? Goal.ENFORCE
          : Goal.REMOVE_IF_HARMLESS;
    }

    /**
     * The journal is synced first. A gate that it did not list would keep a standby down after a
     * reboot without the store.
     */
    private void install() {
      loop.when(
          journal.sync(plan),
          written ->
              call(
                  Action.INSTALL_GATE,
                  installed -> permitStandby(() -> finish(failure(installed)))),
          cause -> permitStandby(() -> finish("the node cannot write its journal: " + cause)));
    }

    private void permitStandby(Runnable then) {
      call(
          Action.PERMIT_STANDBY,
          outcome -> {
            if (!awaitingPermit && outcome.kind() != Outcome.Kind.DONE) {
              LOG.info(
                  "{}: {}/{} is not permitted to start yet: {}",
                  plan,
                  workload.site(),
                  workload.target().name(),
                  outcome.detail());
            }
            awaitingPermit = outcome.kind() != Outcome.Kind.DONE;
            then.run();
          });
    }

    private void permitPrimary() {
      PlanEntry entry = mirror.plan(plan);
      PlanState state = entry.state().orElseThrow();
      if (!state.isOwner(workload.site())
          || !OwnerRestart.isAllowed(
              new PlanContext(state, mirror.facts(entry, loop)), workload.site())) {
        return;
      }
      busy = true;
      primaryPermitTried = true;
      Duration left =
          MAX_VIEW_AGE_FOR_PRIMARY.minus(mirror.members().connectivity().viewAge(loop.now()));
      call(
          Action.PERMIT_PRIMARY,
          state.generation(),
          left,
          outcome -> {
            LOG.info(
                "{}: permitting {}/{} to start at generation {}: {} {}",
                plan,
                workload.site(),
                workload.target().name(),
                state.generation(),
                outcome.kind(),
                outcome.detail());
            awaitingPermit = outcome.kind() != Outcome.Kind.DONE;
            finish(awaitingPermit ? failure(outcome) : problem);
          });
    }

    private void remove() {
      call(
          Action.REMOVE_GATE,
          outcome -> {
            if (outcome.kind() == Outcome.Kind.DONE) {
              LOG.info(
                  "{}: the start gate of {}/{} is removed",
                  plan,
                  workload.site(),
                  workload.target().name());
              alarm.cancel();
              removed(plan, workload.target().device());
            } else {
              finish(failure(outcome));
            }
          });
    }

    private void finish(@Nullable String found) {
      if (found != null && !found.equals(problem)) {
        LOG.error("{}: the start gate cannot be managed: {}", plan, found);
      }
      problem = found;
      busy = false;
      // A success is repeated too, because a configuration tool may rewrite the file with the gate.
      Fencing rates =
          mirror.plan(plan).state().map(state -> state.plan().fencing()).orElse(Fencing.DEFAULT);
      Duration rest = awaitingPermit || found != null ? rates.retry() : rates.recheck();
      dueAt = loop.now().plus(rest);
      alarm.set(rest);
      run();
    }

    private @Nullable String failure(Outcome outcome) {
      return outcome.kind() == Outcome.Kind.DONE
          ? null
          : workload.site() + "/" + workload.target().name() + ": " + outcome.detail();
    }

    private void call(Action action, Consumer<Outcome> then) {
      call(action, journal.generation(plan), workload.target().timeout(), then);
    }

    private void call(
        Action action, Generation generation, Duration timeout, Consumer<Outcome> then) {
      devices.perform(
          Devices.Task.of(plan, workload.site(), workload.target(), action, generation)
              .withTimeout(timeout),
          result -> then.accept(requireNonNull(result.outcome())));
    }
  }
}
