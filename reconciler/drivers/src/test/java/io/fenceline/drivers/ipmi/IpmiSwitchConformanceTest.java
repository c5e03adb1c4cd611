package io.fenceline.drivers.ipmi;

import io.fenceline.conformance.DriverConformance;
import io.fenceline.conformance.Fault;
import io.fenceline.conformance.Repair;
import io.fenceline.driver.Driver;
import java.util.Map;
import java.util.Set;

/** On a model of a BMC's timer: ipmi_sim reports no countdown, so its renewals are not believed. */
class IpmiSwitchConformanceTest extends DriverConformance {
  private final IpmiWatchdogTest.FakeBmc bmc = new IpmiWatchdogTest.FakeBmc();

  @Override
  protected Driver driver() {
    return new IpmiDriver((settings, host) -> bmc);
  }

  @Override
  protected Map<String, Object> settings() {
    return Map.of(
        "host",
        "192.0.2.10",
        "username",
        "fence",
        "password",
        Map.of("secret", "bmc"),
        "expires_seconds",
        600);
  }

  @Override
  protected boolean isEngaged() {
    return bmc.running;
  }

  @Override
  protected int openConnections() {
    return 0;
  }

  /** Silence is met by {@link Ipmitool}, which the model replaces and the fence's test has. */
  @Override
  protected Set<Fault> impossibleFaults() {
    return Set.of(Fault.DEAD, Fault.HUNG);
  }

  @Override
  protected Repair cause(Fault lying) {
    bmc.ignoresChanges = true;
    return () -> bmc.ignoresChanges = false;
  }
}
