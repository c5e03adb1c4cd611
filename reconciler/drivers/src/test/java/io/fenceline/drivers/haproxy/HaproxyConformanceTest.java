package io.fenceline.drivers.haproxy;

import io.fenceline.conformance.DriverConformance;
import io.fenceline.conformance.Fault;
import io.fenceline.conformance.Repair;
import io.fenceline.driver.Driver;
import java.io.IOException;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.io.TempDir;

/** A server's fence in a real HAProxy, behind a go-between that passes commands on or does not. */
class HaproxyConformanceTest extends DriverConformance {
  @TempDir Path directory;
  Haproxy proxy;

  private FaultyMaster master;

  @BeforeEach
  void start() throws IOException {
    proxy = new Haproxy(directory);
    master = new FaultyMaster(proxy);
  }

  @AfterEach
  void stop() throws IOException {
    master.close();
    proxy.close();
  }

  @Override
  protected Driver driver() {
    return new HaproxyDriver();
  }

  @Override
  protected Map<String, Object> settings() {
    return Map.of("master_sockets", sockets(), "server", Map.of("backend", "db", "name", "dc1"));
  }

  @Override
  protected boolean isEngaged() throws IOException {
    return !FrontendClient.canWrite("127.0.1.5", proxy.tcpPort);
  }

  @Override
  protected Repair cause(Fault wanted) {
    return master.cause(wanted);
  }

  @Override
  protected int openConnections() {
    return master.openConnections();
  }

  List<String> sockets() {
    return master.sockets();
  }
}
