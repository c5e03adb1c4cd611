package io.fenceline.driver;

/**
 * One opened target. A call that outlives its deadline is interrupted, and may overlap the next.
 */
public interface Device extends AutoCloseable {
  /** Reads the device and changes nothing. */
  Reading check(Call call);

  @Override
  default void close() {}
}
