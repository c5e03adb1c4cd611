package io.fenceline.driver;

import java.util.Optional;

/** A workload whose history has positions. Only the driver reads a position. */
public interface Replication extends Device {
  /** The end of a fenced workload's history, at or past every write that it acknowledged. */
  Optional<String> position(Call call);

  /** Waits until this standby holds everything up to a position; done only when it does. */
  Outcome reach(Call call, String position);
}
