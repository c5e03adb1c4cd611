package io.fenceline.driver;

/**
 * A workload that a fence leaves stopped, so that the proof does not depend on a start. It reads
 * {@link Reading#stoppedByFence} until it is started. That happens after the promotion, unless a
 * catch-up needs the workload sooner.
 *
 * <p>Both calls fail on a workload that is not fenced, and do nothing if there is nothing to do.
 */
public interface StandbyStart extends Fence {
  /** Starts the workload as a standby. It takes no write, and its history stays as it is. */
  Outcome start(Call call);

  /**
   * Starts the workload as a standby, and is done only when another can fetch its history. No site
   * has been promoted since the fence, so it may add records of its own to that history.
   */
  Outcome startAsSource(Call call);
}
