package io.fenceline.drivers.fenceagent;

import io.fenceline.driver.DeviceException;
import io.fenceline.driver.Layer;
import io.fenceline.driver.Settings;
import java.util.Map;
import java.util.Set;

/** What is known of an agent from its name alone, as validation must not run it. */
record Agent(String name) {
  private static final Map<String, String> UNFIT =
      Map.of(
          "fence_crosslink", "calls a host off when it answers no ping",
          "fence_sbd", "calls a host off once the request is written, obeyed or not",
          "fence_zvmip", "always calls a missing guest off",
          "fence_(compute|evacuate)", "reports Nova's opinion of a host, and switches nothing",
          "fence_(kdump|heuristics_ping|ovh|rcd_serial)", "has no status to read back",
          "fence_(ack_manual|check|legacy|node|tool|virtd|sanlockd|watchdog|(scsi|mpath)_check.*)",
              "is a cluster's own tool, not an agent for a device");

  private static final Set<String> RESERVATIONS = Set.of("fence_scsi", "fence_mpath");
  private static final Set<String> FABRICS =
      Set.of("fence_brocade", "fence_cisco_mds", "fence_sanbox2");

  /** These send the plug to an API. Many others type it into a shell. */
  static final String TAKE_SPACES = "fence_vmware_rest|fence_vmware_soap|fence_xenapi";

  static Agent of(Settings settings) {
    String name = settings.text("agent");
    SchemaRules.checkAgent(name);
    UNFIT.forEach(
        (pattern, why) -> {
          if (name.matches(pattern)) {
            throw new DeviceException(name + " " + why + ", so it proves no fence");
          }
        });
    return new Agent(name);
  }

  Layer layer() {
    if (RESERVATIONS.contains(name) || FABRICS.contains(name)) {
      return Layer.STORAGE;
    }
    return name.equals("fence_ifmib") ? Layer.NETWORK : Layer.POWER;
  }

  /** A host can register only its own paths to a disk. */
  boolean unfencesOnlyItsOwnHost() {
    return RESERVATIONS.contains(name);
  }

  boolean isDummy() {
    return name.equals("fence_dummy");
  }

  /** One name for the agents that reach one kind of device in different ways. */
  String family() {
    return name.replaceFirst("^fence_(idrac|ilo[345]|imm|ipmilanplus)$", "fence_ipmilan")
        .replaceFirst("^fence_ilo[2345]", "fence_ilo")
        .replaceFirst("_(snmp|ssh|rest|soap)$", "");
  }
}
