package io.fenceline.drivers.systemd;

import io.fenceline.driver.Deadline;
import io.fenceline.driver.DeviceException;
import io.fenceline.drivers.support.DeviceText;
import io.fenceline.drivers.support.FenceRecord;
import io.fenceline.drivers.support.HostFiles;
import io.fenceline.drivers.support.StartGateLock;
import java.io.IOException;
import java.nio.file.DirectoryStream;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.HashSet;
import java.util.List;
import java.util.Set;
import java.util.function.Supplier;
import java.util.stream.Stream;

/**
 * The files of a service's start gate. A drop-in on the service, and on each listed trigger, makes
 * systemd skip its start unless a permit exists under /run, which a reboot empties.
 */
final class SystemdGateFiles {
  /** Drop-ins apply in the order of their names, and a later one could clear the condition. */
  private static final String DROP_IN = "zz-fenceline-gate.conf";

  private static final String HEADER =
      """
      # Written by Fenceline. After a reboot this unit starts only once the node permits it.
      # "fenceline release PLAN" removes this file.
      [Unit]
      """;

  private static final String RUNTIME = "run/fenceline/systemd/";

  private final Path unitDirectory;
  private final Path serviceDropIn;
  private final List<Path> dropIns;
  private final String condition;
  private final Path permit;
  private final Path pendingStart;
  private final Path lock;
  private final FenceRecord fenceRecord;

  SystemdGateFiles(String service, List<String> triggers, Path root) {
    unitDirectory = root.resolve("etc/systemd/system");
    serviceDropIn = dropInOf(service);
    dropIns = Stream.concat(Stream.of(service), triggers.stream()).map(this::dropInOf).toList();
    condition = "ConditionPathExists=/" + RUNTIME + service + ".permit\n";
    permit = root.resolve(RUNTIME + service + ".permit");
    pendingStart = root.resolve(RUNTIME + service + ".start");
    lock = root.resolve(RUNTIME + service + ".lock");
    Path record = serviceDropIn.resolveSibling("fenceline.generation");
    fenceRecord =
        new FenceRecord(
            record, () -> HostFiles.read(record), text -> HostFiles.write(record, text));
  }

  FenceRecord fenceRecord() {
    return fenceRecord;
  }

  /** Runs work under the lock that orders this service's fences and permits. */
  <T> T locked(Deadline deadline, Supplier<T> work) {
    HostFiles.createDirectory(HostFiles.directoryOf(lock));
    return StartGateLock.withLock(lock, deadline, work);
  }

  boolean gatesService() {
    return Files.exists(serviceDropIn);
  }

  /** Whether the service and its listed triggers have the drop-in, and no other unit has. */
  boolean isComplete() {
    return installedDropIns().equals(Set.copyOf(dropIns));
  }

  boolean isAbsent() {
    return installedDropIns().isEmpty();
  }

  void install() {
    dropIns.forEach(dropIn -> HostFiles.write(dropIn, HEADER + condition));
    installedDropIns().stream().filter(file -> !dropIns.contains(file)).forEach(HostFiles::delete);
  }

  void uninstall() {
    installedDropIns().forEach(HostFiles::delete);
  }

  boolean hasPermit() {
    return Files.exists(permit);
  }

  void writePermit() {
    HostFiles.write(permit, "");
  }

  void deletePermit() {
    HostFiles.delete(permit);
  }

  /** Whether a permit was written by a call that ended before it had started the units. */
  boolean isStartPending() {
    return Files.exists(pendingStart);
  }

  void setStartPending(boolean pending) {
    if (pending) {
      HostFiles.write(pendingStart, "");
    } else {
      HostFiles.delete(pendingStart);
    }
  }

  private Path dropInOf(String unit) {
    return unitDirectory.resolve(unit + ".d").resolve(DROP_IN);
  }

  /** Looks at every unit, because the plan may once have listed other triggers. */
  private Set<Path> installedDropIns() {
    Set<Path> found = new HashSet<>();
    try (DirectoryStream<Path> directories = Files.newDirectoryStream(unitDirectory, "*.d")) {
      for (Path directory : directories) {
        Path file = directory.resolve(DROP_IN);
        if (Files.exists(file) && HostFiles.read(file).orElse("").endsWith(condition)) {
          found.add(file);
        }
      }
    } catch (IOException e) {
      throw new DeviceException("cannot list " + unitDirectory + ": " + DeviceText.messageOf(e));
    }
    return found;
  }
}
