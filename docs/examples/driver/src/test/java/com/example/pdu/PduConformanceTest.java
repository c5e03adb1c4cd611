package com.example.pdu;

import io.fenceline.conformance.DriverConformance;
import io.fenceline.conformance.Fault;
import io.fenceline.conformance.Relay;
import io.fenceline.conformance.Repair;
import io.fenceline.driver.Driver;
import java.io.IOException;
import java.util.Map;
import org.junit.jupiter.api.AutoClose;

class PduConformanceTest extends DriverConformance {
  @AutoClose private final StandInPdu pdu;
  @AutoClose private final Relay relay;

  PduConformanceTest() throws IOException {
    pdu = new StandInPdu();
    relay = new Relay(pdu.port());
  }

  @Override
  protected Driver driver() {
    return new PduDriver();
  }

  @Override
  protected Map<String, Object> settings() {
    return Map.of(
        "host", "127.0.0.1", "port", relay.port(), "outlet", 3, "token", Map.of("secret", "pdu"));
  }

  @Override
  protected Map<String, String> secrets() {
    return Map.of("pdu", StandInPdu.TOKEN);
  }

  @Override
  protected boolean isEngaged() {
    return pdu.isOff(3);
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
      case LYING -> {
        pdu.lying = true;
        yield () -> pdu.lying = false;
      }
      case ECHOING -> {
        pdu.echoing = true;
        yield () -> pdu.echoing = false;
      }
    };
  }
}
