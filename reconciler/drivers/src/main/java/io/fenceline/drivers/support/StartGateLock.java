package io.fenceline.drivers.support;

import static java.nio.file.LinkOption.NOFOLLOW_LINKS;
import static java.nio.file.StandardOpenOption.READ;
import static java.nio.file.StandardOpenOption.WRITE;

import io.fenceline.driver.Deadline;
import java.io.IOException;
import java.nio.channels.FileChannel;
import java.nio.file.FileAlreadyExistsException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.locks.ReentrantLock;
import java.util.function.BooleanSupplier;
import java.util.function.Supplier;

/**
 * A file lock that makes the fences and start permits of one workload run one at a time, across
 * threads and processes. The file belongs to its directory's owner, who need not be root, so it is
 * never opened through a link.
 */
public final class StartGateLock {
  private static final Duration POLL = Duration.ofMillis(2);

  /**
   * Threads take this lock first. A file lock belongs to the whole process, and closing any channel
   * to the file releases it.
   */
  private static final Map<Path, ReentrantLock> IN_PROCESS_LOCKS = new ConcurrentHashMap<>();

  private StartGateLock() {}

  /** Runs work under the lock, which a thread that holds it may take again. */
  public static <T> T withLock(Path file, Deadline waitLimit, Supplier<T> work) {
    try {
      Path real = HostFiles.directoryOf(file).toRealPath().resolve(file.getFileName());
      ReentrantLock threads = IN_PROCESS_LOCKS.computeIfAbsent(real, path -> new ReentrantLock());
      if (threads.isHeldByCurrentThread()) {
        return work.get();
      }
      await(file, waitLimit, threads::tryLock);
      try (FileChannel channel = open(real)) {
        await(file, waitLimit, () -> tryLock(file, channel));
        return work.get();
      } finally {
        threads.unlock();
      }
    } catch (IOException e) {
      throw HostFiles.failure("lock", file, e);
    }
  }

  private static void await(Path file, Deadline limit, BooleanSupplier locked) {
    if (!Deadlines.pollUntil(limit, POLL, locked)) {
      throw new NoAnswerException("another fence or permit holds " + file);
    }
  }

  private static boolean tryLock(Path file, FileChannel channel) {
    try {
      return channel.tryLock() != null;
    } catch (IOException e) {
      throw HostFiles.failure("lock", file, e);
    }
  }

  private static FileChannel open(Path file) throws IOException {
    try {
      // Anyone who could open the file could hold up a fence.
      HostFiles.chownToOwnerOf(
          Files.createFile(file, HostFiles.OWNER_ONLY), HostFiles.directoryOf(file));
    } catch (FileAlreadyExistsException madeEarlier) {
      // It is never deleted, since two processes could then lock different files.
    }
    return FileChannel.open(file, READ, WRITE, NOFOLLOW_LINKS);
  }
}
