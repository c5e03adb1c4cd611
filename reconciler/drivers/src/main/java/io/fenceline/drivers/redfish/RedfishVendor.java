package io.fenceline.drivers.redfish;

import io.fenceline.drivers.support.DeviceJson;
import java.util.List;
import java.util.Locale;
import java.util.Optional;
import java.util.stream.Stream;
import tools.jackson.core.JsonPointer;
import tools.jackson.databind.JsonNode;
import tools.jackson.databind.json.JsonMapper;
import tools.jackson.databind.node.ObjectNode;

/** Where each kind of BMC keeps the restore policy, and what it calls the values. */
enum RedfishVendor {
  STANDARD(PolicyLocation.SYSTEM, "", "PowerRestorePolicy", "AlwaysOff", "LastState"),
  HPE(PolicyLocation.SYSTEM, "/Oem/Hpe", "PowerAutoOn", "RemainOff", "Restore"),
  /** iLO 4. */
  HP(PolicyLocation.SYSTEM, "/Oem/Hp", "PowerAutoOn", "RemainOff", "Restore"),
  LENOVO(PolicyLocation.CHASSIS_POWER, "/Oem/Lenovo", "PowerRestorePolicy", "AlwaysOff", "Restore"),
  DELL(PolicyLocation.BIOS, "/Attributes", "AcPwrRcvry", "Off", "Last"),
  SUPERMICRO(PolicyLocation.BIOS, "/Attributes", "RestoreonACPowerLoss", "Stay Off", "Last State");

  /** The resource that holds the policy. */
  enum PolicyLocation {
    SYSTEM,
    CHASSIS_POWER,
    BIOS
  }

  final PolicyLocation location;
  final String stayOff;
  final String lastState;
  private final String section;
  private final String property;

  RedfishVendor(
      PolicyLocation location, String section, String property, String stayOff, String lastState) {
    this.location = location;
    this.section = section;
    this.property = property;
    this.stayOff = stayOff;
    this.lastState = lastState;
  }

  /**
   * Recognises the vendor from the system's document. The standard property is preferred to a
   * vendor's own.
   */
  static Optional<RedfishVendor> of(JsonNode system) {
    return Stream.of(values()).filter(vendor -> vendor.matches(system)).findFirst();
  }

  /** Empty unless the document has exactly one such property. */
  String valueIn(JsonNode document) {
    // Supermicro appends a number that differs from board to board.
    String name = this == SUPERMICRO ? property + "([_#]\\p{XDigit}+)?" : property;
    List<String> values =
        document
            .at(section)
            .propertyStream()
            .filter(entry -> entry.getKey().matches(name))
            .map(entry -> DeviceJson.text(entry.getValue()))
            .toList();
    return values.size() == 1 ? values.get(0) : "";
  }

  /** The body of a PATCH that sets the policy. */
  JsonNode patch(String value) {
    ObjectNode patch = JsonMapper.shared().createObjectNode();
    patch.withObject(JsonPointer.compile(section)).put(property, value);
    return patch;
  }

  /** The setting's name, as an operator would find it in the BMC or the BIOS. */
  String label() {
    if (location == PolicyLocation.BIOS) {
      return "the BIOS setting " + property;
    }
    return (section + "/" + property).substring(1).replace('/', '.');
  }

  boolean matches(JsonNode system) {
    if (location == PolicyLocation.SYSTEM) {
      return !valueIn(system).isEmpty();
    }
    // A reseller's brand replaces the manufacturer, and leaves the Oem section as it is.
    return Stream.concat(
            system.path("Oem").propertyNames().stream(),
            Stream.of(DeviceJson.text(system.path("Manufacturer"))))
        .anyMatch(maker -> maker.toUpperCase(Locale.ROOT).startsWith(name()));
  }
}
