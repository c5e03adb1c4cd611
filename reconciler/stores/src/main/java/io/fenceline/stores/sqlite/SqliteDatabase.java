package io.fenceline.stores.sqlite;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.fenceline.engine.port.Store.Entry;
import io.fenceline.engine.port.Transaction;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.sql.Connection;
import java.sql.PreparedStatement;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.Optional;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;
import org.sqlite.SQLiteErrorCode;

/** A locked, open file of entries and its revision. For one thread at a time. */
final class SqliteDatabase implements AutoCloseable {
  /** The writes of one SQL transaction. They are made again if the disk had no space for them. */
  interface Work {
    /** Returns the revision that the database has after them. */
    long write() throws SQLException;
  }

  private static final Logger LOG = LoggerFactory.getLogger(SqliteDatabase.class);
  private static final String SELECT = "SELECT key, value, revision FROM entries WHERE ";

  private final DatabaseLock lock;
  private final Connection connection;
  private final SpaceReserve reserve;

  private SqliteDatabase(DatabaseLock lock, Connection connection, SpaceReserve reserve) {
    this.reserve = reserve;
    this.lock = lock;
    this.connection = connection;
  }

  /** Creates the file if there is none. The exception's message names the file and the cause. */
  static SqliteDatabase open(Path path, SqliteFile.Kind kind) throws IOException {
    try {
      Path file = realPath(path);
      Path lockFile = SqliteFile.sibling(file, ".lock");
      boolean usedBefore = lockFile.toFile().length() > 0;
      DatabaseLock lock = DatabaseLock.acquire(lockFile);
      try {
        return openLocked(file, kind, lock, usedBefore);
      } catch (IOException | SQLException | RuntimeException e) {
        lock.close();
        throw e;
      }
    } catch (IOException | SQLException e) {
      throw new IOException(
          "cannot open the " + kind.label + " " + path + ": " + SqliteFile.cause(e, kind), e);
    }
  }

  long revision() throws SQLException {
    try (PreparedStatement sql = prepare("SELECT revision FROM head");
        ResultSet row = sql.executeQuery()) {
      if (!row.next()) {
        throw new SQLException("it records no revision");
      }
      return row.getLong(1);
    }
  }

  Optional<Entry> get(String key) throws SQLException {
    return entries(SELECT + "key = ?", (Object) key.getBytes(UTF_8)).stream().findFirst();
  }

  List<Entry> range(String prefix, @Nullable String afterKey, int limit) throws SQLException {
    byte[] from = (afterKey == null ? prefix : afterKey + '\0').getBytes(UTF_8);
    byte[] start = prefix.getBytes(UTF_8);
    byte[] end = Arrays.copyOf(start, start.length + 1);
    end[start.length] = (byte) 0xff; // Above every byte of UTF-8.
    return entries(SELECT + "key >= ? AND key < ? ORDER BY key LIMIT ?", from, end, limit);
  }

  /** Only within {@link #transact}. */
  void apply(Transaction.Write write, long revision) throws SQLException {
    byte[] key = write.key().getBytes(UTF_8);
    String value = write.value();
    if (value == null) {
      execute("DELETE FROM entries WHERE key = ?", (Object) key);
    } else {
      execute("REPLACE INTO entries (key, revision, value) VALUES (?, ?, ?)", key, revision, value);
    }
  }

  /** Returns once the work is synced to disk. After an exception it may or may not be there. */
  void transact(Work work) throws SQLException, IOException {
    try {
      lock.lastRevision(commitMakingRoom(work));
    } finally {
      reserve.refill();
    }
  }

  /** A transaction that found the disk full was not applied, so it can be repeated. */
  private long commitMakingRoom(Work work) throws SQLException {
    for (boolean first = true; ; first = false) {
      try {
        return commit(work);
      } catch (SQLException e) {
        if (e.getErrorCode() != SQLiteErrorCode.SQLITE_FULL.code || !(first || reserve.release())) {
          throw e;
        }
        try {
          // After a checkpoint the log is written from its start, in the space that it has.
          execute("PRAGMA wal_checkpoint(PASSIVE)");
        } catch (SQLException needsSpaceToo) {
          LOG.debug("the checkpoint failed", needsSpaceToo);
        }
      }
    }
  }

  private long commit(Work work) throws SQLException {
    execute("BEGIN IMMEDIATE");
    long revision;
    try {
      revision = work.write();
      execute("UPDATE head SET revision = ?1 WHERE revision <> ?1", revision);
      execute("COMMIT");
    } catch (SQLException | RuntimeException e) {
      try {
        execute("ROLLBACK");
      } catch (SQLException alreadyRolledBack) {
        e.addSuppressed(alreadyRolledBack);
      }
      throw e;
    }
    return revision;
  }

  @Override
  public void close() throws SQLException, IOException {
    try (lock) {
      connection.close();
      lock.lastRevision(0);
    }
  }

  private static SqliteDatabase openLocked(
      Path file, SqliteFile.Kind kind, DatabaseLock lock, boolean usedBefore)
      throws IOException, SQLException {
    SpaceReserve reserve = new SpaceReserve(SqliteFile.sibling(file, ".reserve"));
    if (Files.notExists(file)) {
      SqliteFile.create(file, kind, lock);
      if (usedBefore) {
        LOG.warn("the {} {} is gone, so this node starts with an empty one", kind.label, file);
      }
    }
    SqliteDatabase database = new SqliteDatabase(lock, SqliteFile.open(file, kind), reserve);
    try {
      SqliteFile.checkRevision(file, database.revision(), lock.lastRevision());
      return database;
    } catch (IOException | SQLException e) {
      database.connection.close();
      throw e;
    }
  }

  /** Resolves symbolic links, so that every path to a file leads to the same lock. */
  private static Path realPath(Path path) throws IOException {
    if (Files.exists(path) || Files.isSymbolicLink(path)) {
      return path.toRealPath();
    }
    Path directory = path.toAbsolutePath().resolveSibling("");
    if (!Files.isDirectory(directory)) {
      Files.createDirectories(directory);
    }
    return directory.toRealPath().resolve(path.getFileName());
  }

  private List<Entry> entries(String query, Object... parameters) throws SQLException {
    try (PreparedStatement sql = prepare(query, parameters);
        ResultSet rows = sql.executeQuery()) {
      List<Entry> entries = new ArrayList<>();
      while (rows.next()) {
        String key = new String(rows.getBytes(1), UTF_8);
        entries.add(new Entry(key, rows.getString(2), rows.getLong(3)));
      }
      return entries;
    }
  }

  private void execute(String statement, Object... parameters) throws SQLException {
    try (PreparedStatement sql = prepare(statement, parameters)) {
      sql.execute();
    }
  }

  private PreparedStatement prepare(String statement, Object... parameters) throws SQLException {
    PreparedStatement sql = connection.prepareStatement(statement);
    for (int i = 0; i < parameters.length; i++) {
      sql.setObject(i + 1, parameters[i]);
    }
    return sql;
  }
}
