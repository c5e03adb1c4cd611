package io.fenceline.drivers.support;

import static java.nio.charset.StandardCharsets.ISO_8859_1;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Optional;

/** What Linux's {@code /proc} says of a process, beyond what {@link ProcessHandle} does. */
public final class ProcessTable {
  private static final int MAX_SWEEPS = 10;

  private ProcessTable() {}

  /** A process that still runs, which a zombie does not. */
  public record Entry(String name, long session) {}

  public static Optional<Entry> find(long pid) {
    try {
      String stat = Files.readString(Path.of("/proc/" + pid + "/stat"), ISO_8859_1);
      int nameEnd = stat.lastIndexOf(')');
      if (nameEnd < 0) {
        return Optional.empty();
      }
      String[] fields = stat.substring(nameEnd + 2).split(" ", 5);
      return fields[0].equals("Z") || fields[0].equals("X")
          ? Optional.empty()
          : Optional.of(
              new Entry(stat.substring(stat.indexOf('(') + 1, nameEnd), Long.parseLong(fields[3])));
    } catch (IOException gone) {
      return Optional.empty();
    }
  }

  /** Sweeps more than once, since a member may fork while the others are killed. */
  static void killSession(long session) {
    for (int sweep = 0; sweep < MAX_SWEEPS; sweep++) {
      List<ProcessHandle> members =
          ProcessHandle.allProcesses()
              .filter(
                  process ->
                      find(process.pid()).filter(entry -> entry.session() == session).isPresent())
              .toList();
      if (members.isEmpty()) {
        return;
      }
      members.forEach(ProcessHandle::destroyForcibly);
    }
  }
}
