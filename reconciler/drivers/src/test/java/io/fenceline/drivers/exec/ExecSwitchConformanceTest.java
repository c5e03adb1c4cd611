package io.fenceline.drivers.exec;

import io.fenceline.conformance.Fault;
import java.util.HashMap;
import java.util.Map;
import java.util.Set;

/** The same script as a dead-man switch. */
class ExecSwitchConformanceTest extends ExecConformanceTest {
  @Override
  protected Map<String, Object> settings() {
    Map<String, Object> settings = new HashMap<>(super.settings());
    settings.put("expires_seconds", 30);
    return settings;
  }

  /** By the contract, the program's exit status is the device's confirmation. */
  @Override
  protected Set<Fault> impossibleFaults() {
    return Set.of(Fault.LYING);
  }
}
