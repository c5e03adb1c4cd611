package io.fenceline.driver;

import org.jspecify.annotations.Nullable;

/**
 * What a check found.
 *
 * @param durable whether the fence outlasts a power cycle
 * @param answered false when the device was silent, which is not the same as it refusing
 * @param detail one line for an operator, with no secret in it
 * @param qualifier what else is known about the state, if anything
 * @param machine the host that a power fence controls, if the device says
 */
public record Reading(
    FenceState state,
    boolean durable,
    boolean answered,
    String detail,
    @Nullable Qualifier qualifier,
    @Nullable Machine machine) {
  /** What a state alone does not say. */
  public enum Qualifier {
    /** UNKNOWN because of a setting or a login, so the workload may well be serving. */
    MISCONFIGURED,
    /** NOT_FENCED and it said that it is a primary, or UNKNOWN and it would start as one. */
    PRIMARY,
    /** UNKNOWN because the workload has no data, and a standby could be built in its place. */
    EMPTY,
    /** FENCED and not running. Someone may have stopped it on purpose, so it is left alone. */
    STOPPED,
    /** FENCED and not running, because a fence stopped it. See {@link StandbyStart}. */
    STOPPED_BY_FENCE
  }

  public Reading(FenceState state, boolean durable, boolean answered, String detail) {
    this(state, durable, answered, detail, null, null);
  }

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

  /** The check failed because of a setting or a login. That never counts as a failed workload. */
  public static Reading misconfigured(String detail) {
    return new Reading(FenceState.UNKNOWN, false, true, detail, Qualifier.MISCONFIGURED, null);
  }

  /** A probe was told by the workload that it is a primary. */
  public static Reading primary(String detail) {
    return new Reading(FenceState.NOT_FENCED, false, true, detail, Qualifier.PRIMARY, null);
  }

  /** A workload is stopped, waits for its permit, and would start as a primary. */
  public static Reading stoppedPrimary(String detail) {
    return new Reading(FenceState.UNKNOWN, false, false, detail, Qualifier.PRIMARY, null);
  }

  /**
   * A workload is not running and has no data. That is no proof of a fence, since its disk may only
   * be out of sight. See {@link Standby#sealEmpty}.
   */
  public static Reading empty(String detail) {
    return new Reading(FenceState.UNKNOWN, false, false, detail, Qualifier.EMPTY, null);
  }

  /** A workload is not running, and can only start as a standby. */
  public static Reading stoppedStandby(String detail) {
    return new Reading(FenceState.FENCED, true, true, detail, Qualifier.STOPPED, null);
  }

  /** As {@link #stoppedStandby}, if a fence stopped it and it has not run since. */
  public static Reading stoppedByFence(String detail) {
    return new Reading(FenceState.FENCED, true, true, detail, Qualifier.STOPPED_BY_FENCE, null);
  }

  /** Whether a workload is fenced and not running. */
  public boolean isStoppedStandby() {
    return qualifier == Qualifier.STOPPED || qualifier == Qualifier.STOPPED_BY_FENCE;
  }

  public Reading withDetail(String value) {
    return new Reading(state, durable, answered, value, qualifier, machine);
  }

  public Reading withMachine(@Nullable Machine value) {
    return new Reading(state, durable, answered, detail, qualifier, value);
  }

  /** Whether the check failed because of a setting or a login, so the workload may be serving. */
  public boolean isMisconfigured() {
    return qualifier == Qualifier.MISCONFIGURED;
  }
}
