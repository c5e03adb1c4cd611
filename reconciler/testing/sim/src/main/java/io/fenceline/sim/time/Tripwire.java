package io.fenceline.sim.time;

import java.util.Optional;
import java.util.function.Consumer;

/** Kills whichever process makes the Nth write or call from now, just before it or just after. */
public final class Tripwire {
  /** On which side of that write or call the process dies. */
  public enum Fate {
    DIES_BEFORE,
    DIES_AFTER
  }

  private Consumer<SimProcess> onDeath = process -> {};
  private Fate fate = Fate.DIES_BEFORE;
  private int left;

  /** The listener is told of the victim once it is dead. */
  public void arm(int steps, Fate end, Consumer<SimProcess> listener) {
    left = steps;
    fate = end;
    onDeath = listener;
  }

  public boolean isArmed() {
    return left > 0;
  }

  public void disarm() {
    left = 0;
  }

  /**
   * Counts a write or a call.
   *
   * @return what to run once it has taken effect; empty if the process is dead and must not make it
   */
  public Optional<Runnable> cross(SimProcess process) {
    if (!process.isAlive()) {
      return Optional.empty();
    }
    if (left == 0 || --left > 0) {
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
    if (fate == Fate.DIES_BEFORE) {
      death.run();
      return Optional.empty();
    }
    return Optional.of(death);
  }
}
