package io.fenceline.drivers.support;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.io.InputStream;
import java.util.List;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.Executor;
import java.util.concurrent.Executors;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.locks.LockSupport;
import org.jspecify.annotations.Nullable;

/**
 * Drains one output stream of a program and keeps its beginning. It never blocks in a read: a
 * daemon that the program left behind may hold the pipe open for ever.
 */
final class OutputCapture {
  /** A running program uses up to three threads, and the engine limits the number of programs. */
  static final Executor THREADS =
      Executors.newCachedThreadPool(
          task -> {
            Thread thread = new Thread(task, "fenceline-program-io");
            thread.setDaemon(true);
            return thread;
          });

  private static final long IDLE_NANOS = TimeUnit.MILLISECONDS.toNanos(2);

  /** Hundreds of hung programs, each looked at every 2 ms, would take a whole core. */
  private static final long LONGEST_IDLE_NANOS = TimeUnit.MILLISECONDS.toNanos(500);

  private final ByteArrayOutputStream kept = new ByteArrayOutputStream();
  private final CountDownLatch drained = new CountDownLatch(1);
  private final int maxBytes;
  private volatile @Nullable Thread drainer;
  private volatile boolean exited;
  private volatile boolean truncated;

  private OutputCapture(int maxBytes) {
    this.maxBytes = maxBytes;
  }

  static OutputCapture of(InputStream stream, int maxBytes) {
    OutputCapture capture = new OutputCapture(maxBytes);
    THREADS.execute(() -> capture.drain(stream));
    return capture;
  }

  /**
   * The output, once the program has exited. If it was truncated, its end is dropped, since that
   * could be the first part of a secret, which masking would miss.
   */
  String finish(List<String> secrets) throws InterruptedException {
    exited = true;
    LockSupport.unpark(drainer);
    drained.await();
    String text = kept.toString(UTF_8);
    int unsafe = truncated ? secrets.stream().mapToInt(String::length).max().orElse(0) : 0;
    return text.substring(0, Math.max(0, text.length() - unsafe));
  }

  void abandon() {
    exited = true;
    LockSupport.unpark(drainer);
  }

  boolean truncated() {
    return truncated;
  }

  private void drain(InputStream stream) {
    drainer = Thread.currentThread();
    try (stream) {
      long idleNanos = IDLE_NANOS;
      for (boolean last = false; !last; ) {
        last = exited;
        byte[] bytes = stream.readNBytes(stream.available());
        int room = maxBytes - kept.size();
        kept.write(bytes, 0, Math.min(room, bytes.length));
        if (bytes.length > room) {
          truncated = true;
        } else if (bytes.length == 0 && !last) {
          LockSupport.parkNanos(idleNanos);
        }
        idleNanos = bytes.length == 0 ? Math.min(2 * idleNanos, LONGEST_IDLE_NANOS) : IDLE_NANOS;
      }
    } catch (IOException e) {
      truncated = true;
    } finally {
      drained.countDown();
    }
  }
}
