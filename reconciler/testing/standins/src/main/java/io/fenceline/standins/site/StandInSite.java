package io.fenceline.standins.site;

import io.fenceline.standins.redfish.RedfishBmc;
import java.io.IOException;
import java.io.InputStream;
import java.io.UncheckedIOException;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.attribute.PosixFilePermissions;
import java.util.List;
import java.util.Objects;

/** One site on loopback, and the things that can happen to it. It starts as a standby. */
public final class StandInSite implements AutoCloseable {
  public static final String BMC_USER = "fence";

  /** The exec programs. Each takes a site's directory as its argument. */
  public static final String DATABASE = "database";

  public static final String SHIELD = "edge-shield";

  private final SiteFiles files;
  private final StandInHost host;
  private final RedfishBmc bmc;

  /** The site is named after its directory. */
  public StandInSite(Path directory, Path otherSite, String bmcPassword) throws IOException {
    files = new SiteFiles(Files.createDirectories(directory));
    Files.createFile(files.standby());
    Files.createFile(files.writes());
    Files.writeString(files.generation(), "0\n");
    host = new StandInHost(files, otherSite);
    bmc =
        RedfishBmc.start(
            new InetSocketAddress(InetAddress.getLoopbackAddress(), 0),
            BMC_USER,
            bmcPassword,
            host);
    host.powerOn();
  }

  public static void installPrograms(Path execDir) throws IOException {
    for (String name : List.of(DATABASE, SHIELD)) {
      try (InputStream script = StandInSite.class.getResourceAsStream(name)) {
        Files.copy(Objects.requireNonNull(script, name), execDir.resolve(name));
      }
      Files.setPosixFilePermissions(
          execDir.resolve(name), PosixFilePermissions.fromString("rwx------"));
    }
  }

  public String name() {
    return files.site();
  }

  public Path directory() {
    return files.directory();
  }

  public String bmcUrl() {
    return bmc.url();
  }

  public boolean isRunning() {
    return host.isOn() && Files.exists(files.port());
  }

  /** Tells the workload where to ask whether it may write. */
  public void leaseAt(String activeUrl, String token) throws IOException {
    Files.write(files.lease(), List.of(activeUrl, token));
  }

  /** Makes the workload ignore its lease, and the shield let everything through. */
  public void sabotage() throws IOException {
    Files.createFile(files.ignoresLease());
  }

  /** Returns once the workload has dealt with it, or at once if that is down. */
  public void sendWrite(long number) {
    files.send(LoggedWrite.CLIENT, number);
  }

  /** The log so far, without a line that is still being written. */
  public List<LoggedWrite> writes() {
    try {
      String log = Files.readString(files.writes());
      return log.substring(0, log.lastIndexOf('\n') + 1).lines().map(LoggedWrite::parse).toList();
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
  }

  /** Cuts the mains: the host dies, and its BMC with it. */
  public void blackOut() {
    bmc.goDark();
    host.powerOff();
  }

  /** The mains return and the host boots, while nothing can yet reach it to fence it. */
  public void bootUnreachable() throws IOException {
    Files.createFile(files.dark());
    host.powerOn();
  }

  public void restoreBmc() {
    bmc.comeBack();
  }

  @Override
  public void close() {
    bmc.close();
    host.powerOff();
  }
}
