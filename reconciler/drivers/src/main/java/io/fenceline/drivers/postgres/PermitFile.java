package io.fenceline.drivers.postgres;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.fenceline.driver.ConfigurationException;
import io.fenceline.driver.Deadline;
import io.fenceline.driver.DeviceException;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.StandardCopyOption;
import java.nio.file.StandardOpenOption;
import java.nio.file.attribute.PosixFilePermissions;
import java.util.List;
import java.util.Optional;
import java.util.UUID;
import java.util.regex.Pattern;

/**
 * The start gate itself. {@code postgresql.conf} includes a file under {@code /run}, and PostgreSQL
 * refuses to start if an included file is missing. A reboot empties {@code /run}, so the server
 * stays down until the node writes the file again.
 *
 * <p>The file is named after the data directory. A base backup copies the source's include line,
 * and the name shows that the line is another server's and must be replaced.
 */
final class PermitFile {
  /** Root can write the first. PostgreSQL's packages make the second for its user at each boot. */
  static final List<Path> DIRECTORIES = List.of(Path.of("/run"), Path.of("/run/postgresql"));

  private static final String PREFIX = "fenceline-must-permit-postgres-to-start.";
  private static final Pattern INCLUDE_LINE =
      Pattern.compile(
          "(?m)^[ \\t]*include[ \\t=]*'([^'\\n]*/"
              + Pattern.quote(PREFIX)
              + "\\w+\\.conf)'[^\\n]*\\n?");
  private static final String TEXT =
      "# Fenceline permits this PostgreSQL server to start until the next reboot.\n";
  private static final String START_DUE = "# The node has yet to start it.\n";

  private final PostgresSettings settings;
  private final DataDirectory directory;
  private final List<Path> candidateDirectories;

  PermitFile(PostgresSettings settings, DataDirectory directory, List<Path> candidateDirectories) {
    this.settings = settings;
    this.directory = directory;
    this.candidateDirectories = candidateDirectories;
  }

  PostgresqlConf config() {
    return PostgresqlConf.of(settings, directory);
  }

  /** The permits that the configuration includes, this server's or another's. */
  List<String> includedPermits() {
    return INCLUDE_LINE.matcher(config().read()).results().map(line -> line.group(1)).toList();
  }

  /** Configuration text without the line of any server's permit. */
  static String withoutIncludeLines(String text) {
    return INCLUDE_LINE.matcher(text).replaceAll("");
  }

  /** Whether the configuration includes this server's permit and no other. */
  boolean isInstalled() {
    return includedPermits().equals(List.of(file().toString()));
  }

  boolean isGranted() {
    return Files.exists(file());
  }

  /** Whether it was granted to a stopped server, which the node has not started since. */
  boolean isStartDue() {
    return isGranted()
        && new DataDirectory(permitDirectory()).read(name()).orElse("").contains(START_DUE);
  }

  /** Lets the server start, and leaves nothing for the node to do. */
  void grant() {
    write(false);
  }

  /** Lets a stopped server start, and records that the node has yet to start it. */
  void grantWithStartDue() {
    write(true);
  }

  private void write(boolean startDue) {
    if (isGranted() && isStartDue() == startDue) {
      return;
    }
    Path temporary = permitDirectory().resolve(name() + ".tmp");
    try {
      Files.deleteIfExists(temporary);
      Files.writeString(
          temporary, TEXT + (startDue ? START_DUE : ""), StandardOpenOption.CREATE_NEW);
      Files.setPosixFilePermissions(temporary, PosixFilePermissions.fromString("rw-r--r--"));
      Files.move(temporary, file(), StandardCopyOption.ATOMIC_MOVE);
    } catch (IOException e) {
      throw new DeviceException("cannot write " + file() + ": " + e);
    }
  }

  /**
   * Adds the include line, and removes any other server's. Grant the permit first if the server is
   * running, or its next reload would fail.
   */
  void install() {
    if (isInstalled()) {
      return;
    }
    Optional<PidFile> server = PidFile.live(directory);
    if (server.isPresent()
        && !Files.exists(Path.of("/proc/" + server.get().pid() + "/root" + file()))) {
      throw new ConfigurationException(
          "PostgreSQL cannot see "
              + file()
              + ": give it and the node the same "
              + permitDirectory());
    }
    PostgresqlConf config = config();
    config.write(
        "include '"
            + file()
            + "' # Written by the Fenceline node after each boot. Delete this line in a restored backup.\n"
            + withoutIncludeLines(config.read()));
  }

  /** Grants the permit for a start that the driver itself makes, if a gate is installed. */
  void grantIfGated(Deadline deadline) {
    if (!includedPermits().isEmpty()) {
      // Grant before taking the lock, so that a stuck lock cannot keep a fenced server from
      // restarting as a standby.
      grant();
      if (!isInstalled()) {
        directory.runLocked(
            deadline,
            () -> {
              // The gate may have been removed during the wait for the lock.
              if (!includedPermits().isEmpty()) {
                install();
              }
            });
      }
    }
  }

  /**
   * Removes the include line before the file. A server whose included file is missing ignores
   * reloads.
   */
  void remove() {
    if (!includedPermits().isEmpty()) {
      PostgresqlConf config = config();
      config.write(withoutIncludeLines(config.read()));
    }
    candidateDirectories.stream()
        .filter(Files::isWritable)
        .forEach(place -> new DataDirectory(place).delete(name()));
  }

  private Path file() {
    return permitDirectory().resolve(name());
  }

  private String name() {
    UUID server = UUID.nameUUIDFromBytes(directory.realPath().toString().getBytes(UTF_8));
    return PREFIX + Long.toHexString(server.getMostSignificantBits()) + ".conf";
  }

  private Path permitDirectory() {
    return candidateDirectories.stream()
        .filter(Files::isWritable)
        .findFirst()
        .orElseThrow(
            () ->
                new ConfigurationException(
                    "the node can write a start permit in none of "
                        + candidateDirectories
                        + ": run it as root, or have systemd-tmpfiles make the last of them for its user"));
  }
}
