package io.fenceline.support;

import java.util.ArrayDeque;
import java.util.Deque;
import org.slf4j.LoggerFactory;

/**
 * Closes resources in the reverse order of their adding. A shutdown hook may close it while a node
 * is still starting; a resource that is added after that is closed at once.
 */
public final class CloseStack implements AutoCloseable {
  private final Deque<AutoCloseable> open = new ArrayDeque<>();
  private boolean closed;

  public synchronized <T extends AutoCloseable> T add(T resource) {
    open.push(resource);
    if (closed) {
      close();
      throw new UserException("stopped while starting");
    }
    return resource;
  }

  @Override
  public synchronized void close() {
    closed = true;
    while (!open.isEmpty()) {
      try {
        open.pop().close();
      } catch (Exception e) {
        LoggerFactory.getLogger(CloseStack.class).warn("did not stop cleanly: {}", e.toString());
      }
    }
  }
}
