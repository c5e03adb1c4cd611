package io.fenceline.sim.time;

import java.util.Optional;
import java.util.function.Consumer;

/** Kills whichever process makes the Nth write or call from now, just before it or just after. */
public final class CrashInjector {
  /** On which side of that write or call the process dies. */
  public enum CrashPoint {
    DIES_BEFORE,
    DIES_AFTER
  }

  private Consumer<SimProcess> onDeath = process -> {};
  private CrashPoint crashPoint = CrashPoint.DIES_BEFORE;
  private int stepsLeft;

  /** The listener is told of the victim once it is dead. */
  public void arm(int steps, CrashPoint end, Consumer<SimProcess> listener) {
    stepsLeft = steps;
    crashPoint = end;
    onDeath = listener;
  }

  public boolean isArmed() {
    return stepsLeft > 0;
  }

  public void disarm() {
    stepsLeft = 0;
  }

  /**
   * Counts a write or a call.
   *
   * @return what to run once it has taken effect; empty if the process is dead and must not make it
   */
  public Optional<Runnable> beforeWriteOrCall(SimProcess process) {
    if (!process.isAlive()) {
      return Optional.empty();
    }
    if (stepsLeft == 0 || --stepsLeft > 0) {
      return Optional.of(() -> {});
    }
    Consumer<SimProcess> listener = onDeath;
    Runnable death =
        () -> {
          if (process.isAlive()) {
            process.kill();
            listener.accept(process);
          }
        };
    if (crashPoint == CrashPoint.DIES_BEFORE) {
      death.run();
      return Optional.empty();
    }
    return Optional.of(death);
  }
}
