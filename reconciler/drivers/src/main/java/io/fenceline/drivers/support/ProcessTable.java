package io.fenceline.drivers.support;

import static java.nio.charset.StandardCharsets.ISO_8859_1;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Optional;

/** What Linux's {@code /proc} says of a process, beyond what {@link ProcessHandle} does. */
public final class ProcessTable {
  private ProcessTable() {}

  /**
   * A live process; a zombie has no entry.
   *
   * @param stopped whether a signal or a debugger has stopped it
   */
  public record Entry(String name, boolean stopped, long parent, long session) {}

  /** One of a process's files, a character for each byte; empty if it cannot be read. */
  public static String read(long pid, String file) {
    try {
      return Files.readString(Path.of("/proc/" + pid, file), ISO_8859_1);
    } catch (IOException goneOrHidden) {
      return "";
    }
  }

  /** A value from a file of "name: value" lines, such as {@code status}; empty if there is none. */
  public static String field(long pid, String file, String name) {
    return read(pid, file)
        .lines()
        .filter(line -> line.startsWith(name + ":"))
        .map(line -> line.substring(name.length() + 1).strip())
        .findFirst()
        .orElse("");
  }

  /** The processes that were started with this variable in their environment. */
  public static List<ProcessHandle> withVariable(String name, String value) {
    String entry = "\0" + name + "=" + value + "\0";
    return ProcessHandle.allProcesses()
        .filter(process -> ("\0" + read(process.pid(), "environ")).contains(entry))
        .toList();
  }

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
              new Entry(
                  stat.substring(stat.indexOf('(') + 1, nameEnd),
                  fields[0].equalsIgnoreCase("T"),
                  Long.parseLong(fields[1]),
                  Long.parseLong(fields[3])));
    } catch (IOException gone) {
      return Optional.empty();
    }
  }
}
