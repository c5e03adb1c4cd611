package io.fenceline.drivers.fenceagent;

import io.fenceline.conformance.DriverConformance;
import io.fenceline.conformance.Fault;
import io.fenceline.conformance.Repair;
import io.fenceline.driver.Driver;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.io.TempDir;

/** A scripted agent whose plug is a file. */
class FenceAgentConformanceTest extends DriverConformance {
  private static final String BODY =
      """
      if [ -e DEAD ]; then echo 'ERROR: Connection timed out' >&2; exit 1; fi
      if [ -e HUNG ]; then sleep 600 & wait; fi
      if [ -e ECHOING ]; then echo "$input" | tee /dev/stderr; exit 1; fi
      case $action in
        status) if [ -e off ]; then echo 'Status: OFF'; exit 2; else echo 'Status: ON'; fi ;;
        off) [ -e LYING ] || touch off ;;
        on) [ -e LYING ] || rm -f off ;;
      esac
      """;

  @TempDir Path dir;
  private Driver driver;

  @BeforeEach
  void install() throws IOException {
    driver = ScriptedAgent.install(dir, BODY);
  }

  @Override
  protected Driver driver() {
    return driver;
  }

  @Override
  protected Map<String, Object> settings() {
    Map<String, Object> options = Map.of("plug", 4, "password", Map.of("secret", "pdu"));
    return Map.of("agent", ScriptedAgent.NAME, "options", options);
  }

  @Override
  protected List<Map<String, Object>> otherSpellings() {
    return List.of(Map.of("agent", ScriptedAgent.NAME, "options", Map.of("port", "04")));
  }

  @Override
  protected Map<String, String> secrets() {
    return Map.of("pdu", "pa55word-of-the-pdu");
  }

  @Override
  protected boolean isEngaged() {
    return Files.exists(dir.resolve("off"));
  }

  @Override
  protected Repair cause(Fault fault) throws IOException {
    Path flag = Files.createFile(dir.resolve(fault.name()));
    return () -> Files.delete(flag);
  }

  @Override
  protected int openConnections() {
    return 0;
  }
}
