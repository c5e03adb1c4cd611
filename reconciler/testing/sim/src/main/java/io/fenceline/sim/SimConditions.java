package io.fenceline.sim;

import io.fenceline.sim.store.StoreRoute;
import io.fenceline.sim.world.SimDevices;

/**
 * The background delays, message loss and clock drift, apart from any injected fault.
 *
 * @param clockDrift how far a process's clock rate may be from true
 */
public record SimConditions(
    StoreRoute.Quality store, SimDevices.Latency devices, double clockDrift) {
  public static final SimConditions IDEAL =
      new SimConditions(StoreRoute.Quality.IDEAL, SimDevices.Latency.FAST, 0);
}
