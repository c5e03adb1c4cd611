package io.fenceline.drivers.haproxy;

import io.fenceline.driver.Perimeter;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import org.junit.jupiter.api.Tag;

/** The same HAProxy as a shield. */
@Tag("long")
class HaproxyShieldConformanceTest extends HaproxyConformanceTest {
  @Override
  protected Map<String, Object> settings() {
    return Map.of(
        "master_sockets",
        sockets(),
        "shield",
        Map.of(
            "frontend",
            "clients",
            "port",
            proxy.tcpPort,
            "acl",
            proxy.file("shield.acl"),
            "canary",
            AclShieldTest.CANARY));
  }

  @Override
  protected Optional<Perimeter> perimeter() {
    return Optional.of(new Perimeter(List.of(), List.of("127.0.1.0/24"), List.of(), List.of()));
  }
}
