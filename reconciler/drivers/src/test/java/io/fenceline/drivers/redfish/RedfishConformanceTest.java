package io.fenceline.drivers.redfish;

import io.fenceline.conformance.DriverConformance;
import io.fenceline.conformance.Fault;
import io.fenceline.conformance.Relay;
import io.fenceline.conformance.Repair;
import io.fenceline.conformance.RestoreSetting;
import io.fenceline.driver.Driver;
import io.fenceline.drivers.ServerTls;
import io.fenceline.standins.redfish.Quirk;
import io.fenceline.standins.redfish.StandInRestorePolicy;
import io.fenceline.testkit.TestCertificate;
import java.io.IOException;
import java.net.URI;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.io.TempDir;

class RedfishConformanceTest extends DriverConformance {
  private RedfishFixture rig;
  private Relay relay;
  private String fingerprint;

  @BeforeEach
  void start(@TempDir Path directory) {
    TestCertificate certificate = TestCertificate.selfSigned(directory, "bmc");
    fingerprint = certificate.fingerprint();
    rig = new RedfishFixture(ServerTls.as(certificate));
    relay = new Relay(URI.create(rig.bmc.url()).getPort());
  }

  @AfterEach
  void stop() throws IOException {
    if (rig != null) {
      relay.close();
      rig.close();
    }
  }

  @Override
  protected Driver driver() {
    return new RedfishDriver();
  }

  @Override
  protected Map<String, Object> settings() {
    return RedfishFixture.settings(
        "https://127.0.0.1:" + relay.port(), Map.of("fingerprint", fingerprint));
  }

  @Override
  protected List<Map<String, Object>> otherSpellings() {
    return List.of(
        RedfishFixture.settings(
            "HTTPS://127.0.0.1:" + relay.port() + "/redfish/v1/",
            Map.of("serial", rig.bmc.serial())));
  }

  @Override
  protected Map<String, String> secrets() {
    return Map.of("bmc", RedfishFixture.PASSWORD);
  }

  @Override
  protected boolean isEngaged() {
    return !rig.power.isOn();
  }

  @Override
  protected long disruptions() {
    return rig.bmc.resets();
  }

  @Override
  protected RestoreSetting restoreSetting() {
    return new RestoreSetting() {
      @Override
      public void switchOnAfterPowerCut() {
        rig.bmc.restorePolicy(StandInRestorePolicy.LAST_STATE);
      }

      @Override
      public boolean staysOffAfterPowerCut() {
        return rig.bmc.restorePolicy() == StandInRestorePolicy.ALWAYS_OFF;
      }
    };
  }

  @Override
  protected int openConnections() {
    return relay.openConnections();
  }

  @Override
  protected Repair cause(Fault fault) {
    return switch (fault) {
      case DEAD -> relay.kill();
      case HUNG -> relay.hang();
      case LYING -> enable(List.of(Quirk.ACCEPTS_BUT_STAYS_ON, Quirk.ACCEPTS_BUT_STAYS_OFF));
      case ECHOING -> enable(List.of(Quirk.ECHOES_LOGIN));
    };
  }

  private Repair enable(List<Quirk> quirks) {
    quirks.forEach(rig.bmc::enable);
    return () -> quirks.forEach(rig.bmc::disable);
  }
}
