package io.fenceline.driver;

/**
 * What a check found.
 *
 * @param durable whether the fence outlasts a power cycle
 * @param answered false when the device was silent, which is not the same as it refusing
 * @param detail one line for an operator, with no secret in it
 */
public record Reading(FenceState state, boolean durable, boolean answered, String detail) {
  public Reading {
    if (durable && state != FenceState.FENCED) {
      throw new IllegalArgumentException("only a FENCED reading can be durable");
    }
    if (!answered && state != FenceState.UNKNOWN) {
      throw new IllegalArgumentException("a device that did not answer reads UNKNOWN");
    }
  }

  public static Reading fenced(boolean durable, String detail) {
    return new Reading(FenceState.FENCED, durable, true, detail);
  }

  public static Reading notFenced(String detail) {
    return new Reading(FenceState.NOT_FENCED, false, true, detail);
  }

  /** The device answered, with an error or with a state that proves nothing. */
  public static Reading unknown(String detail) {
    return new Reading(FenceState.UNKNOWN, false, true, detail);
  }

  public static Reading noAnswer(String detail) {
    return new Reading(FenceState.UNKNOWN, false, false, detail);
  }
}
