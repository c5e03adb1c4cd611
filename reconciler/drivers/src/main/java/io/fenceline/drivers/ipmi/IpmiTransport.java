package io.fenceline.drivers.ipmi;

import io.fenceline.driver.Deadline;
import io.fenceline.driver.DeviceException;

/** Carries one IPMI request to a BMC. */
interface IpmiTransport {
  /**
   * One request.
   *
   * @param bytes network function, command and data
   */
  record Request(String purpose, String bytes) {
    static final Request CHASSIS_STATUS = new Request("reading the chassis status", "0x00 0x01");
    static final Request POWER_OFF = new Request("powering off", "0x00 0x02 0x00");
    static final Request POWER_ON = new Request("powering on", "0x00 0x02 0x01");
    static final Request STAY_OFF = restorePolicy(ChassisStatus.PowerRestorePolicy.ALWAYS_OFF);
    static final Request SYSTEM_GUID = new Request("reading the system's GUID", "0x06 0x37");
    static final Request RESTART_WATCHDOG = new Request("restarting the watchdog", "0x06 0x22");
    static final Request READ_WATCHDOG = new Request("reading the watchdog", "0x06 0x25");

    static Request restorePolicy(ChassisStatus.PowerRestorePolicy policy) {
      return new Request("setting the restore policy", "0x00 0x06 0x0" + policy.code);
    }
  }

  /**
   * The reply's data.
   *
   * @throws BmcBusyException if the BMC is in no state for the request
   */
  byte[] send(Request request, Deadline deadline);

  /**
   * The BMC refused a request for now. BMCs use the same code for "already in that state" and for
   * "try again".
   */
  final class BmcBusyException extends DeviceException {
    BmcBusyException(String message) {
      super(message);
    }
  }
}
