package io.fenceline.drivers.systemd;

import io.fenceline.driver.Call;
import io.fenceline.driver.Deadline;
import io.fenceline.driver.DeviceException;
import io.fenceline.drivers.support.HostFiles;
import io.fenceline.drivers.support.NoAnswerException;
import io.fenceline.drivers.support.StartGateLock;
import java.nio.file.Path;
import java.util.function.Supplier;

/**
 * The generation of a service's latest fence, kept on its host, and the lock that orders fences and
 * start permits. Without them, a permit that was delayed could follow a newer fence.
 */
final class ServiceFenceRecord {
  private final Path file;
  private final Path lock;

  ServiceFenceRecord(Path file, Path lock) {
    this.file = file;
    this.lock = lock;
  }

  /** Runs work under the lock. The other methods are for use inside it. */
  <T> T locked(Deadline deadline, Supplier<T> work) {
    HostFiles.createDirectory(HostFiles.directoryOf(lock));
    return StartGateLock.withLock(lock, deadline, work);
  }

  /** Records a fence at the call's generation, unless a later one is on record. */
  void recordFence(Call call) {
    if (call.generation() > recorded(call)) {
      HostFiles.write(file, call.plan() + " " + call.generation() + "\n");
    }
  }

  /** Throws if a fence has recorded a later generation than the call's, or the call is late. */
  void requireCurrent(Call call) {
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

  void delete() {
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
}
