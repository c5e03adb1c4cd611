package io.fenceline.engine.route;

import io.fenceline.core.route.RouteTargets;
import io.fenceline.driver.Ability;
import io.fenceline.driver.Outcome;
import io.fenceline.driver.RouteDestination;
import io.fenceline.driver.RouteReading;
import io.fenceline.engine.journal.JournalledRoute;
import io.fenceline.engine.mirror.PlanStateReader;
import io.fenceline.engine.port.Devices;
import io.fenceline.engine.support.Alarm;
import io.fenceline.model.call.CallResult;
import io.fenceline.model.plan.Fencing;
import io.fenceline.model.plan.Generation;
import io.fenceline.model.plan.PlanName;
import io.fenceline.model.plan.RouteInstance;
import io.fenceline.model.plan.SiteName;
import io.fenceline.model.state.Action;
import io.fenceline.model.state.PlanState;
import io.fenceline.model.state.RouteHold;
import io.fenceline.model.state.RouteReport;
import io.fenceline.model.state.Tick;
import java.time.Duration;
import java.util.Collections;
import java.util.List;
import java.util.Objects;
import java.util.Optional;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/**
 * Keeps one route in line with its plan's state. It works in rounds, one at a time. A round starts
 * when the state asks for something new, and otherwise at the route's interval.
 */
final class RouteRunner {
  /** What this node has to do with the route. */
  enum Duty {
    RUN,
    /** The leader runs it. This node only releases a hold that the leader has left behind. */
    STAND_BY,
    /** The journal has it, and the store has not been read yet. */
    UNKNOWN,
    /** It has left the plan or this node, which undoes what it has done and then forgets it. */
    UNDO
  }

  private static final Duration FAST_INTERVAL = Duration.ofSeconds(1);

  /** A pooler that restarts forgets its hold, and its clients come back within moments. */
  private static final Duration HELD_INTERVAL = Duration.ofMillis(250);

  /** After a hold's limit, the route's own node gets this long to release it. */
  private static final Duration STAND_BY_DELAY = Duration.ofSeconds(2);

  /** An older answer about the owner is not acted on: the node may have been paused meanwhile. */
  private static final Duration MAX_CONFIRMATION_AGE = Duration.ofSeconds(2);

  /**
   * How long a node that starts waits for the store before it releases an earlier process's hold.
   */
  private static final Duration RESUME_WAIT = Duration.ofSeconds(3);

  private static final int UNDO_ATTEMPTS = 60;

  /**
   * What a route was pointed at. A route that cannot be read is pointed again if any of it changes.
   */
  private record Pointed(Generation generation, String settings) {}

  private final RouteManager.Context context;
  private final PlanName plan;
  private final Alarm alarm;
  private final RouteReporter reporter;
  private final Consumer<RouteRunner> onEnded;

  private RouteInstance instance;
  private Duty duty = Duty.UNKNOWN;
  private RouteDestination destination;
  private Generation generation = Generation.NONE;
  private @Nullable JournalledRoute journalled;

  /** The latest hold that this node has acted on, and whether it may still be in place. */
  private @Nullable Tick hold;

  private boolean held;

  /** Whether that hold comes from the journal, and the store has not been read since. */
  private boolean resumed;

  /** When the hold must end. It is null once it has, so the same hold is never made again. */
  private @Nullable Duration holdDeadline;

  private @Nullable String holdProblem;
  private @Nullable Pointed pointed;
  private @Nullable SiteName pointsAt;
  private @Nullable String problem;

  /** The generation at which this site has fenced itself, which the store may not know yet. */
  private @Nullable Generation selfFencedAt;

  private List<Object> lastDemand = List.of();
  private boolean busy;
  private boolean again;
  private int undoAttempts;
  private @Nullable Runnable onShutDown;

  RouteRunner(
      RouteManager.Context context,
      PlanName plan,
      RouteInstance instance,
      RouteDestination destination,
      Consumer<RouteRunner> onEnded) {
    this.context = context;
    this.plan = plan;
    this.instance = instance;
    this.destination = destination;
    this.onEnded = onEnded;
    this.alarm = new Alarm(context.loop(), this::startRound);
    this.reporter = new RouteReporter(context, plan);
  }

  /**
   * The earlier process's clock is gone. Its hold ends unless the store soon says that it stands.
   */
  void resume(JournalledRoute entry) {
    journalled = entry;
    generation = entry.generation();
    hold = entry.hold();
    held = hold != null;
    resumed = held;
    holdDeadline = held ? context.loop().now().plus(RESUME_WAIT) : null;
    startRound();
  }

  /** Whether this is the runner of an instance. One with another device gets a new runner. */
  boolean runs(RouteInstance other) {
    return duty != Duty.UNDO
        && instance.id().equals(other.id())
        && instance.route().target().device().equals(other.route().target().device());
  }

  void update(RouteInstance latest, Duty newDuty) {
    instance = latest;
    duty = newDuty;
    if (duty != Duty.RUN) {
      reporter.stop();
    }
    reporter.writeIfChanged();
    state()
        .ifPresent(
            state -> {
              List<Object> demand =
                  List.of(
                      duty,
                      latest,
                      state.ownership(),
                      state.isEnforced(),
                      RouteTargets.destination(state, latest),
                      askedHold(state).map(asked -> List.of(asked.since(), asked.ended())));
              if (!demand.equals(lastDemand)) {
                lastDemand = demand;
                startRound();
              }
            });
  }

  void retire() {
    if (duty != Duty.UNDO) {
      duty = Duty.UNDO;
      reporter.stop();
      startRound();
    }
  }

  void siteIsBeingFenced(SiteName site, Generation at) {
    // If the state shows that the site has lost the plan, the route is being withdrawn already.
    if (site.equals(instance.site())
        && state().map(state -> !RouteTargets.mustWithdraw(state, instance)).orElse(true)) {
      selfFencedAt = Collections.max(List.of(at, generation));
      startRound();
    }
  }

  void shutDown(Runnable then) {
    onShutDown = then;
    startRound();
  }

  private void startRound() {
    if (busy) {
      again = true;
      return;
    }
    busy = true;
    again = false;
    problem = null;
    alarm.cancel();
    PlanState state = duty == Duty.UNDO || onShutDown != null ? null : state().orElse(null);
    if (state != null) {
      destination = RouteTargets.destination(state, instance);
      generation = state.generation();
    }
    RouteHold asked = state == null ? null : askedHold(state).orElse(null);
    Duration deadline = asked == null ? null : deadlineOf(asked);
    if (resumed && state != null) {
      resumed = false;
      holdDeadline = holdDeadline == null ? null : deadline;
    }
    if (asked != null
        && deadline != null
        && !asked.since().equals(hold)
        && (duty == Duty.RUN || hasPassed(deadline.plus(STAND_BY_DELAY)))) {
      // An earlier leader may have held it, so it is released even if this node never holds it.
      hold = asked.since();
      held = true;
      holdProblem = null;
      holdDeadline = deadline;
      if (duty == Duty.RUN && !asked.ended() && !hasPassed(deadline)) {
        journalThenHold(state);
        return;
      }
    }
    boolean keepsHolding =
        held
            && holdDeadline != null
            && !hasPassed(holdDeadline)
            && onShutDown == null
            && (state == null
                ? duty != Duty.UNDO
                : asked != null && (!asked.ended() || duty == Duty.STAND_BY));
    if (!keepsHolding) {
      holdDeadline = null;
      follow(state, () -> releaseIfHeld(() -> endRound(state)));
    } else if (duty == Duty.RUN) {
      call(
          Action.READ_ROUTE,
          result -> {
            RouteReading reading = result.routeReading();
            if (reading != null && Boolean.FALSE.equals(reading.held()) && !again) {
              hold(state);
            } else {
              endRound(state);
            }
          });
    } else {
      endRound(state);
    }
  }

  private void journalThenHold(@Nullable PlanState state) {
    journal();
    context
        .loop()
        .when(
            context.journal().sync(plan),
            synced -> hold(state),
            cause -> {
              holdProblem = "it was not held, because its node cannot write its journal: " + cause;
              endRound(state);
            });
  }

  private void hold(@Nullable PlanState state) {
    call(
        Action.HOLD_ROUTE,
        result -> {
          holdProblem = problem;
          endRound(state);
        });
  }

  private void releaseIfHeld(Runnable then) {
    if (!held) {
      then.run();
      return;
    }
    call(
        Action.RELEASE_ROUTE,
        result -> {
          held = !isDone(result);
          holdProblem = null;
          then.run();
        });
  }

  /** Points or withdraws the route, as far as the state says that it must be. */
  private void follow(@Nullable PlanState state, Runnable then) {
    boolean selfFenced =
        selfFencedAt != null
            && !selfFencedAt.isBelow(generation)
            && state().map(now -> !now.plan().observesOnly()).orElse(true);
    boolean removed =
        duty == Duty.UNDO
            && journalled != null
            && instance.route().runsAtEverySite()
            && state().filter(PlanState::isEnforced).isPresent();
    if (selfFenced || removed || (state != null && RouteTargets.mustWithdraw(state, instance))) {
      withdraw(then);
    } else if (state == null
        || duty != Duty.RUN
        || RouteTargets.wanted(state, instance).isEmpty()) {
      then.run();
    } else {
      Pointed wanted = new Pointed(generation, RouteTargets.settings(state, instance));
      boolean wasPointed =
          wanted.equals(pointed)
              || RouteTargets.currentReport(state, instance)
                  .filter(report -> report.pointsAt() != null && state.isOwner(report.pointsAt()))
                  .isPresent();
      if (wasPointed || !state.isEnforced()) {
        readThenCorrect(state, wanted, then);
      } else {
        confirmThenPoint(state, wanted, then);
      }
    }
  }

  private void readThenCorrect(PlanState state, Pointed wanted, Runnable then) {
    call(
        Action.READ_ROUTE,
        result -> {
          RouteReading reading = result.routeReading();
          if (reading == null) {
            then.run();
          } else if (reading.pointing() != RouteReading.Pointing.ELSEWHERE) {
            boolean known = state.isEnforced() || reading.pointing() == RouteReading.Pointing.THERE;
            pointed = known ? wanted : null;
            pointsAt = known ? state.upstream() : null;
            then.run();
          } else if (state.isEnforced()) {
            pointsAt = null;
            confirmThenPoint(state, wanted, then);
          } else {
            pointsAt = null;
            problem =
                "it does not point at %s, and the plan is only observed: %s"
                    .formatted(state.upstream(), reading.detail());
            then.run();
          }
        });
  }

  /** The mirror of a node that is cut off still shows the old owner. */
  private void confirmThenPoint(PlanState state, Pointed wanted, Runnable then) {
    if (!context.mirror().members().connectivity().isCurrent(context.loop().now())) {
      problem = "its node cannot confirm the owner, because it does not reach the store";
      then.run();
      return;
    }
    Duration expiry = context.loop().now().plus(MAX_CONFIRMATION_AGE);
    new PlanStateReader(
            context.store(),
            context.loop(),
            context.mirror(),
            plan,
            fresh -> {
              if (hasPassed(expiry)) {
                problem = "its node cannot confirm the owner, because the store answers too slowly";
                then.run();
              } else if (fresh != null
                  && fresh.ownership().equals(state.ownership())
                  && fresh.isEnforced()
                  && !again) {
                point(state, wanted, then);
              } else if (again) {
                // The next round acts on the newer state, and keeps clients waiting until it has.
                busy = false;
                startRound();
              } else {
                problem = "the owner changed while the route was being pointed";
                then.run();
              }
            },
            cause -> {
              problem = "its node cannot confirm the owner: " + cause;
              then.run();
            })
        .start();
  }

  private void point(PlanState state, Pointed wanted, Runnable then) {
    call(
        Action.POINT_ROUTE,
        result -> {
          pointed = isDone(result) ? wanted : null;
          pointsAt = isDone(result) ? state.upstream() : null;
          then.run();
        });
  }

  private void withdraw(Runnable then) {
    pointed = null;
    call(
        Action.WITHDRAW_ROUTE,
        result -> {
          pointsAt = isDone(result) ? null : pointsAt;
          then.run();
        });
  }

  private void endRound(@Nullable PlanState state) {
    busy = false;
    Runnable shutDown = onShutDown;
    if (shutDown != null && !again) {
      journal();
      shutDown.run();
      return;
    }
    if (duty == Duty.UNDO && !again && (problem == null || ++undoAttempts >= UNDO_ATTEMPTS)) {
      if (journalled != null) {
        context.journal().writeRoute(plan, journalId(), null);
      }
      onEnded.accept(this);
      return;
    }
    journal();
    if (state != null && duty == Duty.RUN) {
      reporter.report(
          instance,
          new RouteReport(
              state.generation(),
              RouteTargets.settings(state, instance),
              pointsAt,
              hold,
              held,
              holdProblem == null ? problem : holdProblem));
    }
    if (again) {
      startRound();
    } else {
      pause().ifPresent(alarm::set);
    }
  }

  /** The time until the next round. Empty if only a change of the state calls for one. */
  private Optional<Duration> pause() {
    Duration now = context.loop().now();
    Optional<PlanState> state = state();
    if (holdDeadline != null) {
      return Optional.of(Collections.min(List.of(HELD_INTERVAL, holdDeadline.minus(now))));
    } else if (held || (problem != null && duty != Duty.RUN)) {
      return Optional.of(FAST_INTERVAL);
    } else if (duty == Duty.STAND_BY) {
      return state
          .flatMap(this::askedHold)
          .filter(asked -> !asked.since().equals(hold))
          .map(asked -> deadlineOf(asked).plus(STAND_BY_DELAY).minus(now));
    } else if (duty != Duty.RUN) {
      return Optional.empty();
    }
    Fencing fencing = state.map(known -> known.plan().fencing()).orElse(null);
    Duration interval =
        fencing == null
            ? FAST_INTERVAL
            : problem == null
                ? fencing.recheck()
                : Collections.min(List.of(fencing.recheck(), fencing.retry()));
    return Optional.of(
        instance.route().target().can(Ability.CHEAP_READS)
            ? Collections.min(List.of(interval, FAST_INTERVAL))
            : interval);
  }

  /** The journal has a route while it may be held, and always if it lives on this host. */
  private void journal() {
    JournalledRoute wanted =
        held || instance.route().runsAtEverySite()
            ? new JournalledRoute(instance, generation, destination, held ? hold : null)
            : null;
    if (!Objects.equals(wanted, journalled)) {
      journalled = wanted;
      context.journal().writeRoute(plan, journalId(), wanted);
    }
  }

  private String journalId() {
    return instance.id() + "~" + Integer.toHexString(instance.route().target().device().hashCode());
  }

  /** Makes one driver call. If it fails, that is the round's problem. */
  private void call(Action action, Consumer<CallResult> then) {
    Devices.Task task =
        Devices.Task.of(plan, instance.site(), instance.route().target(), action, generation)
            .withDestination(destination)
            .withRoutine(action == Action.READ_ROUTE);
    context
        .devices()
        .perform(
            task,
            result -> {
              Outcome outcome = result.outcome();
              if (outcome != null && !isDone(result) && problem == null) {
                String verb =
                    switch (action) {
                      case HOLD_ROUTE -> "hold clients";
                      case RELEASE_ROUTE -> "release its clients";
                      case POINT_ROUTE -> "point at " + destination.site();
                      case WITHDRAW_ROUTE -> "leave " + destination.site();
                      default -> "be read";
                    };
                problem = "it could not " + verb + ": " + outcome.detail();
              }
              then.accept(result);
            });
  }

  private static boolean isDone(CallResult result) {
    Outcome outcome = result.outcome();
    return outcome != null && outcome.kind() == Outcome.Kind.DONE;
  }

  private Optional<RouteHold> askedHold(PlanState state) {
    return Optional.ofNullable(state.routing().hold())
        .filter(asked -> asked.routes().contains(instance.id()));
  }

  /** The limit runs from when this node first saw the hold. */
  private Duration deadlineOf(RouteHold asked) {
    return context
        .mirror()
        .plan(plan)
        .timers()
        .getOrDefault(asked.since(), context.loop().now())
        .plus(instance.route().holdLimit());
  }

  private boolean hasPassed(Duration moment) {
    return moment.compareTo(context.loop().now()) <= 0;
  }

  private Optional<PlanState> state() {
    return context.journal().trustedState(context.mirror().plan(plan));
  }
}
