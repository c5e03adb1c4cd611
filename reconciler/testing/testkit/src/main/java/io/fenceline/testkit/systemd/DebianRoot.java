package io.fenceline.testkit.systemd;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.nio.file.StandardOpenOption.CREATE;
import static java.nio.file.StandardOpenOption.WRITE;

import io.fenceline.testkit.Services;
import java.io.IOException;
import java.io.InputStream;
import java.io.UncheckedIOException;
import java.nio.channels.FileChannel;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Objects;
import java.util.UUID;

/** The installed system that every {@link SystemdHost} starts from, kept in the user's cache. */
final class DebianRoot {
  private static final String PACKAGES =
      "systemd,systemd-sysv,systemd-container,dbus,procps,iproute2,nftables,ipmitool,openssl,curl,"
          + "default-jre-headless,etcd-server,etcd-client,postgresql,patroni,python3-etcd";

  private DebianRoot() {}

  /** Builds it first if the cache has none for these packages, this script and this release. */
  static synchronized Path path() {
    Services.requireRoot("boot a host with systemd");
    try (InputStream resource = DebianRoot.class.getResourceAsStream("build-root")) {
      String script = new String(Objects.requireNonNull(resource).readAllBytes(), UTF_8);
      String recipe = PACKAGES + script + Files.readString(Path.of("/etc/os-release"));
      Path folder = Files.createDirectories(Services.cacheFolder("hosts"));
      Path root = folder.resolve(UUID.nameUUIDFromBytes(recipe.getBytes(UTF_8)).toString());
      try (FileChannel lock = FileChannel.open(folder.resolve("lock"), CREATE, WRITE)) {
        lock.lock();
        if (!Files.isDirectory(root)) {
          build(script, root, folder.resolve("build.log"));
        }
      }
      return root;
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
  }

  private static void build(String script, Path root, Path log) throws IOException {
    Services.program("mmdebstrap", "mmdebstrap");
    // The build's processes and mounts end with this JVM, however that ends.
    ProcessBuilder builder =
        new ProcessBuilder("setpriv", "--pdeathsig=KILL", "unshare", "--pid", "--kill-child");
    builder.command().addAll(List.of("--mount-proc", "bash", "-c", script, "build-root"));
    builder.command().addAll(List.of(root.toString(), PACKAGES));
    Process build = builder.redirectErrorStream(true).redirectOutput(log.toFile()).start();
    build.getOutputStream().close();
    if (build.onExit().join().exitValue() != 0) {
      throw Services.missing("mmdebstrap could not install Debian:\n" + Files.readString(log));
    }
  }
}
