package io.fenceline.standins.redfish;

/** What a host does when mains power returns. */
public enum RestorePolicy {
  ALWAYS_ON,
  ALWAYS_OFF,
  LAST_STATE
}
