package io.fenceline.standins.redfish;

/** What a host does when mains power returns. */
public enum StandInRestorePolicy {
  ALWAYS_ON,
  ALWAYS_OFF,
  LAST_STATE
}
