package io.fenceline.model.state;

/**
 * A plan's logical time: one tick for each commit of its state. Whatever began after a node saw a
 * tick began after that commit. A timer is a tick, aged by the node that watches it.
 */
public record Tick(long value) {
  public static final Tick ZERO = new Tick(0);

  private static final long TICKS_SKIPPED_AFTER_STORE_LOSS = 1_000_000;

  public Tick next() {
    return new Tick(value + 1);
  }

  /**
   * Clears every tick that a lost store may have had. A reading that was begun under one of those
   * must never count as later than what follows.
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
