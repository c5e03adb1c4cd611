package io.fenceline.stores.sqlite;

import io.fenceline.engine.port.Journal;
import io.fenceline.engine.port.Transaction;
import java.io.IOException;
import java.nio.charset.StandardCharsets;
import java.nio.file.FileSystemException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.sql.Connection;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.sql.Statement;
import java.time.Duration;
import java.util.Collections;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import org.jspecify.annotations.Nullable;

/** A node's journal. A write that could not be synced fails with an {@link IOException}. */
public final class SqliteJournal implements Journal {
  private record Pending(List<Transaction.Write> writes, CompletableFuture<Void> synced) {}

  /** With this much free space the disk is not tested. */
  private static final long AMPLE_BYTES = 4 * 1024 * 1024;

  /** Room for the writes of a failover. */
  private static final int NEEDED_BYTES = 256 * 1024;

  /** A failing disk shows only in a write, so one is made at least this often. */
  private static final Duration TEST_WRITE_INTERVAL = Duration.ofMinutes(1);

  private final Path file;
  private final SqliteDatabase database;
  private final Map<String, String> contents = new LinkedHashMap<>();
  private final DiskThread<Pending> disk = new DiskThread<>("journal", this::writeGroup);

  /** In {@link System#nanoTime}. Only the disk thread uses it. */
  private long testWriteDue = System.nanoTime();

  private SqliteJournal(Path file, SqliteDatabase database) {
    this.file = file;
    this.database = database;
  }

  /**
   * Opens the file, or creates it.
   *
   * @throws IOException with a message for operators, if it is in use, damaged or too new
   */
  public static SqliteJournal open(Path file) throws IOException {
    SqliteDatabase database = SqliteDatabase.open(file, SqliteFile.Kind.JOURNAL);
    SqliteJournal journal = new SqliteJournal(file, database);
    try {
      database
          .range("", null, Integer.MAX_VALUE)
          .forEach(e -> journal.contents.put(e.key(), e.value()));
      return journal;
    } catch (SQLException e) {
      journal.close();
      throw new IOException("cannot read the journal " + file + ": " + e.getMessage(), e);
    }
  }

  /** The contents of a journal that a running node may have open. It changes nothing. */
  public static Map<String, String> read(Path path) throws IOException {
    Path file = path.toRealPath();
    long reached = DatabaseLock.readLastRevision(SqliteFile.sibling(file, ".lock"));
    try (Connection connection = SqliteFile.openToRead(file, SqliteFile.Kind.JOURNAL);
        Statement sql = connection.createStatement()) {
      try (ResultSet head = sql.executeQuery("SELECT revision FROM head")) {
        SqliteFile.checkRevision(file, head.next() ? head.getLong(1) : 0, reached);
      }
      Map<String, String> found = new LinkedHashMap<>();
      try (ResultSet rows = sql.executeQuery("SELECT key, value FROM entries")) {
        while (rows.next()) {
          found.put(new String(rows.getBytes(1), StandardCharsets.UTF_8), rows.getString(2));
        }
      }
      return found;
    } catch (SQLException e) {
      throw new IOException(SqliteFile.cause(e, SqliteFile.Kind.JOURNAL), e);
    }
  }

  @Override
  public Map<String, String> contents() {
    return Collections.unmodifiableMap(contents);
  }

  @Override
  public CompletableFuture<Void> write(List<Transaction.Write> writes) {
    Pending pending = new Pending(List.copyOf(writes), new CompletableFuture<>());
    if (!disk.write(pending)) {
      fail(pending, DiskThread.REFUSED);
    }
    return pending.synced();
  }

  @Override
  public CompletableFuture<Optional<String>> findProblem() {
    CompletableFuture<Optional<String>> found = new CompletableFuture<>();
    if (!disk.run(() -> found.complete(problem().map(cause -> file + ": " + cause)))) {
      found.complete(Optional.of(file + ": " + DiskThread.REFUSED));
    }
    return found;
  }

  private Optional<String> problem() {
    try {
      if (!Files.isWritable(file)) {
        return Optional.of("it is missing or read-only");
      }
      // The figure alone would mislead: root may use reserved blocks, and some disks report none.
      if (file.toFile().getUsableSpace() < AMPLE_BYTES) {
        writeScratchFile();
      }
      if (System.nanoTime() - testWriteDue >= 0) {
        database.transact(() -> database.revision() + 1);
        testWriteDue = System.nanoTime() + TEST_WRITE_INTERVAL.toNanos();
      }
      return Optional.empty();
    } catch (FileSystemException e) {
      return Optional.of(Objects.requireNonNullElse(e.getReason(), e.toString()));
    } catch (SQLException | IOException | RuntimeException e) {
      return Optional.of(String.valueOf(e.getMessage()));
    }
  }

  private void writeScratchFile() throws IOException {
    Path scratch = SqliteFile.sibling(file.toRealPath(), ".space-test");
    try {
      Files.write(scratch, new byte[NEEDED_BYTES]);
    } finally {
      Files.deleteIfExists(scratch);
    }
  }

  /** Waits for the writes already asked for. */
  @Override
  public void close() {
    disk.close(database);
  }

  private void writeGroup(List<Pending> group) {
    try {
      database.transact(
          () -> {
            long revision = database.revision() + 1;
            for (Pending pending : group) {
              for (Transaction.Write write : pending.writes()) {
                database.apply(write, revision);
              }
            }
            return revision;
          });
      group.forEach(pending -> pending.synced().complete(null));
    } catch (SQLException | IOException | RuntimeException e) {
      testWriteDue = System.nanoTime();
      group.forEach(pending -> fail(pending, e.getMessage()));
    }
  }

  private void fail(Pending pending, @Nullable String cause) {
    pending
        .synced()
        .completeExceptionally(new IOException("cannot write the journal " + file + ": " + cause));
  }
}
