package io.fenceline.engine.drill;

import io.fenceline.core.drill.DrillCommands;
import io.fenceline.engine.device.DeviceCaller;
import io.fenceline.engine.journal.JournalledDrill;
import io.fenceline.engine.journal.NodeJournal;
import io.fenceline.engine.mirror.Mirror;
import io.fenceline.engine.mirror.PlanEntry;
import io.fenceline.engine.port.Store;
import io.fenceline.engine.support.Loop;
import io.fenceline.model.command.OperationId;
import io.fenceline.model.plan.NodeName;
import io.fenceline.model.plan.PlanName;
import io.fenceline.model.plan.Site;
import io.fenceline.model.plan.Target;
import io.fenceline.model.state.DrillReport;
import io.fenceline.model.state.DrillState;
import io.fenceline.model.state.PlanState;
import java.util.HashSet;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/**
 * Keeps a {@link DrillRunner} for each plan that has a drill or a copy on this node. Only one of
 * them works at a time, so that the drills of many plans do not add up on one host's disks.
 */
public final class DrillManager {
  /** What every runner of a node uses. */
  record Context(
      NodeName node,
      Store store,
      Loop loop,
      Mirror mirror,
      NodeJournal journal,
      DeviceCaller devices) {}

  /** Stands for the drill of a copy that the journal does not know. */
  private static final OperationId UNKNOWN_DRILL = new OperationId("unknown");

  private final Context context;

  /** The plans of which the journal would know any copy on this host. */
  private final Set<PlanName> accountedFor;

  /** The plans whose reported leftover this process has looked for. */
  private final Set<PlanName> leftoversSought = new HashSet<>();

  /** In the order in which they get their turn. */
  private final Map<PlanName, DrillRunner> runners = new LinkedHashMap<>();

  private boolean stopping;
  private @Nullable Runnable onStopped;

  public DrillManager(
      NodeName node,
      Store store,
      Loop loop,
      Mirror mirror,
      NodeJournal journal,
      DeviceCaller devices) {
    context = new Context(node, store, loop, mirror, journal, devices);
    accountedFor = new HashSet<>(journal.planRecords().keySet());
    // A self-fence happens without the store, so no change of state would end the drill.
    devices.beforeEachFence(
        fence ->
            Optional.ofNullable(runners.get(fence.plan()))
                .ifPresent(runner -> runner.siteIsBeingFenced(fence.site())));
  }

  /** Removes the copies that an earlier process has left, which needs no store. */
  public void resumeFromJournal() {
    context
        .journal()
        .drillsAtStart()
        .forEach((plan, entry) -> add(plan, entry).removeAfterRestart());
  }

  public void sync(PlanEntry entry) {
    PlanName plan = entry.name();
    PlanState state = context.journal().trustedState(entry).orElse(null);
    DrillRunner runner = runners.get(plan);
    DrillState.Run wanted = state == null ? null : runOnThisNode(state);
    if (runner != null) {
      runner.update(state, wanted);
      if (!runner.isFinished(state)) {
        return;
      }
      runners.remove(plan);
    }
    if (state == null || stopping) {
      return;
    }
    Optional<JournalledDrill> unrecorded = unrecordedCopy(plan, state);
    if (unrecorded.isPresent()) {
      add(plan, unrecorded.get()).removeUnrecorded();
    } else if (wanted != null && wanted.report().step() != DrillReport.Step.REMOVED) {
      Target target = state.plan().site(wanted.site()).target(wanted.target()).orElseThrow();
      add(
              plan,
              new JournalledDrill(wanted.origin().id(), wanted.site(), target, state.generation()))
          .enqueue(state, wanted);
      grantTurn();
    }
  }

  /** Ends every drill, and calls back once their copies are removed, or that has failed. */
  public void shutDown(Runnable then) {
    stopping = true;
    onStopped = then;
    List.copyOf(runners.values())
        .forEach(runner -> runner.stop("node " + context.node() + " was stopped"));
    notifyIfStopped();
  }

  /**
   * A copy that may be on this host without an entry in the journal. Either the journal was lost,
   * or the state tells of a leftover, which an earlier process may have removed without saying so.
   * Each is answered once in a process.
   */
  private Optional<JournalledDrill> unrecordedCopy(PlanName plan, PlanState state) {
    DrillState drills = state.drills();
    DrillState.Leftover leftover = drills.leftover();
    boolean forgotten =
        accountedFor.add(plan)
            && (drills.running() != null
                || drills.last() != null
                || drills.lastCancelled() != null);
    if (!forgotten && leftover == null) {
      return Optional.empty();
    }
    for (Site site : state.plan().sites().values()) {
      if (site.node().equals(context.node())
          && (forgotten
              || (leftover != null
                  && leftover.site().equals(site.name())
                  && leftoversSought.add(plan)))) {
        return DrillCommands.workload(site)
            .map(
                target ->
                    new JournalledDrill(UNKNOWN_DRILL, site.name(), target, state.generation()));
      }
    }
    return Optional.empty();
  }

  private DrillState.@Nullable Run runOnThisNode(PlanState state) {
    DrillState.Run run = state.drills().running();
    Site site = run == null ? null : state.plan().sites().get(run.site());
    return run != null
            && site != null
            && site.node().equals(context.node())
            && site.target(run.target()).isPresent()
        ? run
        : null;
  }

  private DrillRunner add(PlanName plan, JournalledDrill copy) {
    DrillRunner runner =
        new DrillRunner(context, plan, copy, () -> context.loop().run(() -> stepChanged(plan)));
    runners.put(plan, runner);
    return runner;
  }

  private void stepChanged(PlanName plan) {
    sync(context.mirror().plan(plan));
    grantTurn();
    notifyIfStopped();
  }

  private void grantTurn() {
    if (runners.values().stream().noneMatch(DrillRunner::isWorking)) {
      runners.values().stream()
          .filter(DrillRunner::isWaiting)
          .findFirst()
          .ifPresent(DrillRunner::begin);
    }
    runners.values().stream().filter(DrillRunner::isWaiting).forEach(DrillRunner::reportWaiting);
  }

  private void notifyIfStopped() {
    Runnable then = onStopped;
    if (then != null && runners.values().stream().noneMatch(DrillRunner::isWorking)) {
      onStopped = null;
      then.run();
    }
  }
}
