package io.fenceline.sim;

import io.fenceline.sim.store.Line;
import io.fenceline.sim.world.SimDevices;

/**
 * How unreliable everything is when nothing has failed.
 *
 * @param drift how far a process's clock rate may be from true
 */
public record Climate(Line.Weather store, SimDevices.Pace devices, double drift) {
  public static final Climate FAIR = new Climate(Line.Weather.FAIR, SimDevices.Pace.BRISK, 0);
}
