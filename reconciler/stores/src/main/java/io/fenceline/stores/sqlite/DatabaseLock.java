package io.fenceline.stores.sqlite;

import java.io.IOException;
import java.io.RandomAccessFile;
import java.nio.ByteBuffer;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.attribute.PosixFilePermissions;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;

/**
 * The right to use a database: a lock on FILE.lock, which the kernel drops with the process.
 *
 * <p>Until a clean close, the file also holds the last revision written. SQLite takes a damaged
 * write-ahead log for a shorter one, and only this mark shows the difference. It is not synced: it
 * may fall behind the database, but is never ahead.
 */
final class DatabaseLock implements AutoCloseable {
  /** Closing any descriptor of a file drops the process's lock, so it is never opened twice. */
  private static final Set<Path> HELD = ConcurrentHashMap.newKeySet();

  private final Path path;
  private final RandomAccessFile file;

  private DatabaseLock(Path path, RandomAccessFile file) {
    this.path = path;
    this.file = file;
  }

  static DatabaseLock acquire(Path path) throws IOException {
    if (!HELD.add(path)) {
      throw new IOException("it is already in use by this process");
    }
    RandomAccessFile file = null;
    try {
      file = new RandomAccessFile(path.toFile(), "rw");
      restrict(path);
      if (file.getChannel().tryLock() == null) {
        throw new IOException(
            "it is in use by another process: stop that one, or use another data directory");
      }
      return new DatabaseLock(path, file);
    } catch (IOException e) {
      if (file != null) {
        file.close();
      }
      HELD.remove(path);
      throw e;
    }
  }

  static void restrict(Path path) throws IOException {
    Files.setPosixFilePermissions(path, PosixFilePermissions.fromString("rw-------"));
  }

  /** The mark, for a process that does not hold the lock. It is 0 if there is none. */
  static long readLastRevision(Path path) throws IOException {
    byte[] mark =
        HELD.contains(path) || Files.notExists(path) ? new byte[0] : Files.readAllBytes(path);
    return mark.length == Long.BYTES ? ByteBuffer.wrap(mark).getLong() : 0;
  }

  long lastRevision() throws IOException {
    file.seek(0);
    return file.length() == Long.BYTES ? file.readLong() : 0;
  }

  void lastRevision(long revision) throws IOException {
    file.seek(0);
    // One write, where writeLong would make eight and could be torn by a kill.
    file.write(ByteBuffer.allocate(Long.BYTES).putLong(revision).array());
  }

  @Override
  public void close() throws IOException {
    try {
      file.close();
    } finally {
      HELD.remove(path);
    }
  }
}
