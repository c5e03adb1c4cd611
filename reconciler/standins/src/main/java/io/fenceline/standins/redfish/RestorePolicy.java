package io.fenceline.standins.redfish;

/** What a host does when mains power returns. */
public enum RestorePolicy {
  ALWAYS_ON("AlwaysOn"),
  ALWAYS_OFF("AlwaysOff"),
  LAST_STATE("LastState");

  final String wireName;

  RestorePolicy(String wireName) {
    this.wireName = wireName;
  }
}
