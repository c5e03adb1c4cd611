package io.fenceline.drivers.nftables;

import io.fenceline.conformance.DriverConformance;
import io.fenceline.conformance.Fault;
import io.fenceline.conformance.Repair;
import io.fenceline.driver.Driver;
import io.fenceline.driver.Perimeter;
import io.fenceline.testkit.netns.Namespaces;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.io.TempDir;

/** The real nft in a network namespace, behind a script that can hang or drop its changes. */
class NftablesConformanceTest extends DriverConformance {
  private static final String FAULTS =
      """
      if [ -e "$0/HUNG" ]; then sleep 600; fi
      case "$*" in *--file*) if [ -e "$0/LYING" ]; then exec cat >/dev/null; fi ;; esac
      exec "$@"
      """;

  @AutoClose private final Namespaces machine = Namespaces.create();
  @TempDir Path dir;

  @Override
  protected Driver driver() {
    return new NftablesDriver(new Nft(machine.enter(List.of("sh", "-c", FAULTS, dir.toString()))));
  }

  @Override
  protected Map<String, Object> settings() {
    return Map.of();
  }

  @Override
  protected Optional<Perimeter> perimeter() {
    return Optional.of(
        new Perimeter(List.of(5432), List.of("192.0.2.0/25"), List.of("192.0.2.11"), List.of()));
  }

  @Override
  protected boolean isEngaged() {
    return machine.nft("list ruleset").contains("192.0.2.0/25");
  }

  @Override
  protected int openConnections() {
    return 0;
  }

  /** The device is the node's own kernel. */
  @Override
  protected Set<Fault> impossibleFaults() {
    return Set.of(Fault.DEAD);
  }

  @Override
  protected Repair cause(Fault fault) throws IOException {
    Path flag = Files.createFile(dir.resolve(fault.name()));
    return () -> Files.delete(flag);
  }
}
