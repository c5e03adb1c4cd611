package io.fenceline.drivers.systemd;

import io.fenceline.driver.ConfigurationException;
import io.fenceline.driver.DeviceException;
import io.fenceline.drivers.support.DeviceText;
import java.io.IOException;
import java.nio.file.DirectoryStream;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.stream.Stream;

/**
 * Asks the kernel which processes a service has. With KillMode=none or process, systemd reports a
 * service as stopped while its child processes still write.
 */
final class ControlGroups {
  private final Path mount;

  ControlGroups(Path root) {
    this.mount = root.resolve("sys/fs/cgroup");
  }

  /** Looks in every slice, as a masked unit no longer says which is its own. */
  List<String> processesOf(String unit) {
    Path hierarchy =
        Stream.of(mount, mount.resolve("unified"), mount.resolve("systemd"))
            .filter(directory -> Files.isDirectory(directory.resolve("system.slice")))
            .findFirst()
            .orElseThrow(
                () ->
                    new ConfigurationException(
                        "the manager's control groups are not in "
                            + mount
                            + ": run the node on the host itself"));
    List<String> processes = new ArrayList<>();
    collect(hierarchy, unit, false, processes);
    return processes;
  }

  private static void collect(Path group, String unit, boolean inside, List<String> processes) {
    try (DirectoryStream<Path> children = Files.newDirectoryStream(group, Files::isDirectory)) {
      if (inside && !isThreaded(group)) {
        processes.addAll(Files.readAllLines(group.resolve("cgroup.procs")));
      }
      for (Path child : children) {
        String name = child.getFileName().toString();
        // The manager puts an underscore before a name that the kernel might take for its own.
        boolean own = inside || name.equals(unit) || name.equals("_" + unit);
        if (own || name.endsWith(".slice")) {
          collect(child, unit, own, processes);
        }
      }
    } catch (IOException e) {
      // A group that has just been removed was empty, which is no error.
      if (!Files.notExists(group)) {
        throw new DeviceException(
            "cannot read the control group " + group + ": " + DeviceText.messageOf(e));
      }
    }
  }

  /** The kernel refuses to list such a group's processes, and lists them in a group above it. */
  private static boolean isThreaded(Path group) throws IOException {
    Path type = group.resolve("cgroup.type");
    return Files.exists(type) && Files.readString(type).strip().equals("threaded");
  }
}
