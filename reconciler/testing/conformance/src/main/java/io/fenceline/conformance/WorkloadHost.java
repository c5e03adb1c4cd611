package io.fenceline.conformance;

/** The host of a workload that has a start gate, worked without the driver. */
public interface WorkloadHost {
  /**
   * Does what a power cut and a boot would: kills the workload, removes what a boot removes, such
   * as its files under /run, and then tries to start it as the host's service manager does.
   */
  void reboot() throws Exception;

  /** Tries to start the stopped workload as an operator would. A refusal is no error. */
  void start() throws Exception;

  /** Stops the workload as an operator would. */
  void stop() throws Exception;

  /** Whether the workload is up. */
  boolean isRunning() throws Exception;
}
