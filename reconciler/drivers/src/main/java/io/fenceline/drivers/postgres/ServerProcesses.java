package io.fenceline.drivers.postgres;

import io.fenceline.driver.Deadline;
import io.fenceline.driver.DeviceException;
import java.io.File;
import java.time.Duration;
import java.util.List;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** Finds every PostgreSQL process of a data directory, including those whose postmaster is gone. */
final class ServerProcesses {
  /** Two changes within a file system's time resolution can have the same modification time. */
  private static final long TIME_RESOLUTION_MILLIS = 2000;

  private static final Duration SEARCH_INTERVAL = Duration.ofSeconds(30);

  private final DataDirectory directory;
  private volatile @Nullable EmptySearch lastEmptySearch;

  private record EmptySearch(long directoryModified, Deadline expiry) {}

  ServerProcesses(DataDirectory directory) {
    this.directory = directory;
  }

  /**
   * Whether any process remains. Once none does, a new one must first create postmaster.pid, which
   * modifies the directory. So the host's processes are not searched again while it is unchanged.
   */
  boolean any() {
    long modified = directory.path().toFile().lastModified();
    EmptySearch last = lastEmptySearch;
    if (last != null && last.directoryModified() == modified && !last.expiry().expired()) {
      return false;
    }
    boolean settled = System.currentTimeMillis() - modified > TIME_RESOLUTION_MILLIS;
    if (PidFile.live(directory).isPresent() || !search().isEmpty()) {
      return true;
    }
    lastEmptySearch = settled ? new EmptySearch(modified, Deadline.after(SEARCH_INTERVAL)) : null;
    return false;
  }

  /** Sends SIGKILL to each, and returns whether there was none. */
  boolean kill() {
    List<Long> left = search();
    left.forEach(pid -> ProcessHandle.of(pid).ifPresent(ProcessHandle::destroyForcibly));
    return left.isEmpty();
  }

  List<Long> search() {
    String[] names = new File("/proc").list();
    if (names == null) {
      throw new DeviceException("cannot list the processes in /proc");
    }
    return Stream.of(names)
        .filter(name -> Character.isDigit(name.charAt(0)))
        .map(Long::valueOf)
        .filter(pid -> PidFile.serves(pid, directory))
        .toList();
  }
}
