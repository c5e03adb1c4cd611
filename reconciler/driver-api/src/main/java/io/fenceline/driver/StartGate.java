package io.fenceline.driver;

/**
 * A workload that cannot start after a reboot until its node permits it, however it is started.
 *
 * <p>The gate is durable, and the permit lasts until the next reboot. A restart on a running host
 * therefore needs neither the node nor the store. A fence records {@link Call#generation} on the
 * host, under the same lock as a permit. An unfence installs the gate and permits the start before
 * the workload takes a write.
 *
 * <p>The node repeats these calls, so each must be quick when there is nothing to do.
 */
public interface StartGate extends Fence {
  /**
   * Installs the gate if it is missing. A workload that is running, or that can only start as a
   * standby, also gets its permit. Nothing is started or stopped.
   */
  Outcome installGate(Call call);

  /**
   * Permits a workload that is running already, or that can only start as a standby. It is done
   * only if the workload is now free to start, which includes having no gate. Otherwise as {@link
   * #permitPrimary}.
   */
  Outcome permitStandby(Call call);

  /**
   * Permits the workload to start in any role, because its site holds the lease at {@link
   * Call#generation}. It fails if a fence has recorded a later generation, and writes no permit
   * after the deadline.
   *
   * <p>If the permit was missing and the workload is meant to run, this starts it, and does not
   * wait for it to finish starting. If the permit was there already, it starts nothing: someone may
   * have stopped the workload on purpose.
   */
  Outcome permitPrimary(Call call);

  /** Removes the gate, so that the workload starts as it did before. Nothing is started. */
  Outcome removeGate(Call call);
}
