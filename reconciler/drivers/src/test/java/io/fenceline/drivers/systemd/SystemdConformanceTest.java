package io.fenceline.drivers.systemd;

import io.fenceline.conformance.DriverConformance;
import io.fenceline.conformance.Fault;
import io.fenceline.conformance.Repair;
import io.fenceline.conformance.WorkloadHost;
import io.fenceline.driver.Driver;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.io.TempDir;

/** A service of the stand-in manager. */
class SystemdConformanceTest extends DriverConformance {
  private StandInManager manager;

  @BeforeEach
  void boot(@TempDir Path root) throws IOException {
    manager = new StandInManager(root);
    manager.install("erp.service");
  }

  @AfterEach
  void halt() throws IOException {
    if (manager != null) {
      manager.close();
    }
  }

  @Override
  protected Driver driver() {
    return manager.driver();
  }

  @Override
  protected Map<String, Object> settings() {
    return Map.of("unit", "erp.service");
  }

  @Override
  protected List<Map<String, Object>> otherSpellings() {
    return List.of(Map.of("unit", "erp", "stop_seconds", 1));
  }

  @Override
  protected boolean isEngaged() {
    return manager.isMasked("erp.service") && !manager.runs("erp.service");
  }

  @Override
  protected long disruptions() throws IOException {
    return manager.starts().size();
  }

  @Override
  protected Repair cause(Fault fault) throws IOException {
    Path flag = manager.flag(fault.name());
    return () -> Files.delete(flag);
  }

  @Override
  protected WorkloadHost workloadHost() {
    return new WorkloadHost() {
      @Override
      public void reboot() throws IOException {
        manager.reboot("erp.service");
      }

      @Override
      public void start() {
        manager.tryStart("erp.service");
      }

      @Override
      public void stop() {
        manager.byHand("stop", "erp.service");
      }

      @Override
      public boolean isRunning() {
        return manager.runs("erp.service");
      }
    };
  }

  @Override
  protected int openConnections() {
    return 0;
  }
}
