package io.fenceline.core.kernel;

/**
 * One concern of a plan. It runs again and again until the state stops changing, so it must settle.
 */
public interface Rule {
  void apply(Draft draft);

  default String name() {
    return getClass().getSimpleName();
  }
}
