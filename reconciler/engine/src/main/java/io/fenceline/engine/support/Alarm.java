package io.fenceline.engine.support;

import io.fenceline.engine.port.Cancellable;
import java.time.Duration;
import org.jspecify.annotations.Nullable;

/** A timer for one task. Setting it again replaces the earlier setting. */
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

  /** Runs the task at a moment on the loop's clock, or at once if that has passed. */
  public void setAt(Duration moment) {
    set(moment.minus(loop.now()));
  }

  public void cancel() {
    if (pending != null) {
      pending.cancel();
      pending = null;
    }
  }
}
