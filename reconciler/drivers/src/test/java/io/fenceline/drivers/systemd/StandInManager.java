package io.fenceline.drivers.systemd;

import io.fenceline.drivers.TestHost;
import io.fenceline.drivers.support.Subprocess;
import io.fenceline.drivers.support.Systemctl;
import io.fenceline.testkit.Services;
import java.io.IOException;
import java.io.InputStream;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.attribute.PosixFilePermissions;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import java.util.Optional;
import java.util.function.Predicate;
import java.util.stream.Stream;

/** A host in a directory: real unit files and masks, with a script for manager and kernel. */
final class StandInManager implements AutoCloseable {
  static final String UNIT_FILE =
      "[Service]\nExecStart=/bin/true\n[Install]\nWantedBy=multi-user.target\n";

  private final Path root;

  StandInManager(Path root) throws IOException {
    this.root = root;
    for (String directory :
        List.of("etc/systemd/system", "run/systemd/system", "sys/fs/cgroup/system.slice")) {
      Files.createDirectories(root.resolve(directory));
    }
    write("manager/requests", "");
    write("manager/starts", "");
    Files.createSymbolicLink(
        root.resolve("manager/real-systemctl"),
        Services.program("systemctl", "systemd").toRealPath());
    try (InputStream script = StandInManager.class.getResourceAsStream("systemctl")) {
      Files.copy(script, root.resolve("systemctl"));
    }
    Files.setPosixFilePermissions(
        root.resolve("systemctl"), PosixFilePermissions.fromString("rwx------"));
  }

  private Systemctl systemctl() {
    return new Systemctl(() -> Optional.of(root.resolve("systemctl")));
  }

  SystemdDriver driver() {
    return new SystemdDriver(systemctl(), root);
  }

  /** Installs a unit, or for an instance its template, as a package would. */
  void install(String unit) throws IOException {
    write("usr/lib/systemd/system/" + unit.replaceFirst("@.*\\.", "@."), UNIT_FILE);
    write("manager/" + unit + ".load", "loaded\n");
  }

  /** What an operator types. */
  void byHand(String request, String unit) {
    systemctl().run(request, List.of(unit), TestHost.call().deadline()).orThrow();
  }

  /** Tries to start a unit, which the manager may skip or refuse. */
  void tryStart(String unit) {
    systemctl().run("start", List.of(unit), TestHost.call().deadline());
  }

  /** A power cut, and a boot that wants these units. */
  void reboot(String... wanted) throws IOException {
    for (String directory : List.of("run/fenceline", "sys/fs/cgroup/system.slice")) {
      deleteBelow(directory, file -> true);
    }
    deleteBelow("manager", file -> file.toString().matches(".*\\.(active|condition)"));
    systemctl().reload(TestHost.call().deadline()).orThrow();
    Stream.of(wanted).forEach(this::tryStart);
  }

  private void deleteBelow(String directory, Predicate<Path> which) throws IOException {
    try (Stream<Path> files = Files.walk(Files.createDirectories(root.resolve(directory)))) {
      for (Path file : files.skip(1).filter(which).sorted(Comparator.reverseOrder()).toList()) {
        Files.delete(file);
      }
    }
  }

  void enable(String unit) {
    String real = root.resolve("manager/real-systemctl").toString();
    new Subprocess("systemctl", List.of(real, "--root", root.toString(), "enable", unit))
        .run(TestHost.call().deadline())
        .orThrow();
  }

  /** Overrides what {@code show} prints. */
  void report(String unit, String... properties) throws IOException {
    write("manager/" + unit + ".more", String.join("\n", properties) + "\n");
  }

  Path flag(String name) throws IOException {
    return write("manager/" + name, "");
  }

  boolean runs(String unit) {
    return Files.exists(root.resolve("sys/fs/cgroup/system.slice").resolve(unit));
  }

  boolean isMasked(String unit) {
    return Files.isSymbolicLink(root.resolve("etc/systemd/system").resolve(unit));
  }

  List<String> starts() throws IOException {
    return Files.readAllLines(root.resolve("manager/starts"));
  }

  /** The changes asked for since the last call of this. */
  List<String> takeRequests() throws IOException {
    List<String> requests = new ArrayList<>(Files.readAllLines(root.resolve("manager/requests")));
    write("manager/requests", "");
    return requests;
  }

  /** JUnit warns of each link that leaves a temporary directory, as a mask does. */
  @Override
  public void close() throws IOException {
    try (Stream<Path> files = Files.walk(root)) {
      for (Path link : files.filter(Files::isSymbolicLink).toList()) {
        Files.delete(link);
      }
    }
  }

  Path write(String path, String text) throws IOException {
    Files.createDirectories(root.resolve(path).getParent());
    return Files.writeString(root.resolve(path), text);
  }
}
