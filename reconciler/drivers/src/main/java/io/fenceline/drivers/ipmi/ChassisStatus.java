package io.fenceline.drivers.ipmi;

import io.fenceline.driver.DeviceException;

/** The first byte of the reply to Get Chassis Status. */
record ChassisStatus(boolean on, RestorePolicy policy) {
  private static final int SHORTEST_REPLY_BYTES = 3;

  /** What the host does when mains power returns, in the order of the two bits that say so. */
  enum RestorePolicy {
    ALWAYS_OFF("always-off"),
    PREVIOUS("previous"),
    ALWAYS_ON("always-on"),
    UNKNOWN("unknown");

    final String label;

    RestorePolicy(String label) {
      this.label = label;
    }
  }

  static ChassisStatus of(byte[] reply) {
    if (reply.length < SHORTEST_REPLY_BYTES) {
      throw new DeviceException("the BMC's chassis status has only " + reply.length + " bytes");
    }
    return new ChassisStatus((reply[0] & 1) == 1, RestorePolicy.values()[(reply[0] >> 5) & 3]);
  }
}
