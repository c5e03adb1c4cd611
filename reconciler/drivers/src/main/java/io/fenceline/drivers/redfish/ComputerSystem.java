package io.fenceline.drivers.redfish;

import io.fenceline.driver.ConfigurationException;
import io.fenceline.driver.Deadline;
import io.fenceline.driver.Machine;
import io.fenceline.driver.Settings;
import io.fenceline.drivers.support.AnotherMachineException;
import io.fenceline.drivers.support.Json;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import org.jspecify.annotations.Nullable;
import tools.jackson.databind.JsonNode;

/** One reading of the system that a target names. */
record ComputerSystem(Resource resource) {
  private static final String COLLECTION = "/redfish/v1/Systems";
  private static final int MAX_PAGES = 16;

  /** Finds the system among those that the BMC lists, and never guesses between two. */
  static ComputerSystem find(BmcClient bmc, Settings settings, Deadline deadline) {
    Optional<String> wanted = settings.optionalText("system");
    List<String> paths = new ArrayList<>();
    String page = COLLECTION;
    for (int pages = 0; pages < MAX_PAGES && !page.isEmpty(); pages++) {
      JsonNode collection = bmc.get(page, deadline).document();
      collection.path("Members").valueStream().map(Resource::target).forEach(paths::add);
      page = Json.text(collection.path("Members@odata.nextLink"));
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
                + bmc.quote(String.join(", ", paths.stream().map(ComputerSystem::id).toList())));
  }

  static ComputerSystem read(BmcClient bmc, Settings settings, String path, Deadline deadline) {
    ComputerSystem system = new ComputerSystem(bmc.get(path, deadline));
    system.requirePinned(bmc, settings, "uuid", "UUID");
    system.requirePinned(bmc, settings, "serial", "SerialNumber");
    return system;
  }

  Machine machine(BmcClient bmc, @Nullable String restorePolicy) {
    // A Dell host knows itself by its service tag, which iDRAC reports as the SKU.
    String serial = Dialect.DELL.isSpokenBy(document()) ? "SKU" : "SerialNumber";
    return Machine.of(
        Json.text(document().path("UUID")),
        bmc.quote(Json.text(document().path(serial))),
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
    return Json.text(document().at("/Status/State")).equals("Absent")
        ? "Absent"
        : Json.text(document().path("PowerState"));
  }

  String resetPath() {
    String target = Json.text(reset().path("target"));
    return target.isEmpty()
        ? path().replaceFirst("/$", "") + "/Actions/ComputerSystem.Reset"
        : target;
  }

  /** The reset type that switches this system on. */
  String onType() {
    List<String> allowed =
        reset().path("ResetType@Redfish.AllowableValues").valueStream().map(Json::text).toList();
    return allowed.contains("ForceOn") && !allowed.contains("On") ? "ForceOn" : "On";
  }

  private JsonNode reset() {
    return document().path("Actions").path("#ComputerSystem.Reset");
  }

  private static String id(String path) {
    String trimmed = path.replaceFirst("/$", "");
    return trimmed.substring(trimmed.lastIndexOf('/') + 1);
  }

  private void requirePinned(BmcClient bmc, Settings settings, String key, String property) {
    String actual = Json.text(document().path(property)).strip();
    Optional<String> pinned = settings.optionalText(key);
    if (pinned.isPresent() && !pinned.get().equalsIgnoreCase(actual)) {
      throw new AnotherMachineException(
          "its %s is '%s', and with.%s is '%s'"
              .formatted(key, bmc.quote(actual), key, pinned.get()),
          machine(bmc, null));
    }
  }
}
