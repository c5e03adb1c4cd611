package io.fenceline.stores.sqlite;

import java.io.IOException;
import java.nio.channels.FileChannel;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.StandardCopyOption;
import java.sql.Connection;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.sql.Statement;
import org.sqlite.SQLiteConfig;

/**
 * Creates and opens SQLite files. A file is created atomically, and is opened only if it is
 * Fenceline's and passes an integrity check.
 */
final class SqliteFile {
  static final int SCHEMA_VERSION = 1;

  /** What a file is for, recorded as SQLite's application id. */
  enum Kind {
    STORE(0x464c5354, "embedded store"),
    JOURNAL(0x464c4a4e, "journal");

    final int applicationId;
    final String label;

    Kind(int applicationId, String label) {
      this.applicationId = applicationId;
      this.label = label;
    }
  }

  private SqliteFile() {}

  static Path sibling(Path file, String suffix) {
    return file.resolveSibling(file.getFileName() + suffix);
  }

  /** The file gets its name only once it has its schema, so an empty file is always damage. */
  static void create(Path file, Kind kind) throws IOException, SQLException {
    if (Files.exists(sibling(file, "-wal"))) {
      throw new IOException(
          "it is missing, but its -wal file is there: restore it, or remove both");
    }
    Path draft = sibling(file, ".new");
    Files.deleteIfExists(draft);
    DatabaseLock.restrict(Files.createFile(draft));
    try (Connection connection = connect(draft, new SQLiteConfig());
        Statement sql = connection.createStatement()) {
      sql.execute("PRAGMA journal_mode = OFF");
      sql.execute("PRAGMA synchronous = OFF");
      sql.execute("PRAGMA application_id = " + kind.applicationId);
      sql.execute("PRAGMA user_version = " + SCHEMA_VERSION);
      sql.execute(
          "CREATE TABLE entries"
              + " (key BLOB NOT NULL PRIMARY KEY, revision INTEGER NOT NULL, value TEXT NOT NULL)");
      sql.execute("CREATE TABLE head (revision INTEGER NOT NULL)");
      sql.execute("INSERT INTO head VALUES (1)");
    }
    sync(draft);
    Files.move(draft, file, StandardCopyOption.ATOMIC_MOVE);
    sync(file.resolveSibling("."));
  }

  static Connection open(Path file, Kind kind) throws IOException, SQLException {
    long size = checkedSize(file);
    boolean hasLog = Files.exists(sibling(file, "-wal"));
    Connection connection = connect(file, new SQLiteConfig());
    try (Statement sql = connection.createStatement()) {
      checkIdentity(sql, kind);
      if (!hasLog && size % Long.parseLong(pragma(sql, "page_size")) != 0) {
        throw damaged("it ends in the middle of a page");
      }
      String integrity = pragma(sql, "integrity_check(1)");
      if (!integrity.equals("ok")) {
        throw damaged(integrity.replace('\n', ' '));
      }
      for (String suffix : new String[] {"", "-wal", "-shm"}) {
        if (Files.exists(sibling(file, suffix))) {
          DatabaseLock.restrict(sibling(file, suffix));
        }
      }
      if (!pragma(sql, "journal_mode = WAL").equals("wal")) {
        throw new IOException("its file system does not support a write-ahead log");
      }
      sql.execute("PRAGMA synchronous = FULL");
      sql.execute("PRAGMA fullfsync = ON");
      return connection;
    } catch (IOException | SQLException e) {
      connection.close();
      throw e;
    }
  }

  /** For a process that does not hold the lock. The owner's writes go on meanwhile. */
  static Connection openToRead(Path file, Kind kind) throws IOException, SQLException {
    checkedSize(file);
    SQLiteConfig config = new SQLiteConfig();
    config.setReadOnly(true);
    Connection connection = connect(file, config);
    try (Statement sql = connection.createStatement()) {
      checkIdentity(sql, kind);
      return connection;
    } catch (IOException | SQLException e) {
      connection.close();
      throw e;
    }
  }

  /**
   * Refuses a truncated file before SQLite opens it. SQLite would take it for a new database, and
   * delete its write-ahead log.
   */
  private static long checkedSize(Path file) throws IOException {
    long size = Files.size(file);
    if (size < 512) {
      throw damaged("it has only " + size + " bytes");
    }
    return size;
  }

  static IOException damaged(String how) {
    return new IOException("it is damaged (" + how + "): restore it from a backup");
  }

  private static void checkIdentity(Statement sql, Kind kind) throws IOException, SQLException {
    if (Integer.parseInt(pragma(sql, "application_id")) != kind.applicationId) {
      throw new IOException("it is not a Fenceline " + kind.label);
    }
    int version = Integer.parseInt(pragma(sql, "user_version"));
    if (version > SCHEMA_VERSION) {
      throw new IOException(
          "a newer Fenceline wrote it (schema %d; this one reads %d): upgrade this node"
              .formatted(version, SCHEMA_VERSION));
    }
  }

  private static Connection connect(Path file, SQLiteConfig config) throws SQLException {
    // As a URI, so that a question mark in a directory's name is not read as options.
    return config.createConnection("jdbc:sqlite:" + file.toUri().toASCIIString());
  }

  private static String pragma(Statement sql, String pragma) throws SQLException {
    try (ResultSet row = sql.executeQuery("PRAGMA " + pragma)) {
      row.next();
      return row.getString(1);
    }
  }

  private static void sync(Path path) throws IOException {
    try (FileChannel channel = FileChannel.open(path)) {
      channel.force(true);
    }
  }
}
