package io.fenceline.engine.support;

import io.fenceline.engine.port.Cancellable;
import java.time.Duration;
import org.jspecify.annotations.Nullable;

/** A timer that has at most one ring pending. */
public final class Alarm {
  private final Loop loop;
  private final Runnable task;
  private @Nullable Cancellable pending;

  public Alarm(Loop loop, Runnable task) {
    this.loop = loop;
    this.task = task;
  }

  public void set(Duration delay) {
    cancel();
    pending = loop.after(delay.isNegative() ? Duration.ZERO : delay, task);
  }

  public void cancel() {
    if (pending != null) {
      pending.cancel();
      pending = null;
    }
  }
}
