package io.fenceline.stores.sqlite;

import java.io.IOException;
import java.nio.channels.FileChannel;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.StandardOpenOption;
import java.util.concurrent.ThreadLocalRandom;

/**
 * FILE.reserve: disk space that is held back for a database, so that a failover which is under way
 * can still be recorded when something else has filled the disk.
 */
final class SpaceReserve {
  private static final int FULL_BYTES = 512 * 1024;

  /** Little is given up at a time, since whatever filled the disk may take it first. */
  private static final int STEP_BYTES = 32 * 1024;

  private final Path file;
  private boolean full;

  /** Starts empty, since opening a database needs space too. */
  SpaceReserve(Path file) throws IOException {
    this.file = file;
    Files.deleteIfExists(file);
  }

  /** Frees some of the space. False if there is none left. */
  boolean release() {
    try (FileChannel channel = FileChannel.open(file, StandardOpenOption.WRITE)) {
      long size = channel.size();
      channel.truncate(Math.max(0, size - STEP_BYTES));
      full = false;
      return size > 0;
    } catch (IOException e) {
      return false;
    }
  }

  /** Takes as much of the missing space as the disk has. */
  void refill() {
    if (full) {
      return;
    }
    try {
      if (Files.notExists(file)) {
        DatabaseLock.restrict(Files.createFile(file));
      }
      // Zeros would take no space on a file system that compresses.
      byte[] missing = new byte[(int) Math.max(0, FULL_BYTES - Files.size(file))];
      ThreadLocalRandom.current().nextBytes(missing);
      Files.write(file, missing, StandardOpenOption.APPEND);
      full = true;
    } catch (IOException stillNoSpace) {
      // It is tried again after the next write.
    }
  }
}
