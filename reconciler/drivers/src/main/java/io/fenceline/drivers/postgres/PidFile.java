package io.fenceline.drivers.postgres;

import io.fenceline.drivers.support.ProcessTable;
import java.nio.file.Path;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.stream.Stream;

/** What a server recorded in {@code postmaster.pid}. A crash leaves the file behind. */
record PidFile(long pid, List<String> lines) {
  static Optional<PidFile> read(DataDirectory directory) {
    return directory
        .read("postmaster.pid")
        .map(text -> text.lines().map(String::strip).toList())
        .filter(lines -> !lines.isEmpty() && lines.get(0).matches("\\d{1,10}"))
        .map(lines -> new PidFile(Long.parseLong(lines.get(0)), lines));
  }

  /** The file of a server that is running now. */
  static Optional<PidFile> live(DataDirectory directory) {
    return read(directory).filter(file -> serves(file.pid(), directory));
  }

  /**
   * Whether a process is a PostgreSQL of this directory. After a reboot, the pid in the file may
   * belong to any other process.
   */
  static boolean serves(long pid, DataDirectory directory) {
    return ProcessTable.find(pid)
            .filter(process -> Set.of("postgres", "postmaster").contains(process.name()))
            .isPresent()
        && directory.isAt(Path.of("/proc/" + pid + "/cwd"));
  }

  /** Whether a signal or a debugger has stopped the postmaster. Its sessions then still answer. */
  boolean frozen() {
    return ProcessTable.find(pid).filter(ProcessTable.Entry::stopped).isPresent();
  }

  /** Empty in the first moments of a start. */
  String port() {
    return line(3);
  }

  /**
   * Where to connect. A Unix socket is preferred, since the directory's owner usually needs no
   * password there.
   */
  Optional<String> address() {
    String listen =
        switch (line(5)) {
          case "*", "0.0.0.0" -> "127.0.0.1";
          case "::" -> "::1";
          default -> line(5);
        };
    return Stream.of(line(4), listen).filter(address -> !address.isEmpty()).findFirst();
  }

  boolean starting() {
    return line(7).isEmpty() || line(7).equals("starting");
  }

  boolean ready() {
    return line(7).equals("ready");
  }

  /** Whether it is a standby with hot_standby off. */
  boolean refusesQueries() {
    return line(7).equals("standby");
  }

  boolean stopping() {
    return line(7).equals("stopping");
  }

  private String line(int index) {
    return index < lines.size() ? lines.get(index) : "";
  }
}
