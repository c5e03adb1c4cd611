package io.fenceline.sim.world;

import io.fenceline.driver.Layer;
import io.fenceline.driver.Machine;
import io.fenceline.driver.Outcome;
import io.fenceline.driver.Place;
import io.fenceline.driver.Reading;
import io.fenceline.engine.port.Devices;
import io.fenceline.model.call.CallResult;
import io.fenceline.model.plan.PlanName;
import io.fenceline.model.plan.Target;
import io.fenceline.model.state.Action;
import io.fenceline.sim.time.CrashInjector;
import io.fenceline.sim.time.SimProcess;
import io.fenceline.sim.time.Timeline;
import java.time.Duration;
import java.util.Collections;
import java.util.HashSet;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.function.Supplier;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * One process's way to the devices: calls take time, and devices can be out of reach or misbehave.
 */
public final class SimDevices implements Devices {
  private static final Duration CONNECT_TIMEOUT = Duration.ofSeconds(2);
  private static final Duration MIN_CALL_TIME = Duration.ofMillis(5);
  private static final Duration RESTART_TIME = Duration.ofMillis(500);
  private static final Duration SLOW_RESTART_TIME = Duration.ofSeconds(40);

  /** Hears of calls as the devices do. */
  public interface Listener {
    /** A call is made, whether or not it will arrive. */
    void made(Task task, DeviceBehavior behavior);

    /** A change is about to take effect; {@code late} if that is after its deadline. */
    void changing(Task task, boolean late);

    /** A device has really answered a check. */
    void read(Task task, Reading reading);

    /** A call of a drill is about to start. */
    void drillCallBegins(SimInstance instance, Action call);

    /** A call of a drill has run to its end. */
    void drillCallEnded(SimInstance instance, Action call, CallResult result);
  }

  /**
   * How long devices take.
   *
   * @param max for a call of one that works
   * @param lateBy past its deadline, for the change of one that is {@link DeviceBehavior#LATE}
   */
  public record Latency(Duration max, Duration lateBy) {
    public static final Latency FAST = new Latency(MIN_CALL_TIME, Duration.ofSeconds(40));
  }

  private final SimWorld world;
  private final SimDrivers drivers;
  private final Timeline timeline;
  private final SimProcess process;
  private final @Nullable SimHost home;
  private final Supplier<Latency> pace;
  private final CrashInjector crashInjector;
  private final Listener listener;
  private final Set<String> answeredLast = new HashSet<>();

  /** A process with no home runs beside the witness. */
  public SimDevices(
      SimWorld world,
      Timeline timeline,
      SimProcess process,
      @Nullable SimHost home,
      Supplier<Latency> pace,
      CrashInjector crashInjector,
      Listener listener) {
    this.world = world;
    this.drivers = new SimDrivers(world);
    this.timeline = timeline;
    this.process = process;
    this.home = home;
    this.pace = pace;
    this.crashInjector = crashInjector;
    this.listener = listener;
  }

  @Override
  public CompletableFuture<CallResult> perform(Task task) {
    CompletableFuture<CallResult> result = new CompletableFuture<>();
    crashInjector
        .beforeWriteOrCall(process)
        .ifPresent(
            landed -> {
              if (task.target().role() == Target.Role.ROUTE) {
                callRoute(task, landed, result);
                return;
              }
              listener.made(
                  task, world.at(task.plan(), task.site()).behavior(task.target().name()));
              if (SimCopy.CALLS.contains(task.action())) {
                new DrillWork(task, landed, result).begin();
              } else {
                new Call(task, landed, result).send();
              }
            });
    return result;
  }

  /** The pooler is within every node's reach. A call to it can land just after its sender dies. */
  private void callRoute(Task task, Runnable landed, CompletableFuture<CallResult> result) {
    SimRoutes routes = world.routes(task.plan());
    listener.made(task, DeviceBehavior.WORKING);
    Duration takes = timeline.between(MIN_CALL_TIME, pace.get().max());
    timeline.after(
        takes,
        () -> {
          if (task.target().runOn() == Place.SITE && !process.isAlive()) {
            return;
          }
          if (task.action() != Action.READ_ROUTE) {
            listener.changing(task, false);
          }
          CallResult found = routes.call(task);
          landed.run();
          timeline.after(
              routes.waitsUntilDeadline(task) ? task.timeout().minus(takes) : Duration.ZERO,
              () -> process.execute(() -> result.complete(found)));
        });
  }

  @Override
  public Optional<Machine> machine() {
    return Optional.ofNullable(home).map(host -> host.machine(false));
  }

  @Override
  public Set<PlanName> relaxedLocally() {
    return Stream.ofNullable(home)
        .flatMap(host -> host.instances().stream())
        .filter(instance -> instance.database().commits().isRelaxedLocally())
        .map(SimInstance::plan)
        .collect(Collectors.toSet());
  }

  /** A call of a drill. It works in steps, and ends with its process or when it is interrupted. */
  private final class DrillWork {
    private static final Duration STEP = Duration.ofMillis(250);

    private final Task task;
    private final SimInstance instance;
    private final Runnable landed;
    private final CompletableFuture<CallResult> result;
    private Duration takes = Duration.ZERO;
    private Duration worked = Duration.ZERO;

    DrillWork(Task task, Runnable landed, CompletableFuture<CallResult> result) {
      this.task = task;
      this.instance = world.at(task.plan(), task.site());
      this.landed = landed;
      this.result = result;
    }

    void begin() {
      listener.drillCallBegins(instance, task.action());
      takes = instance.copy().begin(task.action());
      timeline.after(STEP, this::work);
    }

    private void work() {
      if (!process.isAlive()) {
        return;
      }
      worked = worked.plus(STEP);
      DrillCall drill = task.drill();
      DeviceBehavior behavior = instance.behavior(task.target().name());
      if ((drill != null && drill.cancelled().isDone()) || worked.compareTo(task.timeout()) > 0) {
        end(CallResult.noAnswer(task.action(), task.began(), "it was interrupted"));
      } else if (behavior == DeviceBehavior.DARK || behavior == DeviceBehavior.REFUSING) {
        end(CallResult.error(task.action(), task.began(), "refused"));
      } else if (worked.compareTo(takes) < 0) {
        if (drill != null && task.action() == Action.MAKE_COPY) {
          drill
              .progress()
              .copied(SimCopy.BYTES * worked.toMillis() / takes.toMillis(), SimCopy.BYTES);
        }
        timeline.after(STEP, this::work);
      } else {
        SimInstance owner = world.at(task.plan(), instance.database().upstream());
        CallResult found = instance.copy().finish(task, owner.database());
        listener.drillCallEnded(instance, task.action(), found);
        end(found);
      }
    }

    private void end(CallResult found) {
      landed.run();
      process.execute(() -> result.complete(found));
    }
  }

  private final class Call {
    private final Task task;
    private final Target target;
    private final SimInstance instance;
    private final Runnable landed;
    private final CompletableFuture<CallResult> result;
    private final Duration deadline;

    Call(Task task, Runnable landed, CompletableFuture<CallResult> result) {
      this.task = task;
      this.target = task.target();
      this.instance = world.at(task.plan(), task.site());
      this.landed = landed;
      this.result = result;
      this.deadline = timeline.now().plus(task.timeout());
    }

    void send() {
      DeviceBehavior behavior = instance.behavior(target.name());
      if (behavior == DeviceBehavior.HUNG) {
        return;
      }
      Duration takes = timeline.between(MIN_CALL_TIME, pace.get().max()).plus(extraTime(behavior));
      if (task.action().changes() && behavior == DeviceBehavior.LATE) {
        instance.setBehavior(target.name(), DeviceBehavior.WORKING);
        timeline.after(task.timeout().plus(pace.get().lateBy()), () -> arrive(true));
      } else if (target.isDeadman() && behavior == DeviceBehavior.SLOW) {
        // The worst that a renewal can do: land after it was given up on, just before the switch
        // fires.
        timeline.after(task.timeout(), this::silence);
        if (task.action() == Action.RENEW) {
          timeline.after(
              target.expiresAfter().multipliedBy(7).dividedBy(10), () -> drivers.call(task));
        }
      } else if (takes.compareTo(task.timeout()) >= 0) {
        timeline.after(task.timeout(), this::silence);
      } else {
        timeline.after(takes, () -> arrive(false));
      }
    }

    private Duration extraTime(DeviceBehavior behavior) {
      if ((task.action() == Action.PREPARE_SWITCHOVER || task.cleanStop())
          && instance.switchover().hasWorkLeft()) {
        return Duration.ofSeconds(1);
      }
      if (task.action() == Action.CATCH_UP) {
        return Duration.ofMillis(400);
      }
      return task.action().changes() && behavior == DeviceBehavior.SLOW
          ? Duration.ofSeconds(4)
          : Duration.ZERO;
    }

    private void arrive(boolean late) {
      SimHost host = instance.host();
      DeviceBehavior behavior = instance.behavior(target.name());
      boolean local = target.runOn() == Place.SITE;
      // A request that has left for a BMC arrives even if its sender has died; a local command does
      // not.
      boolean arrives =
          local
              ? host.isUp() && process.isAlive()
              : (target.layer() == Layer.POWER ? host.behindBmc() : host).hasMains()
                  && world.carries(home, host);
      if (!arrives
          || behavior == DeviceBehavior.DARK
          || (behavior == DeviceBehavior.FLAKY && skips())) {
        timeline.after(
            Collections.min(List.of(CONNECT_TIMEOUT, task.timeout().dividedBy(2))), this::silence);
        return;
      }
      CallResult found = act(behavior, late);
      landed.run();
      if (task.action() == Action.RESTART
          && found.outcome() != null
          && found.outcome().kind() == Outcome.Kind.DONE
          && !instance.database().isRunning()) {
        startAfterRestart(behavior);
        return;
      }
      Duration left = late ? Duration.ZERO : deadline.minus(timeline.now());
      if (behavior == DeviceBehavior.MUTE || !(local || world.carries(host, home))) {
        timeline.after(left, this::silence);
      } else if (behavior == DeviceBehavior.TARDY) {
        timeline.after(left.multipliedBy(9).dividedBy(10), () -> answer(found));
      } else {
        answer(found);
      }
    }

    /** A slow database is down for longer than it takes to detect a dead owner. */
    private void startAfterRestart(DeviceBehavior behavior) {
      Duration down = behavior == DeviceBehavior.SLOW ? SLOW_RESTART_TIME : RESTART_TIME;
      Duration left = deadline.minus(timeline.now());
      if (down.compareTo(left) >= 0) {
        timeline.after(
            left.isNegative() ? Duration.ZERO : left,
            () ->
                deliver(CallResult.noAnswer(task.action(), task.began(), "it is still stopping")));
        return;
      }
      timeline.after(
          down,
          () -> {
            boolean runs = instance.host().isUp() && process.isAlive();
            deliver(
                CallResult.of(
                    task.began(),
                    runs ? instance.finishRestart(task) : Outcome.noAnswer("no answer"),
                    null));
          });
    }

    private CallResult act(DeviceBehavior behavior, boolean late) {
      Action action = task.action();
      if (behavior == DeviceBehavior.REFUSING
          || (behavior == DeviceBehavior.UNSTOPPABLE && action == Action.DISARM)) {
        return CallResult.error(action, task.began(), "refused");
      }
      if (behavior == DeviceBehavior.LYING && action == Action.CHECK) {
        return CallResult.of(task.began(), Reading.fenced(true, "so it says"));
      }
      if ((behavior == DeviceBehavior.DEAF || behavior == DeviceBehavior.LYING)
          && action.changes()) {
        return CallResult.of(task.began(), Outcome.done(""), null);
      }
      if (action.changes() || action == Action.PERMIT_PRIMARY) {
        listener.changing(task, late);
      }
      return drivers.call(task);
    }

    private boolean skips() {
      return !answeredLast.add(target.device()) && answeredLast.remove(target.device());
    }

    private void silence() {
      landed.run();
      deliver(CallResult.noAnswer(task.action(), task.began(), "no answer"));
    }

    private void answer(CallResult found) {
      Optional.ofNullable(found.reading()).ifPresent(reading -> listener.read(task, reading));
      deliver(found);
    }

    private void deliver(CallResult found) {
      process.execute(() -> result.complete(found));
    }
  }
}
