package io.fenceline.server.http;

import com.google.common.util.concurrent.ThreadFactoryBuilder;
import io.fenceline.review.LiveState;
import java.time.Duration;
import java.util.ArrayDeque;
import java.util.Deque;
import java.util.Locale;
import java.util.concurrent.Executor;
import java.util.concurrent.LinkedBlockingQueue;
import java.util.concurrent.ThreadPoolExecutor;
import java.util.concurrent.TimeUnit;
import java.util.regex.Pattern;
import org.eclipse.jetty.http.HttpHeader;
import org.eclipse.jetty.server.Request;

/**
 * The threads and the queue for one kind of request. A flood of one kind delays no other, and puts
 * a bounded load on the processors, the store and the devices.
 */
final class RequestLane implements Executor, AutoCloseable {
  static final int MAX_WAITING = 1024;
  private static final Duration THREAD_IDLE_TIME = Duration.ofMinutes(1);

  enum Kind {
    /** The lease requests that {@link LeaseFastPath} passes on. */
    LEASES(2, 128),
    HEALTH_CHECKS(1, 16),
    COMMANDS(2, 128),
    READS(2, 16),
    HISTORIES(2, 16),
    DEVICE_READINGS(1, 16),
    /** These block their threads. There are more threads than their routes' quotas can take. */
    TRANSFERS(8, 8),
    WITHOUT_TOKEN(1, 16);

    private static final Pattern LEASE = Pattern.compile(Router.PLANS + "/[^/]+/(lease|active)");
    private static final Pattern HISTORY =
        Pattern.compile("/api/v1/report|" + Router.PLANS + "/[^/]+/history");
    private static final Pattern READING = Pattern.compile("/api/v1/doctor|.*/readings");
    private static final Pattern TRANSFER =
        Pattern.compile("/api/v1/(backup|restore)|" + LiveState.ROUTE);

    private final int threads;

    /** A request that waits for the store or the leader is in progress, but has no thread. */
    private final int maxInProgress;

    Kind(int threads, int maxInProgress) {
      this.threads = threads;
      this.maxInProgress = maxInProgress;
    }

    static Kind of(Request request) {
      String path = pathOf(request);
      if (path.equals("/healthz") || path.equals("/readyz")) {
        return HEALTH_CHECKS;
      } else if (path.equals(GitRoutes.WEBHOOK)
          || !request.getHeaders().contains(HttpHeader.AUTHORIZATION)) {
        return WITHOUT_TOKEN;
      } else if (LEASE.matcher(path).matches()) {
        return LEASES;
      } else if (TRANSFER.matcher(path).matches()) {
        return TRANSFERS;
      } else if (isRead(request)) {
        return HISTORY.matcher(path).matches() ? HISTORIES : READS;
      }
      return READING.matcher(path).matches() ? DEVICE_READINGS : COMMANDS;
    }
  }

  private final ThreadPoolExecutor threads;
  private final Deque<Runnable> waiting = new ArrayDeque<>();
  private int free;

  RequestLane(Kind kind) {
    free = kind.maxInProgress;
    threads =
        new ThreadPoolExecutor(
            kind.threads,
            kind.threads,
            THREAD_IDLE_TIME.toSeconds(),
            TimeUnit.SECONDS,
            new LinkedBlockingQueue<>(),
            new ThreadFactoryBuilder()
                .setNameFormat("http-" + kind.name().toLowerCase(Locale.ROOT) + "-%d")
                .setDaemon(true)
                .build(),
            new ThreadPoolExecutor.DiscardPolicy());
    threads.allowCoreThreadTimeOut(true);
  }

  /** Without a slash at its end, which the routes ignore. */
  static String pathOf(Request request) {
    String path = String.valueOf(request.getHttpURI().getCanonicalPath());
    return path.endsWith("/") ? path.substring(0, path.length() - 1) : path;
  }

  static boolean isRead(Request request) {
    return request.getMethod().equals("GET") || request.getMethod().equals("HEAD");
  }

  /** Starts a request in its turn; it must then {@link #leave}. False if too many are waiting. */
  synchronized boolean enter(Runnable start) {
    if (free > 0) {
      free--;
      threads.execute(start);
      return true;
    }
    return waiting.size() < MAX_WAITING && waiting.add(start);
  }

  synchronized void leave() {
    Runnable next = waiting.poll();
    if (next == null) {
      free++;
    } else {
      threads.execute(next);
    }
  }

  /** Receives part of a body, or continues a request that is in progress. */
  @Override
  public void execute(Runnable task) {
    threads.execute(task);
  }

  @Override
  public void close() {
    threads.shutdownNow();
  }
}
