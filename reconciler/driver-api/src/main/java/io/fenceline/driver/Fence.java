package io.fenceline.driver;

/** A device that can stop writes. For a shield, fence raises it and unfence lowers it. */
public interface Fence extends Device {
  /** Fences as durably as the device allows. Doing it twice is doing it once. */
  Outcome fence(Call call);

  /** Releases the fence; for a workload, promotes it. Restarts nothing that already runs. */
  Outcome unfence(Call call);
}
