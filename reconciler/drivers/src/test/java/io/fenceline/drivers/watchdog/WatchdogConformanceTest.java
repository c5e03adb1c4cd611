package io.fenceline.drivers.watchdog;

import io.fenceline.conformance.DriverConformance;
import io.fenceline.conformance.Fault;
import io.fenceline.conformance.Repair;
import io.fenceline.driver.Driver;
import java.util.Map;
import java.util.Set;

/** On a model of the kernel. Nothing here can reach a real device. */
class WatchdogConformanceTest extends DriverConformance {
  private final WatchdogTest.ModelKernel kernel = new WatchdogTest.ModelKernel();

  @Override
  protected Driver driver() {
    return new WatchdogDriver(kernel);
  }

  @Override
  protected Map<String, Object> settings() {
    return Map.of("device", "watchdog0", "expires_seconds", 30);
  }

  @Override
  protected boolean isEngaged() {
    return kernel.active;
  }

  /** A running switch keeps its descriptor on purpose, and every check ends with it stopped. */
  @Override
  protected int openConnections() {
    return kernel.held ? 1 : 0;
  }

  /** The device is the node's own kernel. */
  @Override
  protected Set<Fault> impossibleFaults() {
    return Set.of(Fault.DEAD, Fault.HUNG);
  }

  @Override
  protected Repair cause(Fault lying) {
    kernel.ignoresChanges = true;
    return () -> kernel.ignoresChanges = false;
  }
}
