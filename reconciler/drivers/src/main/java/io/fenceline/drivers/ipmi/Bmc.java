package io.fenceline.drivers.ipmi;

import io.fenceline.driver.Deadline;

/** Carries one IPMI request to a BMC. */
interface Bmc {
  /** The requests in use, as network function, command and data. */
  enum Request {
    CHASSIS_STATUS("reading the chassis status", "0x00 0x01"),
    POWER_OFF("powering off", "0x00 0x02 0x00"),
    POWER_ON("powering on", "0x00 0x02 0x01"),
    STAY_OFF("setting the restore policy", "0x00 0x06 0x00"),
    SYSTEM_GUID("reading the system's GUID", "0x06 0x37");

    final String purpose;
    final String bytes;

    Request(String purpose, String bytes) {
      this.purpose = purpose;
      this.bytes = bytes;
    }
  }

  /**
   * The reply's data.
   *
   * @throws NotNowException if the BMC is busy, or in no state for the request
   */
  byte[] send(Request request, Deadline deadline);
}
