package io.fenceline.engine.api;

import java.time.Duration;

/**
 * How a leader keeps the store's size bounded.
 *
 * @param every how often it looks
 * @param compact whether it discards the store's old revisions
 * @param revisions how many of them it leaves at the least
 * @param history how many records of history a plan keeps, unless there are many plans
 * @param forgetAfter how long a node that no plan names may be silent before it is forgotten
 */
public record Upkeep(
    Duration every, boolean compact, long revisions, int history, Duration forgetAfter) {
  public static final Upkeep DEFAULT =
      new Upkeep(Duration.ofMinutes(1), true, 5_000, 5_000, Duration.ofDays(1));

  /** The most that {@code history} can be. */
  public static final int MOST_HISTORY = 50_000;

  private static final int HISTORY_IN_ALL = 500_000;

  /** Enough for the last failover, however many plans there are. */
  public static final int LEAST_HISTORY = 50;

  /** How many records each of this many plans keeps. */
  public int historyOfEach(int plans) {
    return Math.min(history, Math.max(LEAST_HISTORY, HISTORY_IN_ALL / Math.max(1, plans)));
  }
}
