package io.fenceline.server.http;

import java.util.Collections;
import java.util.LinkedHashMap;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/**
 * Limits the memory that all buffered requests and responses take together. Past the limit the
 * largest is dropped, so that large bodies cannot push out a command.
 */
final class BufferBudget {
  /** Something that holds a buffer. */
  interface Holder {
    /** Frees the buffer and closes its connection. */
    void drop();
  }

  private final long maxBytes;
  private final Map<Holder, Long> held = new LinkedHashMap<>();
  private long total;

  BufferBudget(long maxBytes) {
    this.maxBytes = maxBytes;
  }

  /** Replaces what the holder had. One buffer alone may exceed the limit. */
  void reserve(Holder holder, long bytes) {
    synchronized (this) {
      release(holder);
      held.put(holder, bytes);
      total += bytes;
    }
    for (Holder largest = takeExcess(); largest != null; largest = takeExcess()) {
      largest.drop();
    }
  }

  synchronized void release(Holder holder) {
    Long bytes = held.remove(holder);
    total -= bytes == null ? 0 : bytes;
  }

  private synchronized @Nullable Holder takeExcess() {
    if (total <= maxBytes || held.size() == 1) {
      return null;
    }
    Holder largest = Collections.max(held.entrySet(), Map.Entry.comparingByValue()).getKey();
    release(largest);
    return largest;
  }
}
