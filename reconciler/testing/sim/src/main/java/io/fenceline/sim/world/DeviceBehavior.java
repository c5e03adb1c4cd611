package io.fenceline.sim.world;

/** How a device behaves. */
public enum DeviceBehavior {
  WORKING,
  DARK,
  /** Its driver never returns. */
  HUNG,
  /** Answers every call with an error. */
  REFUSING,
  /** Reads truly, and reports success for changes that it does not make. */
  DEAF,
  /** Like {@link #DEAF}, and reads as durably fenced. No promise covers this. */
  LYING,
  /** Takes seconds over each change. */
  SLOW,
  /** Acts at once, and takes most of the deadline to say so. */
  TARDY,
  /** Acts, and its answer is lost. */
  MUTE,
  /** A switch that works, and cannot be stopped. */
  UNSTOPPABLE,
  /** Answers every other call. */
  FLAKY,
  /** Makes its next change long after the deadline. No promise covers this. */
  LATE
}
