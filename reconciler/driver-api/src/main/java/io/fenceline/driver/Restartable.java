package io.fenceline.driver;

import java.util.function.BooleanSupplier;

/** A workload that can be stopped and started again in the role that it has. */
public interface Restartable extends Device {

  /** Says what would keep the workload from coming back, and changes nothing. */
  RestartCheck checkRestart(Call call);

  /**
   * Stops the workload cleanly and starts it again. One that is stopped is started. It is DONE once
   * the workload runs, and the detail says what runs now. If the workload evidently would not come
   * back, it fails with the workload untouched.
   *
   * <p>It never undoes a fence. A fence or unfence may arrive at any moment: that call must not
   * wait for the restart, which gives up.
   *
   * @param ownsPlan whether the site holds the plan, as far as its node knows. It turns false if a
   *     failover begins. A workload that accepts writes is neither stopped nor started unless this
   *     is true, so ask before each of the two
   */
  Outcome restart(Call call, BooleanSupplier ownsPlan);
}
