package io.fenceline.engine.api;

import java.time.Duration;

/**
 * How a leader keeps the store's size bounded.
 *
 * @param interval how often housekeeping runs
 * @param compact whether it discards the store's old revisions
 * @param keepRevisions how many of them it leaves at the least
 * @param keepHistoryRecords how many records of history a plan keeps, unless there are many plans
 * @param forgetNodeAfter how long a node that no plan names may be silent before it is forgotten
 */
public record HousekeepingConfig(
    Duration interval,
    boolean compact,
    long keepRevisions,
    int keepHistoryRecords,
    Duration forgetNodeAfter) {
  public static final HousekeepingConfig DEFAULT =
      new HousekeepingConfig(Duration.ofMinutes(1), true, 5_000, 5_000, Duration.ofDays(1));

  /** The upper limit of {@code keepHistoryRecords}. */
  public static final int MAX_HISTORY_RECORDS = 50_000;

  private static final int MAX_HISTORY_RECORDS_OF_ALL_PLANS = 500_000;

  /** Enough for the last failover, however many plans there are. */
  public static final int MIN_HISTORY_RECORDS = 50;

  /** How many records each of this many plans keeps. */
  public int historyRecordsPerPlan(int plans) {
    return Math.min(
        keepHistoryRecords,
        Math.max(MIN_HISTORY_RECORDS, MAX_HISTORY_RECORDS_OF_ALL_PLANS / Math.max(1, plans)));
  }
}
