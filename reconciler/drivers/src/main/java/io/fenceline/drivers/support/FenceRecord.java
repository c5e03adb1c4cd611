package io.fenceline.drivers.support;

import static java.nio.file.StandardOpenOption.CREATE;
import static java.nio.file.StandardOpenOption.WRITE;

import io.fenceline.driver.Call;
import io.fenceline.driver.Deadline;
import io.fenceline.driver.DeviceException;
import java.io.IOException;
import java.nio.channels.FileChannel;
import java.nio.file.Path;
import java.nio.file.attribute.PosixFilePermissions;
import java.time.Duration;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.function.BooleanSupplier;
import java.util.function.Supplier;

/**
 * The generation of a workload's latest fence, kept on its host, and the lock that orders fences
 * and start permits. Without them, a permit that was delayed could follow a newer fence.
 */
public final class FenceRecord {
  private static final Duration POLL = Duration.ofMillis(10);

  /** File locks belong to the process, so its threads have to take turns by other means. */
  private static final Set<Path> HELD = ConcurrentHashMap.newKeySet();

  private final Path file;
  private final Path lock;

  public FenceRecord(Path file, Path lock) {
    this.file = file;
    this.lock = lock;
  }

  /** Runs work under the lock. The other methods are for use inside it. */
  public <T> T locked(Deadline deadline, Supplier<T> work) {
    await(deadline, () -> HELD.add(lock));
    try {
      HostFiles.createDirectory(HostFiles.directoryOf(lock));
      // Anyone who could open the file could hold up a fence.
      try (FileChannel channel =
          FileChannel.open(
              lock,
              Set.of(CREATE, WRITE),
              PosixFilePermissions.asFileAttribute(PosixFilePermissions.fromString("rw-------")))) {
        await(deadline, () -> tryLock(channel));
        return work.get();
      }
    } catch (IOException e) {
      throw HostFiles.failure("lock", lock, e);
    } finally {
      HELD.remove(lock);
    }
  }

  /** Records a fence at the call's generation, unless a later one is on record. */
  public void recordFence(Call call) {
    if (call.generation() > recorded(call)) {
      HostFiles.write(file, call.plan() + " " + call.generation() + "\n");
    }
  }

  /** Throws if a fence has recorded a later generation than the call's, or the call is late. */
  public void requireCurrent(Call call) {
    long fenced = recorded(call);
    if (fenced > call.generation()) {
      throw new DeviceException(
          "it was fenced at generation %d, after the lease of generation %d. If the plan's generations have started again, run on this host: fenceline release %s"
              .formatted(fenced, call.generation(), call.plan()));
    }
    if (call.deadline().expired()) {
      throw new NoAnswerException("the call ran out of time before the permit was written");
    }
  }

  public void delete() {
    HostFiles.delete(file);
  }

  /** Each plan counts its own generations, so the record of a former plan says nothing. */
  private long recorded(Call call) {
    String text = HostFiles.read(file).orElse("").strip();
    if (!text.isEmpty() && !text.matches("\\S+ \\d{1,18}")) {
      throw new DeviceException(
          file + " is damaged. Remove it with: fenceline release " + call.plan());
    }
    String prefix = call.plan() + " ";
    return text.startsWith(prefix) ? Long.parseLong(text.substring(prefix.length())) : 0;
  }

  private void await(Deadline deadline, BooleanSupplier taken) {
    if (!Waiting.until(deadline, POLL, taken)) {
      throw new NoAnswerException("another call still holds " + lock);
    }
  }

  private boolean tryLock(FileChannel channel) {
    try {
      return channel.tryLock() != null;
    } catch (IOException e) {
      throw HostFiles.failure("lock", lock, e);
    }
  }
}
