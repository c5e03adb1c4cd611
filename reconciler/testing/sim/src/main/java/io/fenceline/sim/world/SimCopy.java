package io.fenceline.sim.world;

import io.fenceline.driver.Outcome;
import io.fenceline.engine.port.Devices;
import io.fenceline.model.call.CallResult;
import io.fenceline.model.state.Action;
import java.time.Duration;
import java.util.EnumSet;
import java.util.List;
import java.util.Set;

/** The copy that a drill makes of a standby. It stays on the disk until a call removes it. */
public final class SimCopy {
  /** The calls of a drill, in order. */
  public static final List<Action> CALLS =
      List.of(
          Action.MEASURE_LAG,
          Action.MAKE_COPY,
          Action.PROMOTE_COPY,
          Action.CHECK_COPY,
          Action.REMOVE_COPY);

  static final long BYTES = 1L << 30;

  private static final Duration COPY_TIME = Duration.ofSeconds(2);
  private static final Duration CALL_TIME = Duration.ofMillis(500);
  private static final Duration SLOW_CALL_TIME = Duration.ofSeconds(40);

  /** How far it has got. */
  public enum Stage {
    NONE,
    PARTIAL,
    COMPLETE,
    PROMOTED
  }

  private final SimDatabase standby;
  private final Set<Action> failing = EnumSet.noneOf(Action.class);
  private final Set<Action> slow = EnumSet.noneOf(Action.class);
  private Stage stage = Stage.NONE;

  SimCopy(SimDatabase standby) {
    this.standby = standby;
  }

  public Stage stage() {
    return stage;
  }

  public boolean exists() {
    return stage != Stage.NONE;
  }

  public void removeByHand() {
    stage = Stage.NONE;
  }

  public void setFailing(Action call, boolean value) {
    set(failing, call, value);
  }

  public void setSlow(Action call, boolean value) {
    set(slow, call, value);
  }

  private static void set(Set<Action> calls, Action call, boolean value) {
    if (value) {
      calls.add(call);
    } else {
      calls.remove(call);
    }
  }

  /** Starts a call, and returns how long it takes. */
  Duration begin(Action call) {
    if (call == Action.MAKE_COPY || (call == Action.REMOVE_COPY && exists())) {
      stage = Stage.PARTIAL;
    }
    return slow.contains(call) ? SLOW_CALL_TIME : call == Action.MAKE_COPY ? COPY_TIME : CALL_TIME;
  }

  /** Ends a call that was not interrupted. */
  CallResult finish(Devices.Task task, SimDatabase owner) {
    if (failing.contains(task.action())) {
      return CallResult.error(task.action(), task.began(), "an I/O error");
    }
    if (task.action() == Action.MEASURE_LAG) {
      long behind = Math.max(0, owner.length() - standby.length());
      String millis = Long.toString(SimWorld.WRITE_INTERVAL.multipliedBy(behind).toMillis());
      return CallResult.of(task.began(), Outcome.done(""), owner.isPrimary() ? millis : null);
    }
    Outcome outcome =
        switch (task.action()) {
          case MAKE_COPY ->
              standby.isRunning() && !standby.isConfiguredAsPrimary()
                  ? advance(Stage.PARTIAL, Stage.COMPLETE, "")
                  : Outcome.failed("it is not a running standby");
          case PROMOTE_COPY -> advance(Stage.COMPLETE, Stage.PROMOTED, "connect to the copy");
          case CHECK_COPY -> advance(Stage.PROMOTED, Stage.PROMOTED, "");
          default -> advance(stage, Stage.NONE, "");
        };
    return CallResult.of(task.began(), outcome, null);
  }

  private Outcome advance(Stage from, Stage to, String detail) {
    if (stage != from) {
      return Outcome.failed("the copy is " + stage);
    }
    stage = to;
    return Outcome.done(detail);
  }
}
