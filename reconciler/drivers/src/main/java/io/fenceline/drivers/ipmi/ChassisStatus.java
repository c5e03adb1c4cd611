package io.fenceline.drivers.ipmi;

import io.fenceline.driver.DeviceException;
import java.util.stream.Stream;

/** The first byte of the reply to Get Chassis Status. */
record ChassisStatus(boolean on, PowerRestorePolicy policy) {
  private static final int SHORTEST_REPLY_BYTES = 3;

  /** What the host does when mains power returns, in the order of the two bits that say so. */
  enum PowerRestorePolicy {
    ALWAYS_OFF("always-off", 0),
    PREVIOUS("previous", 1),
    ALWAYS_ON("always-on", 2),
    UNKNOWN("unknown", 3);

    final String label;

    /** Its value in Set Power Restore Policy. */
    final int code;

    PowerRestorePolicy(String label, int code) {
      this.label = label;
      this.code = code;
    }

    boolean startsTheHost() {
      return this == PREVIOUS || this == ALWAYS_ON;
    }

    /** A policy that a fence may have replaced. */
    static PowerRestorePolicy toRestore(String label) {
      return Stream.of(values())
          .filter(policy -> policy.startsTheHost() && policy.label.equals(label))
          .findFirst()
          .orElseThrow(
              () -> new DeviceException("'" + label + "' is neither previous nor always-on"));
    }
  }

  static ChassisStatus of(byte[] reply) {
    if (reply.length < SHORTEST_REPLY_BYTES) {
      throw new DeviceException("the BMC's chassis status has only " + reply.length + " bytes");
    }
    return new ChassisStatus((reply[0] & 1) == 1, PowerRestorePolicy.values()[(reply[0] >> 5) & 3]);
  }
}
