package io.fenceline.drivers.exec;

import io.fenceline.conformance.DriverConformance;
import io.fenceline.conformance.Fault;
import io.fenceline.conformance.Repair;
import io.fenceline.driver.Driver;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.attribute.PosixFilePermissions;
import java.util.Map;
import java.util.Optional;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.io.TempDir;

/** A shell script whose device is a file. */
class ExecConformanceTest extends DriverConformance {
  static final String FAULTS =
      """
      #!/bin/sh
      cd "${0%/*}" || exit
      if [ -e DEAD ]; then exit 75; fi
      if [ -e HUNG ]; then sleep 600 & wait; fi
      if [ -e ECHOING ]; then echo "bad token $API_TOKEN" | tee /dev/stderr; exit 1; fi
      """;

  @TempDir Path dir;

  String actions() {
    return """
      case $1 in
        check) [ -e engaged ] && echo '{"state":"FENCED"}' || echo '{"state":"NOT_FENCED"}' ;;
        fence | arm) [ -e LYING ] || touch engaged ;;
        unfence | disarm) [ -e LYING ] || rm -f engaged ;;
        renew) [ -e engaged ] ;;
        *) exit 3 ;;
      esac
      """;
  }

  @BeforeEach
  void install() throws IOException {
    Files.setPosixFilePermissions(
        Files.writeString(dir.resolve("device"), FAULTS + actions()),
        PosixFilePermissions.fromString("rwx------"));
  }

  @Override
  protected Driver driver() {
    return new ExecDriver();
  }

  @Override
  protected Map<String, Object> settings() {
    return Map.of("command", "device", "secrets", Map.of("API_TOKEN", Map.of("secret", "api")));
  }

  @Override
  protected Map<String, String> secrets() {
    return Map.of("api", "t0ken-of-the-device");
  }

  @Override
  protected Optional<Path> execDir() {
    return Optional.of(dir);
  }

  @Override
  protected boolean isEngaged() {
    return Files.exists(dir.resolve("engaged"));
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
