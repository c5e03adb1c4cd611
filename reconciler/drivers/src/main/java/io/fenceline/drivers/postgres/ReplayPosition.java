package io.fenceline.drivers.postgres;

import io.fenceline.driver.Deadline;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Comparator;
import java.util.Optional;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.Stream;

/** How far a standby has replayed, also while it does not accept connections yet. */
final class ReplayPosition {
  private static final Pattern SEGMENT = Pattern.compile("[0-9A-F]{8}([0-9A-F]{8})([0-9A-F]{8})");

  private ReplayPosition() {}

  /** Without SQL, it is the start of the oldest WAL segment that the server has open. */
  static Optional<Lsn> of(PostgresInstance instance, Deadline deadline) {
    Optional<PidFile> server = PidFile.live(instance.directory());
    if (server.filter(PidFile::ready).isPresent()) {
      return Optional.of(instance.server().state(deadline).end());
    }
    return server.flatMap(file -> ProcessHandle.of(file.pid())).stream()
        .flatMap(ProcessHandle::children)
        .flatMap(
            child ->
                Stream.ofNullable(Path.of("/proc/" + child.pid() + "/fd").toFile().listFiles()))
        .flatMap(Stream::of)
        .flatMap(descriptor -> segmentStart(descriptor.toPath()).stream())
        .min(Comparator.comparingLong(Lsn::bytes));
  }

  private static Optional<Lsn> segmentStart(Path descriptor) {
    try {
      Matcher name =
          SEGMENT.matcher(String.valueOf(Files.readSymbolicLink(descriptor).getFileName()));
      return name.matches()
          ? Optional.of(
              new Lsn(
                  (Long.parseLong(name.group(1), 16) << 32)
                      + Long.parseLong(name.group(2), 16) * Files.size(descriptor)))
          : Optional.empty();
    } catch (IOException closedMeanwhile) {
      return Optional.empty();
    }
  }
}
