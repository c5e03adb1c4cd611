package io.fenceline.sim.store;

import java.time.Duration;

/** The state of one node's connection to the store. Each direction can fail by itself. */
public interface StoreRoute {
  /**
   * The delay and loss of a connection that is up.
   *
   * @param faultProbability the chance that a message is lost; and again that it is late, or is
   *     repeated
   */
  record Quality(Duration maxDelay, double faultProbability) {
    public static final Quality IDEAL = new Quality(Duration.ofMillis(1), 0);
  }

  boolean carriesRequests();

  boolean carriesAnswers();

  /** False under a full quota, which leaves reads working. */
  boolean takesWrites();

  Quality quality();
}
