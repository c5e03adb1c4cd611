package io.fenceline.sim.promises;

import io.fenceline.driver.Outcome;
import io.fenceline.engine.port.Devices;
import io.fenceline.engine.port.Store;
import io.fenceline.engine.store.RecordCodec;
import io.fenceline.engine.store.StoreKeys;
import io.fenceline.model.call.CallRecord;
import io.fenceline.model.call.DeviceCall;
import io.fenceline.model.command.DryRun;
import io.fenceline.model.command.Finding;
import io.fenceline.model.command.Reply;
import io.fenceline.model.plan.PlanName;
import io.fenceline.model.plan.Site;
import io.fenceline.model.plan.SiteName;
import io.fenceline.model.plan.Target;
import io.fenceline.model.plan.TargetName;
import io.fenceline.model.state.Action;
import io.fenceline.model.state.HistoryEntry;
import io.fenceline.model.state.HistoryEntry.Event;
import io.fenceline.model.state.Operation;
import io.fenceline.model.state.PlanState;
import io.fenceline.model.state.Tick;
import io.fenceline.sim.Simulation;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Objects;
import java.util.Optional;
import java.util.Set;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * Compares a real run with the dry run that came just before it. The real run must make every
 * change that was listed without a condition, and no change that was not listed. If it is refused
 * or held up, the dry run must have said so.
 *
 * <p>Transcripts and the campaign's {@code DryRunPhase} use it, and see to it that no fault begins
 * or ends in between.
 */
public final class DryRunPromise {
  private final Simulation sim;
  private final PlanName plan;
  private final DryRun dryRun;
  private final int callsBefore;
  private final int historyBefore;
  private final List<Finding> obstaclesBefore;

  /** The calls that the plan was already making or retrying. The command does not cause those. */
  private final Set<String> underWay = new HashSet<>();

  private final Set<String> sharedFencesUnderWay = new HashSet<>();

  /** Called just before the real command is submitted. */
  public DryRunPromise(Simulation sim, PlanName plan, DryRun dryRun) {
    this.sim = sim;
    this.plan = plan;
    this.dryRun = dryRun;
    this.callsBefore = sim.monitor().calls().size();
    this.historyBefore = sim.monitor().history(plan).size();
    this.obstaclesBefore = obstacles();
    findCallsUnderWay();
  }

  private void findCallsUnderWay() {
    PlanState state = sim.state(plan).orElseThrow();
    for (Site site : state.plan().sites().values()) {
      for (Target target : site.targets()) {
        state
            .site(site.name())
            .target(target.name())
            .attempts()
            .forEach(
                (action, attempt) -> {
                  if (!attempt.is(Outcome.Kind.DONE)) {
                    underWay.add(describe(action, site.name(), target.name()));
                  }
                });
      }
    }
    for (Store.Entry entry :
        sim.store().scan(StoreKeys.CALLS, null, Integer.MAX_VALUE, 0).join().entries()) {
      DeviceCall call = RecordCodec.decode(entry, CallRecord.class).value().call();
      String change = describe(call.action(), call.site(), call.target());
      if (entry.key().startsWith(StoreKeys.CALLS + plan + "/")) {
        underWay.add(change);
      } else if (call.action() == Action.FENCE && isShared(state, call)) {
        sharedFencesUnderWay.add(change);
      }
    }
  }

  /** The simulated plans on a shared host give its site and its BMC the same names. */
  private static boolean isShared(PlanState state, DeviceCall call) {
    return Stream.ofNullable(state.plan().sites().get(call.site()))
        .flatMap(site -> site.sharedFences().stream())
        .anyMatch(fence -> fence.name().equals(call.target()));
  }

  /** Whether the real run was refused, has ended, or is blocked. */
  public boolean hasStopped(Reply reply) {
    return reply.operation() == null || ending(reply).isPresent() || !obstacles().isEmpty();
  }

  /**
   * Whether the plan shows only obstacles from before the command, which the dry run expects it to
   * pass. A plan stays BLOCKED until its next fence is confirmed, so the run may not have stopped.
   */
  public boolean showsOnlyOldObstacles() {
    List<Finding> obstacles = obstacles();
    return !obstacles.isEmpty()
        && obstaclesBefore.containsAll(obstacles)
        && !foresawAnyOf(obstacles);
  }

  /** Called once the real run has stopped, and before the shields are due to come down. */
  public void checkNothingUnforeseen(Reply reply) {
    if (reply.operation() == null) {
      require(foresawAnyOf(reply.refusals()), "the real run is refused: " + reply.message());
      return;
    }
    require(dryRun.allowed(), "the real run is accepted");
    List<String> unlisted = new ArrayList<>(changesMade());
    unlisted.removeAll(underWay);
    unlisted.removeAll(changes(dryRun.steps()));
    require(unlisted.isEmpty(), "the real run makes changes that are not listed: " + unlisted);
    require(
        ending(reply).isPresent() || foresawAnyOf(obstacles()),
        "the real run is held up: " + obstacles());
  }

  /** Called once the calls that follow the real run have had time to be made. */
  public void checkNothingMissing(Reply reply) {
    List<String> missing = missingChanges(reply);
    require(missing.isEmpty(), "the real run does not make the listed changes " + missing);
  }

  /** Empty too if the real run has stopped short, and the dry run said that it might. */
  public List<String> missingChanges(Reply reply) {
    boolean completed = ending(reply).filter(entry -> entry.event() == Event.COMPLETED).isPresent();
    if (reply.operation() == null || !(completed || dryRun.blockers().isEmpty())) {
      return List.of();
    }
    List<String> missing =
        new ArrayList<>(
            changes(dryRun.steps().stream().filter(step -> step.onlyIf() == null).toList()));
    missing.removeAll(changesMade());
    missing.removeAll(sharedFencesByAnyPlan());
    missing.removeAll(underWay);
    return missing;
  }

  /** A reading and a failed call give different codes for one fault, so this compares sites. */
  private boolean foresawAnyOf(List<Finding> findings) {
    return Stream.concat(dryRun.refusals().stream(), dryRun.blockers().stream())
        .anyMatch(
            foreseen ->
                findings.stream().anyMatch(real -> Objects.equals(real.site(), foreseen.site())));
  }

  private Set<String> changesMade() {
    Set<String> made = new LinkedHashSet<>();
    Tick end = nextOperationBegan();
    List<Devices.Task> calls = sim.monitor().calls();
    for (Devices.Task task : calls.subList(callsBefore, calls.size())) {
      Action action = task.action();
      // A self-fence has no tick. The node makes it by itself, and not for this command.
      if (task.plan().equals(plan)
          && !task.began().equals(Tick.ZERO)
          && task.began().isBefore(end)
          // Upkeep goes on whether or not there is an operation.
          && action != Action.MAINTAIN_REPLICATION
          && (action.changes()
              || action == Action.CATCH_UP
              || action.effect() == Action.Effect.HARMLESS_CHANGE)) {
        made.add(describe(action, task.site(), task.target().name()));
      }
    }
    for (HistoryEntry entry : history()) {
      if (!entry.tick().isBefore(end)) {
        break;
      } else if (entry.event() == Event.REVOKED) {
        made.add("revoke");
      } else if (entry.event() == Event.GRANTED) {
        made.add("grant to " + entry.site());
      }
    }
    return made;
  }

  /**
   * A command can make an automatic failover possible, for example by starting a standby. Once the
   * command has ended, that failover's changes are its own.
   */
  private Tick nextOperationBegan() {
    return history().stream()
        .dropWhile(entry -> entry.event() != Event.COMPLETED && entry.event() != Event.FAILED)
        .filter(entry -> entry.event() == Event.STARTED)
        .map(HistoryEntry::tick)
        .findFirst()
        .orElse(new Tick(Long.MAX_VALUE));
  }

  /**
   * Only one plan at a time calls a shared power device, and its call serves them all. So a listed
   * power-off counts as made if another plan was making it at the start, or has made it since.
   */
  private Set<String> sharedFencesByAnyPlan() {
    Set<String> fired = new HashSet<>(sharedFencesUnderWay);
    List<Devices.Task> calls = sim.monitor().calls();
    calls.subList(callsBefore, calls.size()).stream()
        .filter(task -> task.action() == Action.FENCE && task.target().isShared())
        .forEach(task -> fired.add(describe(Action.FENCE, task.site(), task.target().name())));
    return fired;
  }

  private static List<String> changes(List<DryRun.Step> steps) {
    return steps.stream().flatMap(step -> Stream.ofNullable(change(step))).toList();
  }

  private static @Nullable String change(DryRun.Step step) {
    return switch (step.kind()) {
      case RAISE_SHIELD, FENCE -> describe(Action.FENCE, step.site(), step.target());
      case UNFENCE -> describe(Action.UNFENCE, step.site(), step.target());
      case FOLLOW, REJOIN, REWIND, REBUILD, BUILD ->
          describe(Action.STANDBY, step.site(), step.target());
      case START -> describe(Action.START_STANDBY, step.site(), step.target());
      case CATCH_UP -> describe(Action.CATCH_UP, step.site(), step.target());
      case RESTORE_POLICY -> describe(Action.RESTORE_POLICY, step.site(), step.target());
      case RESTART -> describe(Action.RESTART, step.site(), step.target());
      case PREPARE_SWITCHOVER -> describe(Action.PREPARE_SWITCHOVER, step.site(), step.target());
      case FINISH_ARCHIVING -> describe(Action.FINISH_ARCHIVING, step.site(), step.target());
      case REVOKE -> "revoke";
      case GRANT -> "grant to " + step.site();
      // Routes are not called by the leader, and RoutePromises checks them.
      case WAIT, CHECK, HOLD_ROUTE, POINT_ROUTE, RELEASE_ROUTE -> null;
    };
  }

  /** A dry run does not say which workload catches up, and lists a seal as a fence. */
  private static String describe(Action action, SiteName site, @Nullable TargetName target) {
    return (action == Action.SEAL_EMPTY ? Action.FENCE : action)
        + " "
        + site
        + (action == Action.CATCH_UP ? "" : "/" + target);
  }

  private Optional<HistoryEntry> ending(Reply reply) {
    return history().stream()
        .filter(entry -> Objects.equals(entry.operation(), reply.operation()))
        .filter(entry -> entry.event() == Event.COMPLETED || entry.event() == Event.FAILED)
        .findFirst();
  }

  private List<Finding> obstacles() {
    return sim.state(plan).map(PlanState::operation).map(Operation::obstacles).orElse(List.of());
  }

  private List<HistoryEntry> history() {
    List<HistoryEntry> all = sim.monitor().history(plan);
    return all.subList(historyBefore, all.size());
  }

  private void require(boolean holds, String otherwise) {
    Promise.THE_DRY_RUN_IS_TRUE.require(
        holds,
        () ->
            "%s. The dry run said that %s: %s"
                .formatted(
                    otherwise,
                    dryRun.summary(),
                    dryRun.steps().stream().map(DryRun.Step::text).toList()));
  }
}
