package io.fenceline.driver;

/**
 * A workload that can get ready for a planned failover, so that the pause in writes is short and
 * nothing around the workload is damaged.
 *
 * <p>Three of these calls may have minutes of work to do. Each returns within a few seconds, and
 * before its deadline. While the work advances the outcome is {@link Outcome.Kind#IN_PROGRESS},
 * with a detail that says how far it has got, and the engine calls again. The engine sets no limit
 * on that, so the driver must give up on work that has stopped advancing.
 */
public interface Switchover extends Fence {
  /**
   * Asks the owner about a move to {@link Call#upstream}, which here is the destination. It changes
   * nothing.
   *
   * @throws DeviceException if the workload cannot be asked
   */
  SwitchoverCheck checkSwitchover(Call call);

  /**
   * Does as much of a clean stop's work as can be done while the owner still takes writes, such as
   * flushing its cache. {@link Call#upstream} is the destination. It fails if {@link
   * #checkSwitchover} would now find an obstacle.
   *
   * <p>The switchover may be called off without notice, so this leaves nothing to undo, and its
   * work ends when the calls do. It may arrive late, and never stops or starts the workload.
   */
  Outcome prepareSwitchover(Call call);

  /**
   * As {@link #fence}, but it does not force a stop while a clean one is advancing. A call of
   * {@link #fence} meanwhile forces the stop as usual.
   */
  Outcome fenceCleanly(Call call);

  /**
   * Archives the log that this workload wrote as the owner, and had not archived when it became a
   * standby. It is called after each {@link Standby#standby}, and then in any role until it is
   * done. So it must be quick when nothing is left. It never stops or starts the workload.
   */
  Outcome finishArchiving(Call call);
}
