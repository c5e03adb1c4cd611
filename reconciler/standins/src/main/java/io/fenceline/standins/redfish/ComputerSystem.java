package io.fenceline.standins.redfish;

import java.util.Arrays;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.TreeMap;
import org.jspecify.annotations.Nullable;

/** The wired host as Redfish shows it. Changes return their HTTP status. */
final class ComputerSystem {
  static final String PATH = "/redfish/v1/Systems/1";
  static final String RESET_PATH = PATH + "/Actions/ComputerSystem.Reset";

  private final PowerSwitch power;
  private final Set<Quirk> quirks;
  private final String uuid;
  private volatile RestorePolicy policy = RestorePolicy.ALWAYS_ON;
  private @Nullable Boolean pendingPower;

  ComputerSystem(PowerSwitch power, Set<Quirk> quirks, String uuid) {
    this.power = power;
    this.quirks = quirks;
    this.uuid = uuid;
  }

  String uuid() {
    return uuid;
  }

  String serial() {
    return "SN-" + uuid.substring(0, 8);
  }

  RestorePolicy policy() {
    return policy;
  }

  void policy(RestorePolicy policy) {
    this.policy = policy;
  }

  /** Changes with the power state too, as it does on real BMCs. */
  String etag() {
    return "\"" + policy.wireName + "-" + power.isOn() + "\"";
  }

  synchronized Map<String, Object> read() {
    Map<String, Object> document = new TreeMap<>();
    document.put("@odata.id", PATH);
    document.put("Id", "1");
    document.put("UUID", uuid);
    document.put("SerialNumber", serial());
    document.put("PowerState", powerState());
    if (!quirks.contains(Quirk.NO_RESTORE_POLICY)) {
      document.put("PowerRestorePolicy", policy.wireName);
    }
    Map<String, Object> reset =
        Map.of(
            "target", RESET_PATH, "ResetType@Redfish.AllowableValues", List.of("On", "ForceOff"));
    document.put("Actions", Map.of("#ComputerSystem.Reset", reset));
    if (pendingPower != null) {
      turn(pendingPower);
      pendingPower = null;
    }
    return document;
  }

  synchronized int reset(String type) {
    boolean on = type.equals("On");
    if ((!on && !type.equals("ForceOff")) || quirks.remove(Quirk.NOT_READY_ONCE)) {
      return 400;
    }
    if (!on && quirks.contains(Quirk.GOES_OFF_FIRST)) {
      turn(false);
    }
    if (!on && !power.isOn() && quirks.contains(Quirk.CONFLICT_WHEN_OFF)) {
      return 409;
    }
    if (quirks.contains(Quirk.RESETS_AS_TASK)) {
      pendingPower = on;
      return 202;
    }
    if (on || !quirks.contains(Quirk.ACCEPTS_BUT_STAYS_ON)) {
      turn(on);
    }
    return 204;
  }

  synchronized int patch(String wanted, @Nullable String ifMatch) {
    if (!quirks.contains(Quirk.NO_ETAG) && !etag().equals(ifMatch)) {
      return ifMatch == null ? 428 : 412;
    }
    var known =
        Arrays.stream(RestorePolicy.values()).filter(p -> p.wireName.equals(wanted)).findAny();
    if (known.isEmpty() || quirks.contains(Quirk.NO_RESTORE_POLICY)) {
      return 400;
    }
    if (!quirks.contains(Quirk.IGNORES_PATCH)) {
      policy = known.get();
    }
    return 204;
  }

  private String powerState() {
    if (quirks.contains(Quirk.ODD_POWER_STATE)) {
      return "Fault";
    }
    if (pendingPower != null) {
      return pendingPower ? "PoweringOn" : "PoweringOff";
    }
    return power.isOn() ? "On" : "Off";
  }

  private void turn(boolean on) {
    if (on && !power.isOn()) {
      power.powerOn();
    } else if (!on && power.isOn()) {
      power.powerOff();
    }
  }
}
