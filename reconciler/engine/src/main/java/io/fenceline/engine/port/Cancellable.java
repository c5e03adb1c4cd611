package io.fenceline.engine.port;

/** Something under way. A callback that has already been sent may still arrive. */
public interface Cancellable {
  void cancel();
}
