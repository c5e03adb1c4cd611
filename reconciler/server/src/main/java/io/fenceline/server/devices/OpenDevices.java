package io.fenceline.server.devices;

import io.fenceline.driver.Device;
import io.fenceline.driver.Driver;
import io.fenceline.driver.Host;
import io.fenceline.driver.Settings;
import io.fenceline.engine.port.Devices;
import io.fenceline.engine.port.TargetRef;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.concurrent.Executor;
import java.util.concurrent.locks.ReentrantLock;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * The opened devices, one per target, or one for all the targets that share it. One is dropped when
 * its settings change or it is the least recently used of too many, and closed once the last call
 * on it has returned.
 */
final class OpenDevices {
  private static final Logger LOG = LoggerFactory.getLogger(OpenDevices.class);

  /** By {@link TargetRef}, or by a shared device's identity. */
  private final Map<Object, Handle> handles = new LinkedHashMap<>(16, 0.75f, true);

  private final Host host;
  private final int capacity;
  private final Executor closer;

  OpenDevices(Host host, int capacity, Executor closer) {
    this.host = host;
    this.capacity = capacity;
    this.closer = closer;
  }

  /** The caller must {@link #release} the result. */
  synchronized Handle acquire(Devices.Task task, Driver driver) {
    Object key = task.target().isShared() ? task.target().device() : TargetRef.of(task);
    Settings settings = task.target().settings();
    Handle handle = handles.get(key);
    if (handle == null || !handle.driver.equals(driver) || !handle.settings.equals(settings)) {
      drop(key);
      handle = new Handle(driver, settings, new SecretRedactor(host));
      handles.put(key, handle);
    }
    handle.users++;
    if (handles.size() > capacity) {
      drop(handles.keySet().iterator().next());
    }
    return handle;
  }

  synchronized void release(Handle handle) {
    handle.users--;
    if (handle.users == 0) {
      closer.execute(handle::close);
    }
  }

  synchronized void dropAll() {
    List.copyOf(handles.keySet()).forEach(this::drop);
  }

  private void drop(Object key) {
    Handle handle = handles.remove(key);
    if (handle != null) {
      release(handle);
    }
  }

  /** A device that is opened on first use, outside the cache's lock. */
  static final class Handle {
    private final Driver driver;
    private final Settings settings;
    private final SecretRedactor redactor;
    private final ReentrantLock opening = new ReentrantLock();
    private @Nullable Device device;

    /** The calls in progress, and one for the cache itself. */
    private int users = 1;

    private Handle(Driver driver, Settings settings, SecretRedactor redactor) {
      this.driver = driver;
      this.settings = settings;
      this.redactor = redactor;
    }

    SecretRedactor redactor() {
      return redactor;
    }

    /** A call that waits here for another's open() still ends at its deadline. */
    Device device() throws InterruptedException {
      opening.lockInterruptibly();
      try {
        if (device == null) {
          device = Objects.requireNonNull(driver.open(settings, redactor));
        }
        return device;
      } finally {
        opening.unlock();
      }
    }

    /** Runs after the last call, so nothing else uses the device. */
    private void close() {
      try {
        if (device != null) {
          device.close();
        }
      } catch (Throwable e) {
        // Left uncaught, its message would be printed, and may hold a secret.
        LOG.warn("a {} device failed to close: {}", driver.name(), e.getClass().getName());
      }
    }
  }
}
