package io.fenceline.model.state;

/**
 * A plan's logical clock. It advances by one with each commit of the plan's state, and no decision
 * uses a wall clock.
 *
 * <p>A reading carries the newest tick that its node had seen when the read began. "Read after the
 * revoke" is therefore a comparison of two ticks. A tick that is stored in the state also works as
 * a timer: see {@link Timers}.
 */
public record Tick(long value) {
  public static final Tick ZERO = new Tick(0);

  private static final long TICKS_SKIPPED_AFTER_STORE_LOSS = 1_000_000;

  public Tick next() {
    return new Tick(value + 1);
  }

  /**
   * A tick that is higher than any that a lost store can have used. Without this jump, a reading
   * that began before the loss could look newer than the commits after it.
   */
  public Tick afterStoreLoss() {
    return new Tick(value + TICKS_SKIPPED_AFTER_STORE_LOSS);
  }

  public boolean isBefore(Tick other) {
    return value < other.value;
  }

  public boolean isAtLeast(Tick other) {
    return value >= other.value;
  }

  public Tick max(Tick other) {
    return isBefore(other) ? other : this;
  }

  @Override
  public String toString() {
    return Long.toString(value);
  }
}
