package io.fenceline.drivers.redfish;

import io.fenceline.driver.Deadline;
import io.fenceline.driver.DeviceException;
import io.fenceline.drivers.redfish.RedfishClient.RedfishResource;
import io.fenceline.drivers.support.Deadlines;
import java.time.Duration;
import org.jspecify.annotations.Nullable;
import tools.jackson.databind.JsonNode;

/**
 * One reading of what a host does when mains power returns.
 *
 * @param holder the resource that it was read from
 */
record RedfishRestorePolicy(RedfishVendor vendor, RedfishResource holder, String value) {
  static final String UNKNOWN = "the BMC has no restore policy that this driver knows";
  private static final Duration REQUEST_TIMEOUT = Duration.ofSeconds(10);

  /**
   * The deadline for requests about the policy. A failover waits for the whole call but does not
   * need the policy, so they get only part of the time.
   */
  static Deadline limit(Deadline deadline) {
    return Deadlines.cappedAt(Deadlines.justBefore(deadline), REQUEST_TIMEOUT);
  }

  /** Costs no request where the system's own document has the policy. */
  static RedfishRestorePolicy read(
      RedfishClient bmc, RedfishVendor vendor, RedfishSystem system, Deadline deadline) {
    RedfishResource holder =
        switch (vendor.location) {
          case SYSTEM -> system.resource();
          case BIOS -> follow(bmc, system.document().path("Bios"), "BIOS", deadline);
          case CHASSIS_POWER ->
              follow(bmc, ownChassis(bmc, system, deadline).path("Power"), "Power", deadline);
        };
    return in(holder, vendor);
  }

  static RedfishRestorePolicy in(RedfishResource holder, RedfishVendor vendor) {
    String value = vendor.valueIn(holder.document());
    if (value.isEmpty()) {
      throw new DeviceException("the BMC does not report it");
    }
    return new RedfishRestorePolicy(vendor, holder, value);
  }

  boolean staysOff() {
    return value.equals(vendor.stayOff);
  }

  /** The value to set again after a fence; null if a fence would leave it as it is. */
  @Nullable String toRestore(RedfishClient bmc) {
    return staysOff() || vendor.location == RedfishVendor.PolicyLocation.BIOS
        ? null
        : bmc.quote(value);
  }

  boolean isLastState() {
    return value.equals(vendor.lastState);
  }

  String describe(RedfishClient bmc) {
    return "the restore policy is "
        + bmc.quote(value)
        + (vendor == RedfishVendor.STANDARD ? "" : " (" + vendor.label() + ")");
  }

  /** What would make a BIOS setting durable; empty for any other policy. */
  String biosRemedy(RedfishClient bmc, Deadline deadline) {
    if (vendor.location != RedfishVendor.PolicyLocation.BIOS) {
      return "";
    }
    return isStayOffPending(bmc, deadline)
        ? "; " + vendor.stayOff + " is only pending, until the host next boots"
        : "; set it to " + vendor.stayOff + ", which takes a reboot";
  }

  private boolean isStayOffPending(RedfishClient bmc, Deadline deadline) {
    try {
      JsonNode link = holder.document().at("/@Redfish.Settings/SettingsObject");
      return in(follow(bmc, link, "pending settings", deadline), vendor).staysOff();
    } catch (DeviceException nothingPending) {
      return false;
    }
  }

  /**
   * The system's own chassis. Throws for a shared one, such as a blade enclosure, where setting the
   * policy would affect other hosts.
   */
  private static JsonNode ownChassis(RedfishClient bmc, RedfishSystem system, Deadline deadline) {
    JsonNode links = system.document().at("/Links/Chassis");
    if (links.size() > 1) {
      throw new DeviceException("the system is in more than one chassis");
    }
    JsonNode chassis = follow(bmc, links.path(0), "chassis", deadline).document();
    if (chassis.at("/Links/ComputerSystems").size() > 1) {
      throw new DeviceException("its chassis holds other systems too");
    }
    return chassis;
  }

  private static RedfishResource follow(
      RedfishClient bmc, JsonNode link, String what, Deadline deadline) {
    String path = RedfishResource.linkTarget(link);
    if (path.isEmpty()) {
      throw new DeviceException("the BMC links to no " + what + " resource");
    }
    return bmc.getOptional(path, deadline);
  }
}
