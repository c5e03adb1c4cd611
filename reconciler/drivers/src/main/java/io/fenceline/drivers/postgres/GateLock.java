package io.fenceline.drivers.postgres;

import io.fenceline.driver.Deadline;
import io.fenceline.driver.DeviceException;
import io.fenceline.drivers.support.NoAnswerException;
import io.fenceline.drivers.support.Waiting;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.channels.FileChannel;
import java.nio.file.FileAlreadyExistsException;
import java.nio.file.Files;
import java.nio.file.LinkOption;
import java.nio.file.Path;
import java.nio.file.StandardOpenOption;
import java.time.Duration;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.locks.ReentrantLock;
import java.util.function.BooleanSupplier;
import java.util.function.Supplier;

/** Makes fences and permits of one data directory take turns, across threads and processes. */
final class GateLock {
  private static final String FILE = "fenceline.lock";
  private static final Duration LONGEST_WAIT = Duration.ofSeconds(5);

  /** A file lock belongs to the whole process, and closing any channel to the file releases it. */
  private static final Map<Path, ReentrantLock> THREADS = new ConcurrentHashMap<>();

  private GateLock() {}

  static void run(DataDirectory directory, Deadline deadline, Runnable work) {
    get(
        directory,
        deadline,
        () -> {
          work.run();
          return true;
        });
  }

  /** A thread that holds the lock may take it again. */
  static <T> T get(DataDirectory directory, Deadline deadline, Supplier<T> work) {
    ReentrantLock threads =
        THREADS.computeIfAbsent(directory.realPath(), path -> new ReentrantLock());
    if (threads.isHeldByCurrentThread()) {
      return work.get();
    }
    Deadline limit =
        Waiting.within(Deadline.after(deadline.remaining().dividedBy(3)), LONGEST_WAIT);
    await(directory, limit, threads::tryLock);
    try (FileChannel file = open(directory)) {
      await(directory, limit, () -> tryLock(file));
      return work.get();
    } catch (IOException | UncheckedIOException e) {
      throw new DeviceException("cannot lock " + directory.path().resolve(FILE) + ": " + e);
    } finally {
      threads.unlock();
    }
  }

  private static void await(DataDirectory directory, Deadline limit, BooleanSupplier locked) {
    if (!Waiting.until(limit, Duration.ofMillis(2), locked)) {
      throw new NoAnswerException(
          "another fence or permit holds " + directory.path().resolve(FILE));
    }
  }

  private static boolean tryLock(FileChannel file) {
    try {
      return file.tryLock() != null;
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
  }

  private static FileChannel open(DataDirectory directory) throws IOException {
    Path file = directory.path().resolve(FILE);
    try {
      directory.handOver(Files.createFile(file, DataDirectory.PRIVATE));
    } catch (FileAlreadyExistsException madeEarlier) {
      // It is never deleted, since two processes could then lock different files.
    }
    return FileChannel.open(
        file, StandardOpenOption.READ, StandardOpenOption.WRITE, LinkOption.NOFOLLOW_LINKS);
  }
}
