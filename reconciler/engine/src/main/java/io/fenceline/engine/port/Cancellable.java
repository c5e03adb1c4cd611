package io.fenceline.engine.port;

/**
 * A timer or a watch that can be cancelled. A callback that is already on its way may still run.
 */
public interface Cancellable {
  void cancel();
}
