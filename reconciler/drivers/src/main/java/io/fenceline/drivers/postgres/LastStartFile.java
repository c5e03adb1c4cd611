package io.fenceline.drivers.postgres;

import io.fenceline.driver.DeviceException;
import io.fenceline.driver.Host;
import io.fenceline.drivers.support.HostFiles;
import java.nio.file.Path;
import java.util.Optional;
import org.jspecify.annotations.Nullable;
import tools.jackson.core.JacksonException;
import tools.jackson.databind.json.JsonMapper;

/**
 * Keeps a server's {@link LastStart} through a restart of the node or the host. The file is in the
 * node's own directory. In the data directory, backups would copy its secrets, and PostgreSQL's
 * user could name any unit for root to stop.
 */
final class LastStartFile {
  private final Optional<Path> file;
  private @Nullable LastStart known;

  LastStartFile(Host host, DataDirectory directory) {
    this.file = directory.fileOfNode(host, ".json");
  }

  /** Another device may have written the file, since a changed plan opens a new one. */
  synchronized LastStart read() {
    if (known != null) {
      return known;
    }
    try {
      return file.flatMap(HostFiles::read)
          .map(text -> JsonMapper.shared().readValue(text, LastStart.class))
          .orElse(LastStart.UNKNOWN);
    } catch (DeviceException | JacksonException damaged) {
      // The server must still start. The file is replaced once it runs.
      return LastStart.UNKNOWN;
    }
  }

  synchronized void write(LastStart start) {
    try {
      file.ifPresent(
          path -> HostFiles.writePrivate(path, JsonMapper.shared().writeValueAsString(start)));
      known = file.isPresent() ? null : start;
    } catch (DeviceException diskFull) {
      known = start;
    }
  }
}
