package io.fenceline.lab.support;

import java.util.ArrayDeque;
import java.util.Deque;

/** Closes what a lab has started, in reverse order, and goes on past a failure. */
public final class CleanUpStack implements AutoCloseable {
  private final Deque<AutoCloseable> started = new ArrayDeque<>();

  public void push(AutoCloseable resource) {
    started.push(resource);
  }

  @Override
  public void close() {
    if (!started.isEmpty()) {
      try {
        started.pop().close();
      } catch (Exception e) {
        throw new IllegalStateException("cannot clean up", e);
      } finally {
        close();
      }
    }
  }
}
