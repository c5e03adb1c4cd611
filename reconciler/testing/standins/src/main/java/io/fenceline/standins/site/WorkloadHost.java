package io.fenceline.standins.site;

import io.fenceline.standins.redfish.PowerSwitch;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.net.URI;
import java.net.URISyntaxException;
import java.nio.file.Files;
import java.nio.file.Path;
import org.jspecify.annotations.Nullable;

/** A host whose power is the life of one {@link Workload} process. */
final class WorkloadHost implements PowerSwitch {
  private final Disk disk;
  private final Path otherSite;
  private @Nullable Process process;

  WorkloadHost(Disk disk, Path otherSite) {
    this.disk = disk;
    this.otherSite = otherSite;
  }

  @Override
  public synchronized boolean isOn() {
    return process != null && process.isAlive();
  }

  @Override
  public synchronized void powerOn() {
    try {
      URI classes = Workload.class.getProtectionDomain().getCodeSource().getLocation().toURI();
      process =
          new ProcessBuilder(
                  Path.of(System.getProperty("java.home"), "bin", "java").toString(),
                  "-Xmx32m",
                  "-XX:+UseSerialGC",
                  "-XX:TieredStopAtLevel=1",
                  "-XX:-UsePerfData",
                  "-cp",
                  Path.of(classes).toString(),
                  Workload.class.getName(),
                  disk.directory().toString(),
                  otherSite.toString())
              .redirectErrorStream(true)
              .redirectOutput(disk.directory().resolve("console.log").toFile())
              .start();
    } catch (IOException | URISyntaxException e) {
      throw new IllegalStateException("cannot start " + disk.site() + "'s workload", e);
    }
  }

  @Override
  public synchronized void powerOff() {
    if (process != null) {
      process.destroyForcibly().onExit().join();
    }
    try {
      Files.deleteIfExists(disk.port());
      Files.deleteIfExists(disk.dark());
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
  }
}
