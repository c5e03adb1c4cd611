package io.fenceline.server.release;

import static java.nio.file.StandardOpenOption.APPEND;
import static java.nio.file.StandardOpenOption.CREATE;
import static java.nio.file.StandardOpenOption.SYNC;

import io.fenceline.model.plan.PlanName;
import io.fenceline.support.DaemonThreads;
import io.fenceline.support.Printable;
import io.fenceline.support.UserException;
import java.io.IOException;
import java.nio.channels.FileChannel;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.attribute.PosixFilePermissions;
import java.time.Instant;
import java.time.temporal.ChronoUnit;
import java.util.List;
import java.util.concurrent.Executors;
import java.util.concurrent.ScheduledExecutorService;
import java.util.concurrent.TimeUnit;
import java.util.function.Consumer;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Who ran {@code fenceline release} on this host, when and why, one line for each plan. It is a
 * file beside the journal, because only the node may write to that.
 */
public final class ReleaseLog {
  private static final long POLL_SECONDS = 5;

  private final Path dataDir;
  private final Path file;

  /** Holds the last line that a node has logged, so that a restart repeats none. */
  private final Path lastLogged;

  public ReleaseLog(Path dataDir) {
    this.dataDir = dataDir;
    this.file = dataDir.resolve("releases.log");
    this.lastLogged = dataDir.resolve("releases.seen");
  }

  /** Copies new lines to the node's log, now and until it is closed. */
  public AutoCloseable follow() {
    Logger log = LoggerFactory.getLogger(ReleaseLog.class);
    ScheduledExecutorService thread =
        Executors.newSingleThreadScheduledExecutor(DaemonThreads.named("release-log"));
    var unused =
        thread.scheduleWithFixedDelay(
            () -> {
              try {
                readNew(line -> log.warn("{}", line));
              } catch (IOException e) {
                log.warn("cannot follow {}: {}", file, UserException.reason(e));
              }
            },
            0,
            POLL_SECONDS,
            TimeUnit.SECONDS);
    return thread::shutdown;
  }

  Path file() {
    return file;
  }

  /** Returns once the line is on disk. */
  void append(PlanName plan, String who, String why) throws IOException {
    String line =
        "%s %s ran fenceline release for %s: %s"
            .formatted(
                Instant.now().truncatedTo(ChronoUnit.MILLIS),
                who,
                plan,
                why.isBlank() ? "no reason was given" : why);
    Files.writeString(file, Printable.line(line) + "\n", CREATE, APPEND, SYNC);
    // Root may write it for a node that runs as another user. The directory keeps others out.
    Files.setPosixFilePermissions(file, PosixFilePermissions.fromString("rw-r--r--"));
    try (FileChannel directory = FileChannel.open(dataDir)) {
      directory.force(true);
    }
  }

  void readNew(Consumer<String> reader) throws IOException {
    if (Files.notExists(file)) {
      return;
    }
    List<String> lines = Files.readAllLines(file);
    int first = Files.exists(lastLogged) ? lines.lastIndexOf(Files.readString(lastLogged)) + 1 : 0;
    if (first < lines.size()) {
      lines.subList(first, lines.size()).forEach(reader);
      Files.writeString(lastLogged, lines.get(lines.size() - 1));
    }
  }
}
