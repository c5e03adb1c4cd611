package io.fenceline.drivers.systemd;

import io.fenceline.drivers.support.HostFiles;
import io.fenceline.drivers.support.Systemctl.SystemdUnit;
import java.nio.file.Files;
import java.nio.file.Path;

/**
 * Keeps a service from starting where it cannot be masked, because its own unit file is in
 * /etc/systemd/system. The drop-in has an assertion that fails for as long as the drop-in exists.
 */
final class FenceDropIn {
  enum State {
    ABSENT,
    ON_DISK,
    LOADED
  }

  private final String path;
  private final Path file;

  FenceDropIn(String service, Path root) {
    path = "etc/systemd/system/" + service + ".d/zz-fenceline-fence.conf";
    file = root.resolve(path);
  }

  State stateIn(SystemdUnit unit) {
    if (!Files.exists(file)) {
      return State.ABSENT;
    }
    return unit.units("DropInPaths").contains("/" + path) ? State.LOADED : State.ON_DISK;
  }

  void write() {
    HostFiles.write(
        file,
        """
        # Written by Fenceline. This site is fenced, and the unit cannot start until it is promoted.
        [Unit]
        AssertPathExists=!/%s
        """
            .formatted(path));
  }

  boolean delete() {
    return HostFiles.delete(file);
  }
}
