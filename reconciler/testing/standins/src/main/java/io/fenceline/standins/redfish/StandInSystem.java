package io.fenceline.standins.redfish;

import static io.fenceline.standins.redfish.StandInReply.link;

import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.TreeMap;
import org.jspecify.annotations.Nullable;
import tools.jackson.databind.JsonNode;
import tools.jackson.databind.json.JsonMapper;
import tools.jackson.databind.node.ObjectNode;

/** The wired host as Redfish shows it, with its BIOS, its chassis and its tasks. */
final class StandInSystem {
  static final String PATH = "/redfish/v1/Systems/1";
  static final String NEIGHBOUR = "/redfish/v1/Systems/2";
  static final String RESET_PATH = PATH + "/Actions/ComputerSystem.Reset";

  private final PowerSwitch power;
  private final Set<Quirk> quirks;
  private final PolicySetting policy;
  private final StandInTasks tasks;
  private final String uuid;
  private @Nullable String passingState;

  StandInSystem(PowerSwitch power, Set<Quirk> quirks, PolicySetting policy, String uuid) {
    this.power = power;
    this.quirks = quirks;
    this.policy = policy;
    this.tasks = new StandInTasks(quirks);
    this.uuid = uuid;
  }

  String uuid() {
    return uuid;
  }

  String serial() {
    return "SN-" + uuid.substring(0, 8);
  }

  /** Links to the systems in its chassis, which are all that the BMC has. */
  List<Map<String, String>> neighbourhood() {
    return quirks.contains(Quirk.TWO_SYSTEMS)
        ? List.of(link(NEIGHBOUR), link(PATH))
        : List.of(link(PATH));
  }

  synchronized StandInReply get(String path) {
    return switch (path) {
      case PATH -> resource(path, system());
      case PolicySetting.CHASSIS -> resource(path, chassis());
      case PolicySetting.BIOS, PolicySetting.PENDING_BIOS, PolicySetting.POWER ->
          quirks.contains(Quirk.POLICY_NEEDS_PRIVILEGE)
              ? StandInReply.error(401, "The account lacks a privilege.")
              : resource(path, path.equals(PolicySetting.BIOS) ? bios() : Map.of());
      case StandInTasks.TASK -> tasks.task();
      case StandInTasks.MONITOR -> tasks.monitor();
      default -> StandInReply.of(404);
    };
  }

  synchronized StandInReply reset(String type) {
    boolean on = type.equals("On");
    if ((!on && !type.equals("ForceOff")) || quirks.remove(Quirk.NOT_READY_ONCE)) {
      return StandInReply.of(400);
    }
    if (!on && quirks.contains(Quirk.GOES_OFF_FIRST)) {
      turn(false);
    }
    boolean ignored =
        quirks.contains(on ? Quirk.ACCEPTS_BUT_STAYS_OFF : Quirk.ACCEPTS_BUT_STAYS_ON);
    Runnable work = ignored ? () -> {} : () -> turn(on);
    if (!on && !power.isOn() && quirks.contains(Quirk.CONFLICT_WHEN_OFF)) {
      return StandInReply.of(409);
    }
    if (quirks.contains(Quirk.RESETS_AS_TASK)) {
      passingState = on ? "PoweringOn" : "PoweringOff";
      return tasks.start(work);
    }
    if (!on && !power.isOn()) {
      return StandInReply.of(policy.vendor().alreadyOffStatus);
    }
    work.run();
    return StandInReply.of(204);
  }

  synchronized StandInReply patch(String path, JsonNode body, @Nullable String ifMatch) {
    if (quirks.contains(Quirk.POLICY_NEEDS_PRIVILEGE)) {
      return StandInReply.error(401, "The account lacks a privilege.");
    }
    if (!matches(ifMatch)) {
      return StandInReply.of(ifMatch == null ? 428 : 412);
    }
    Runnable work = policy.change(path, body).orElse(null);
    if (work == null) {
      return StandInReply.error(400, "The property is unknown or read-only.");
    }
    if (quirks.contains(Quirk.PATCHES_AS_TASK)) {
      return tasks.start(work);
    }
    work.run();
    return StandInReply.of(204);
  }

  /** A running task ends once any resource has been read. */
  private StandInReply resource(String path, Map<String, ?> properties) {
    ObjectNode document = JsonMapper.shared().valueToTree(properties);
    StandInReply reply = StandInReply.of(200, policy.showIn(path, document.put("@odata.id", path)));
    if (!quirks.contains(Quirk.NO_ETAG)) {
      reply = reply.header("ETag", (quirks.contains(Quirk.WEAK_ETAG) ? "W/" : "") + etag());
    }
    tasks.advance();
    passingState = null;
    return reply;
  }

  private Map<String, Object> system() {
    Map<String, Object> document = new TreeMap<>();
    document.put("Id", "1");
    document.put("UUID", uuid);
    document.put("SerialNumber", serial());
    if (policy.vendor() == Vendor.DELL) {
      // iDRAC has the mainboard's number there, and the host's own in the SKU.
      document.putAll(Map.of("SerialNumber", "BOARD-" + serial(), "SKU", serial()));
    }
    document.put("PowerState", powerState());
    document.put("Bios", link(PolicySetting.BIOS));
    document.put("Links", Map.of("Chassis", List.of(link(PolicySetting.CHASSIS))));
    if (policy.vendor() != Vendor.OPENBMC) {
      document.put("Oem", Map.of(policy.vendor().oemName(), Map.of()));
    }
    Map<String, Object> reset =
        Map.of(
            "target", RESET_PATH, "ResetType@Redfish.AllowableValues", List.of("On", "ForceOff"));
    document.put("Actions", Map.of("#ComputerSystem.Reset", reset));
    return document;
  }

  private Map<String, Object> chassis() {
    return Map.of(
        "Power", link(PolicySetting.POWER), "Links", Map.of("ComputerSystems", neighbourhood()));
  }

  private static Map<String, Object> bios() {
    return Map.of(
        "Attributes",
        Map.of("BootMode", "Uefi"),
        "@Redfish.Settings",
        Map.of("SettingsObject", link(PolicySetting.PENDING_BIOS)));
  }

  private boolean matches(@Nullable String ifMatch) {
    if (quirks.contains(Quirk.MATCHES_ONLY_WILDCARD)) {
      return "*".equals(ifMatch);
    }
    return quirks.contains(Quirk.NO_ETAG) || etag().equals(ifMatch);
  }

  /** Changes with the power state too, as it does on real BMCs. */
  private String etag() {
    return "\"" + policy.current() + "-" + power.isOn() + "\"";
  }

  private String powerState() {
    if (quirks.contains(Quirk.ODD_POWER_STATE)) {
      return "Fault";
    }
    if (passingState != null) {
      return passingState;
    }
    return power.isOn() ? "On" : "Off";
  }

  private void turn(boolean on) {
    if (on && !power.isOn()) {
      policy.boot();
      power.powerOn();
    } else if (!on && power.isOn()) {
      power.powerOff();
    }
  }
}
