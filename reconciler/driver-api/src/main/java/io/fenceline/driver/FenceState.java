package io.fenceline.driver;

/** Whether a device, or a site, stops writes. */
public enum FenceState {
  FENCED,
  NOT_FENCED,
  UNKNOWN
}
