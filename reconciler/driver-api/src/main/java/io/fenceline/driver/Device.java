package io.fenceline.driver;

import java.util.Optional;

/**
 * One opened target. A call that outlives its deadline is interrupted, and may overlap the next.
 */
public interface Device extends AutoCloseable {
  /** Reads the device and changes nothing. */
  Reading check(Call call);

  /**
   * For {@code fenceline doctor}: looks for every program that any call would run.
   *
   * @throws DeviceException if one is missing
   */
  default void findPrograms(Call call) {}

  /**
   * For {@code fenceline doctor}: why a fence could only be transient, if that can be told without
   * changing anything. Unless it is overridden, it shows only while the device is fenced.
   *
   * @param now what a check has just read, which is never UNKNOWN
   */
  default Optional<Transience> transience(Call call, Reading now) {
    return now.state() == FenceState.FENCED && !now.durable()
        ? Optional.of(
            new Transience(
                "it reads as fenced, and not as durable: " + now.detail(),
                "make the fence outlast a power cycle, and have its check say so"))
        : Optional.empty();
  }

  @Override
  default void close() {}
}
