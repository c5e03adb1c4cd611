package io.fenceline.standins.site;

import io.fenceline.standins.redfish.PowerSwitch;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.net.URI;
import java.net.URISyntaxException;
import java.nio.file.Files;
import java.nio.file.Path;
import org.jspecify.annotations.Nullable;

/** A host whose power is the life of one {@link StandInDatabase} process. */
final class StandInHost implements PowerSwitch {
  private final SiteFiles files;
  private final Path otherSite;
  private @Nullable Process process;

  StandInHost(SiteFiles files, Path otherSite) {
    this.files = files;
    this.otherSite = otherSite;
  }

  @Override
  public synchronized boolean isOn() {
    return process != null && process.isAlive();
  }

  @Override
  public synchronized void powerOn() {
    try {
      URI classes =
          StandInDatabase.class.getProtectionDomain().getCodeSource().getLocation().toURI();
      process =
          new ProcessBuilder(
                  Path.of(System.getProperty("java.home"), "bin", "java").toString(),
                  "-Xmx32m",
                  "-XX:+UseSerialGC",
                  "-XX:TieredStopAtLevel=1",
                  "-XX:-UsePerfData",
                  "-cp",
                  Path.of(classes).toString(),
                  StandInDatabase.class.getName(),
                  files.directory().toString(),
                  otherSite.toString())
              .redirectErrorStream(true)
              .redirectOutput(files.directory().resolve("console.log").toFile())
              .start();
    } catch (IOException | URISyntaxException e) {
      throw new IllegalStateException("cannot start " + files.site() + "'s workload", e);
    }
  }

  @Override
  public synchronized void powerOff() {
    if (process != null) {
      process.destroyForcibly().onExit().join();
    }
    try {
      Files.deleteIfExists(files.port());
      Files.deleteIfExists(files.dark());
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
  }
}
