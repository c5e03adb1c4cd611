package io.fenceline.conformance;

import io.fenceline.driver.Ability;
import io.fenceline.driver.Call;
import io.fenceline.driver.Deadline;
import io.fenceline.driver.DeviceException;
import io.fenceline.driver.Driver;
import io.fenceline.driver.Host;
import io.fenceline.driver.Settings;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.Optional;

/** The driver under test, and what lasts from one check to the next. */
final class DriverUnderTest {
  final DriverConformance rig;
  final Driver driver;
  private long generation = 1;

  DriverUnderTest(DriverConformance rig) {
    this.rig = rig;
    this.driver = rig.driver();
  }

  Settings settings() {
    return new Settings(rig.settings());
  }

  boolean can(Ability ability) {
    return driver.describe(settings()).abilities().contains(ability);
  }

  boolean changes() {
    return can(Ability.FENCE) || can(Ability.DEADMAN);
  }

  boolean canHave(Fault fault) {
    return !rig.impossibleFaults().contains(fault);
  }

  /** A device may refuse a change of direction at a generation that it has already seen. */
  void nextGeneration() {
    generation++;
  }

  Call call(Duration timeout) {
    return new Call(
        "conformance",
        "dc1",
        "target",
        generation,
        Deadline.after(timeout),
        null,
        rig.perimeter().orElse(null));
  }

  Host host() {
    return new Host() {
      @Override
      public String secret(String name) {
        return Optional.ofNullable(rig.secrets().get(name))
            .orElseThrow(() -> new DeviceException("secrets() has no " + name));
      }

      @Override
      public Path program(String name) {
        return rig.execDir()
            .map(directory -> directory.resolve(name))
            .filter(Files::isExecutable)
            .orElseThrow(() -> new DeviceException("execDir() has no program " + name));
      }
    };
  }
}
