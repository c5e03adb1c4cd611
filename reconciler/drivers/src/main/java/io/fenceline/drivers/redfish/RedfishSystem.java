package io.fenceline.drivers.redfish;

import io.fenceline.driver.ConfigurationException;
import io.fenceline.driver.Deadline;
import io.fenceline.driver.Machine;
import io.fenceline.driver.Settings;
import io.fenceline.drivers.redfish.RedfishClient.RedfishResource;
import io.fenceline.drivers.support.AnotherMachineException;
import io.fenceline.drivers.support.DeviceJson;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import org.jspecify.annotations.Nullable;
import tools.jackson.databind.JsonNode;

/** The ComputerSystem resource that a target names, as it was read once. */
record RedfishSystem(RedfishResource resource) {
  private static final String COLLECTION = "/redfish/v1/Systems";
  private static final int MAX_PAGES = 16;

  /** Finds the system among those that the BMC lists, and never guesses between two. */
  static RedfishSystem find(RedfishClient bmc, Settings settings, Deadline deadline) {
    Optional<String> wanted = settings.optionalText("system");
    List<String> paths = new ArrayList<>();
    String page = COLLECTION;
    for (int pages = 0; pages < MAX_PAGES && !page.isEmpty(); pages++) {
      JsonNode collection = bmc.get(page, deadline).document();
      collection.path("Members").valueStream().map(RedfishResource::linkTarget).forEach(paths::add);
      page = DeviceJson.text(collection.path("Members@odata.nextLink"));
      List<String> chosen =
          paths.stream().filter(path -> wanted.map(id(path)::equals).orElse(true)).toList();
      if (chosen.size() == 1 && (wanted.isPresent() || page.isEmpty())) {
        return read(bmc, settings, chosen.get(0), deadline);
      }
    }
    throw new ConfigurationException(
        paths.isEmpty()
            ? "the BMC lists no system"
            : "set with.system to one of the systems that the BMC lists: "
                + bmc.quote(String.join(", ", paths.stream().map(RedfishSystem::id).toList())));
  }

  static RedfishSystem read(RedfishClient bmc, Settings settings, String path, Deadline deadline) {
    RedfishSystem system = new RedfishSystem(bmc.get(path, deadline));
    system.requirePinned(bmc, settings, "uuid", "UUID");
    system.requirePinned(bmc, settings, "serial", "SerialNumber");
    return system;
  }

  Machine machine(RedfishClient bmc, @Nullable String restorePolicy) {
    // A Dell host knows itself by its service tag, which iDRAC reports as the SKU.
    String serial = RedfishVendor.DELL.matches(document()) ? "SKU" : "SerialNumber";
    return Machine.of(
        DeviceJson.text(document().path("UUID")),
        bmc.quote(DeviceJson.text(document().path(serial))),
        restorePolicy);
  }

  String path() {
    return resource.path();
  }

  JsonNode document() {
    return resource.document();
  }

  String power() {
    // A sled that has been pulled says Off, and may be running in another chassis.
    return DeviceJson.text(document().at("/Status/State")).equals("Absent")
        ? "Absent"
        : DeviceJson.text(document().path("PowerState"));
  }

  String resetPath() {
    String target = DeviceJson.text(reset().path("target"));
    return target.isEmpty()
        ? path().replaceFirst("/$", "") + "/Actions/ComputerSystem.Reset"
        : target;
  }

  /** The reset type that switches this system on. */
  String onType() {
    List<String> allowed =
        reset()
            .path("ResetType@Redfish.AllowableValues")
            .valueStream()
            .map(DeviceJson::text)
            .toList();
    return allowed.contains("ForceOn") && !allowed.contains("On") ? "ForceOn" : "On";
  }

  private JsonNode reset() {
    return document().path("Actions").path("#ComputerSystem.Reset");
  }

  private static String id(String path) {
    String trimmed = path.replaceFirst("/$", "");
    return trimmed.substring(trimmed.lastIndexOf('/') + 1);
  }

  private void requirePinned(RedfishClient bmc, Settings settings, String key, String property) {
    String actual = DeviceJson.text(document().path(property)).strip();
    Optional<String> pinned = settings.optionalText(key);
    if (pinned.isPresent() && !pinned.get().equalsIgnoreCase(actual)) {
      throw new AnotherMachineException(
          "its %s is '%s', and with.%s is '%s'"
              .formatted(key, bmc.quote(actual), key, pinned.get()),
          machine(bmc, null));
    }
  }
}
