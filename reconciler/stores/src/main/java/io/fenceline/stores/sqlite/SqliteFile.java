package io.fenceline.stores.sqlite;

import java.io.IOException;
import java.nio.channels.FileChannel;
import java.nio.file.FileSystemException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.StandardCopyOption;
import java.sql.Connection;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.sql.Statement;
import org.jspecify.annotations.Nullable;
import org.sqlite.SQLiteConfig;
import org.sqlite.SQLiteErrorCode;

/**
 * Creates and opens SQLite files. A file is created atomically, and is opened only if it is
 * Fenceline's and passes an integrity check.
 */
final class SqliteFile {
  static final int SCHEMA_VERSION = 1;

  /** SQLite's default, with which every file is created. */
  private static final int PAGE_BYTES = 4096;

  /** What a file is for, recorded as SQLite's application id. */
  enum Kind {
    STORE(
        0x464c5354,
        "embedded store",
        "Move it and its -wal file aside, start the node, and run fenceline restore with your latest backup"),
    JOURNAL(
        0x464c4a4e,
        "journal",
        "Do not put an older copy back. Once the store is intact and in reach, move this file and its -wal file aside and start the node, which rebuilds its journal from the store");

    final int applicationId;
    final String label;

    /** What to do with a damaged file. */
    final String remedy;

    Kind(int applicationId, String label, String remedy) {
      this.applicationId = applicationId;
      this.label = label;
      this.remedy = remedy;
    }
  }

  private SqliteFile() {}

  static Path sibling(Path file, String suffix) {
    return file.resolveSibling(file.getFileName() + suffix);
  }

  /** The file gets its name only once it has its schema, so an empty file is always damage. */
  static void create(Path file, Kind kind, DatabaseLock lock) throws IOException, SQLException {
    if (Files.exists(sibling(file, "-wal"))) {
      throw new IOException(
          "it is missing, but its -wal file is there: put it back if it was moved by mistake, or else move the -wal file aside too");
    }
    lock.lastRevision(0);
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
    checkSize(file, kind);
    Connection connection = connect(file, new SQLiteConfig());
    try (Statement sql = connection.createStatement()) {
      checkIdentity(sql, kind);
      checkIntegrity(sql, kind);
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
    checkSize(file, kind);
    SQLiteConfig config = new SQLiteConfig();
    config.setReadOnly(true);
    Connection connection = connect(file, config);
    try (Statement sql = connection.createStatement()) {
      checkIdentity(sql, kind);
      checkIntegrity(sql, kind);
      return connection;
    } catch (IOException | SQLException e) {
      connection.close();
      throw e;
    }
  }

  /**
   * Refuses a truncated file before SQLite opens it. SQLite would take a very short one for a new
   * database and delete its write-ahead log, and would fill a partial page with zeros.
   */
  private static void checkSize(Path file, Kind kind) throws IOException {
    long size = Files.size(file);
    // A checkpoint that ran out of space can leave a partial page, which the log still has.
    boolean hasLog = sibling(file, "-wal").toFile().length() > 0;
    if (size < PAGE_BYTES || (size % PAGE_BYTES != 0 && !hasLog)) {
      throw damaged(kind, "it is truncated, at " + size + " bytes");
    }
  }

  private static void checkIntegrity(Statement sql, Kind kind) throws IOException, SQLException {
    String integrity = pragma(sql, "integrity_check(1)");
    if (!integrity.equals("ok")) {
      throw damaged(kind, integrity.replace('\n', ' '));
    }
  }

  private static IOException damaged(Kind kind, String how) {
    return new IOException("it is damaged (" + how + "). " + kind.remedy);
  }

  /** Why a file could not be opened or read, in words for an operator. */
  static @Nullable String cause(Exception e, Kind kind) {
    if (e instanceof SQLException sql
        && (sql.getErrorCode() == SQLiteErrorCode.SQLITE_CORRUPT.code
            || sql.getErrorCode() == SQLiteErrorCode.SQLITE_NOTADB.code)) {
      return damaged(kind, "part of it is cut off or overwritten").getMessage();
    }
    // A FileSystemException's message is only the path. Its class names the cause.
    return e instanceof FileSystemException ? e.toString() : e.getMessage();
  }

  /** SQLite takes a damaged write-ahead log for a shorter one. Only the lock's mark shows it. */
  static void checkRevision(Path file, long found, long reached) throws IOException {
    if (found < reached) {
      throw new IOException(
          ("it is at revision %d but had reached %d: its -wal file is damaged or lost, or it was"
                  + " replaced. To go on without those writes, remove %s.lock")
              .formatted(found, reached, file));
    }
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
    SqliteLibrary.load(file.toAbsolutePath().resolveSibling(""));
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
