package io.fenceline.standins.redfish;

import java.util.Arrays;
import java.util.Locale;
import java.util.Optional;

/** Whose BMC the stand-in imitates: where the restore policy is, and what its values are called. */
public enum Vendor {
  /** The standard property of the system. */
  OPENBMC("/PowerRestorePolicy", "AlwaysOn", "AlwaysOff", "LastState", 204),
  /** An Oem property of the system. */
  HPE("/Oem/Hpe/PowerAutoOn", "PowerOn", "RemainOff", "Restore", 400),
  /** An Oem property of the chassis's Power resource. */
  LENOVO("/Oem/Lenovo/PowerRestorePolicy", "AlwaysOn", "AlwaysOff", "Restore", 204),
  /** A BIOS attribute, whose change waits for the next boot. */
  DELL("/Attributes/AcPwrRcvry", "On", "Off", "Last", 409),
  /** A BIOS attribute with a number in its name, whose change waits for the next boot. */
  SUPERMICRO("/Attributes/RestoreonACPowerLoss_002B", "Power On", "Stay Off", "Last State", 204);

  final String policyPointer;
  final int alreadyOffStatus;
  private final String on;
  private final String off;
  private final String last;

  Vendor(String policyPointer, String on, String off, String last, int alreadyOffStatus) {
    this.policyPointer = policyPointer;
    this.on = on;
    this.off = off;
    this.last = last;
    this.alreadyOffStatus = alreadyOffStatus;
  }

  String word(StandInRestorePolicy policy) {
    return switch (policy) {
      case ALWAYS_ON -> on;
      case ALWAYS_OFF -> off;
      case LAST_STATE -> last;
    };
  }

  Optional<StandInRestorePolicy> policy(String word) {
    return Arrays.stream(StandInRestorePolicy.values()).filter(p -> word(p).equals(word)).findAny();
  }

  /** Its key in an Oem section. */
  String oemName() {
    return name().charAt(0) + name().substring(1).toLowerCase(Locale.ROOT);
  }
}
