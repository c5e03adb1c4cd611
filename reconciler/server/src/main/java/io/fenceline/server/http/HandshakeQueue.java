package io.fenceline.server.http;

import java.net.InetAddress;
import java.util.ArrayDeque;
import java.util.Deque;
import java.util.LinkedHashMap;
import java.util.Map;
import java.util.concurrent.Executor;
import org.eclipse.jetty.io.EndPoint;
import org.jspecify.annotations.Nullable;

/**
 * Starts TLS handshakes on at most half of the processors. Each costs a signature, so a flood of
 * them would otherwise take every thread from the lease answers. Addresses take turns, and an
 * address's newest handshake goes first, since an old one's client may have given up.
 */
final class HandshakeQueue {
  private record Step(EndPoint connection, Runnable task) {}

  private final Executor threads;
  private final Map<InetAddress, Deque<Step>> waiting = new LinkedHashMap<>();
  private int idleWorkers = Math.max(1, Runtime.getRuntime().availableProcessors() / 2);

  HandshakeQueue(Executor threads) {
    this.threads = threads;
  }

  synchronized void add(InetAddress from, EndPoint connection, Runnable task) {
    waiting.computeIfAbsent(from, any -> new ArrayDeque<>()).push(new Step(connection, task));
    if (idleWorkers > 0) {
      idleWorkers--;
      threads.execute(this::work);
    }
  }

  /** Forgets a closed connection, whose turn might never come during a flood. */
  synchronized void remove(InetAddress from, EndPoint connection) {
    Deque<Step> steps = waiting.get(from);
    if (steps != null
        && steps.removeIf(step -> step.connection().equals(connection))
        && steps.isEmpty()) {
      waiting.remove(from);
    }
  }

  private void work() {
    Step step = next();
    if (step != null) {
      try {
        step.task().run();
      } finally {
        threads.execute(this::work);
      }
    }
  }

  private synchronized @Nullable Step next() {
    if (waiting.isEmpty()) {
      idleWorkers++;
      return null;
    }
    Map.Entry<InetAddress, Deque<Step>> first = waiting.entrySet().iterator().next();
    Step step = first.getValue().pop();
    waiting.remove(first.getKey());
    if (!first.getValue().isEmpty()) {
      waiting.put(first.getKey(), first.getValue());
    }
    return step;
  }
}
