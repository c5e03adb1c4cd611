package io.fenceline.server.release;

import static java.nio.file.LinkOption.NOFOLLOW_LINKS;
import static java.nio.file.StandardOpenOption.CREATE;
import static java.nio.file.StandardOpenOption.SYNC;
import static java.nio.file.StandardOpenOption.TRUNCATE_EXISTING;
import static java.nio.file.StandardOpenOption.WRITE;

import io.fenceline.engine.store.RecordCodec;
import io.fenceline.engine.store.UnreadableRecordException;
import io.fenceline.model.command.Command;
import io.fenceline.model.plan.PlanName;
import io.fenceline.model.plan.SiteName;
import io.fenceline.support.NameSyntax;
import java.io.IOException;
import java.nio.channels.FileChannel;
import java.nio.file.Files;
import java.nio.file.NoSuchFileException;
import java.nio.file.Path;
import java.nio.file.StandardCopyOption;
import java.nio.file.attribute.PosixFileAttributeView;
import java.time.Duration;
import java.time.Instant;
import java.util.Optional;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * The records of {@code relax --local} in a node's data directory, one file for each plan. They are
 * beside the journal, because only the node may write to that.
 *
 * <p>Each plan also has a lock, which the command and the node share. Whoever changes the
 * database's setting or the record holds it, so neither can undo what the other is doing.
 */
final class RelaxRecords {
  /** The wall clock is used because the time must outlast a reboot. */
  record Entry(SiteName site, String who, String why, String tag, Instant until) {
    Duration timeLeft() {
      long millis = Duration.between(Instant.now(), until).toMillis();
      return Duration.ofMillis(Math.max(0, Math.min(millis, Command.Relax.MAX_SECONDS * 1000)));
    }
  }

  /** Closing any channel of a file drops the process's lock on it, so only one may be open. */
  private static final Set<Path> LOCKED = ConcurrentHashMap.newKeySet();

  private final Path dataDir;
  private final Path records;
  private final Path locks;

  RelaxRecords(Path dataDir) {
    this.dataDir = dataDir.toAbsolutePath().normalize();
    this.records = this.dataDir.resolve("relaxed");
    this.locks = this.dataDir.resolve("locks");
  }

  Path file(PlanName plan) {
    return records.resolve(plan.value());
  }

  Set<PlanName> plans() throws IOException {
    if (Files.notExists(records)) {
      return Set.of();
    }
    try (Stream<Path> files = Files.list(records)) {
      return files
          .map(file -> file.getFileName().toString())
          .filter(NameSyntax::isName)
          .map(PlanName::new)
          .collect(Collectors.toUnmodifiableSet());
    }
  }

  Optional<Entry> read(PlanName plan) throws IOException {
    try {
      return Optional.of(
          RecordCodec.decode(file(plan).toString(), Files.readString(file(plan)), Entry.class));
    } catch (NoSuchFileException e) {
      return Optional.empty();
    } catch (UnreadableRecordException e) {
      throw new IOException(e.getMessage(), e);
    }
  }

  /** Returns once the record is on disk. */
  void write(PlanName plan, Entry entry) throws IOException {
    createDirectory(records);
    Path partial = records.resolve("." + plan);
    Files.writeString(
        partial, RecordCodec.encode(entry), CREATE, WRITE, TRUNCATE_EXISTING, SYNC, NOFOLLOW_LINKS);
    giveToNode(partial);
    Files.move(partial, file(plan), StandardCopyOption.ATOMIC_MOVE);
    sync(records);
    sync(dataDir);
  }

  void delete(PlanName plan) throws IOException {
    Files.deleteIfExists(file(plan));
    sync(records);
  }

  /** Null while another thread or process holds the plan's lock. */
  @Nullable Lock tryLock(PlanName plan) throws IOException {
    Path file = locks.resolve(plan.value());
    if (!LOCKED.add(file)) {
      return null;
    }
    Lock lock = new Lock(file);
    boolean held = false;
    try {
      createDirectory(locks);
      lock.channel = FileChannel.open(file, CREATE, WRITE, NOFOLLOW_LINKS);
      giveToNode(file);
      held = lock.channel.tryLock() != null;
      return held ? lock : null;
    } finally {
      if (!held) {
        lock.close();
      }
    }
  }

  /** A plan's lock. The end of the process releases it too. */
  static final class Lock implements AutoCloseable {
    private final Path file;
    private @Nullable FileChannel channel;

    private Lock(Path file) {
      this.file = file;
    }

    @Override
    public void close() {
      try {
        if (channel != null) {
          channel.close();
        }
      } catch (IOException e) {
        // The descriptor is gone all the same, and the lock with it.
      } finally {
        LOCKED.remove(file);
      }
    }
  }

  private void createDirectory(Path directory) throws IOException {
    Files.createDirectories(directory);
    giveToNode(directory);
  }

  /** Root may run the command for a node that runs as another user. */
  private void giveToNode(Path path) throws IOException {
    if (System.getProperty("user.name").equals("root")) {
      Files.getFileAttributeView(path, PosixFileAttributeView.class, NOFOLLOW_LINKS)
          .setOwner(Files.getOwner(dataDir));
    }
  }

  private static void sync(Path directory) throws IOException {
    try (FileChannel channel = FileChannel.open(directory)) {
      channel.force(true);
    }
  }
}
