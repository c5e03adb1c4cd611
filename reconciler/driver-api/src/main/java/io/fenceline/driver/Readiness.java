package io.fenceline.driver;

import org.jspecify.annotations.Nullable;

/**
 * Whether a standby could take over.
 *
 * @param lagBytes how far it is behind; null where the workload has no such measure
 */
public record Readiness(boolean ready, @Nullable Long lagBytes, String detail) {
  public static Readiness notReady(String detail) {
    return new Readiness(false, null, detail);
  }
}
