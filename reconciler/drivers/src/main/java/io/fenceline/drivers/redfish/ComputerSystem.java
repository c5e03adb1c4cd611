package io.fenceline.drivers.redfish;

import io.fenceline.driver.Deadline;
import io.fenceline.driver.DeviceException;
import io.fenceline.driver.Settings;
import io.fenceline.drivers.support.Json;
import java.util.List;
import java.util.Optional;
import tools.jackson.databind.JsonNode;

/** One reading of the system that a target names. */
record ComputerSystem(String path, JsonNode document, Optional<String> etag) {
  private static final String COLLECTION = "/redfish/v1/Systems";

  /** Finds the system among those that the BMC lists, and never guesses between two. */
  static ComputerSystem find(BmcClient bmc, Settings settings, Deadline deadline) {
    JsonNode collection = bmc.get(COLLECTION, deadline).document().orElseThrow();
    List<String> paths =
        collection
            .path("Members")
            .valueStream()
            .map(member -> Json.text(member.path("@odata.id")))
            .toList();
    Optional<String> wanted = settings.optionalText("system");
    List<String> chosen =
        paths.stream().filter(path -> wanted.map(id(path)::equals).orElse(true)).toList();
    if (chosen.size() == 1 && (wanted.isPresent() || !collection.has("Members@odata.nextLink"))) {
      return read(bmc, settings, chosen.get(0), deadline);
    }
    throw new DeviceException(
        paths.isEmpty()
            ? "the BMC lists no system"
            : "set with.system to one of the systems that the BMC lists: "
                + bmc.quote(String.join(", ", paths.stream().map(ComputerSystem::id).toList())));
  }

  static ComputerSystem read(BmcClient bmc, Settings settings, String path, Deadline deadline) {
    BmcClient.Reply reply = bmc.get(path, deadline);
    JsonNode document = reply.document().orElseThrow();
    requirePinned(bmc, settings, "uuid", document.path("UUID"));
    requirePinned(bmc, settings, "serial", document.path("SerialNumber"));
    Optional<String> etag =
        reply.etag().or(() -> Optional.of(Json.text(document.path("@odata.etag"))));
    return new ComputerSystem(path, document, etag.filter(value -> value.matches("[ -~]+")));
  }

  String power() {
    // A sled that has been pulled says Off, and may be running in another chassis.
    return Json.text(document.at("/Status/State")).equals("Absent")
        ? "Absent"
        : Json.text(document.path("PowerState"));
  }

  /** Empty where the BMC lacks the standard property. */
  String restorePolicy() {
    return Json.text(document.path("PowerRestorePolicy"));
  }

  String resetPath() {
    String target = Json.text(reset().path("target"));
    return target.isEmpty()
        ? path.replaceFirst("/$", "") + "/Actions/ComputerSystem.Reset"
        : target;
  }

  /** The reset type that switches this system on. */
  String onType() {
    List<String> allowed =
        reset().path("ResetType@Redfish.AllowableValues").valueStream().map(Json::text).toList();
    return allowed.contains("ForceOn") && !allowed.contains("On") ? "ForceOn" : "On";
  }

  private JsonNode reset() {
    return document.path("Actions").path("#ComputerSystem.Reset");
  }

  private static String id(String path) {
    String trimmed = path.replaceFirst("/$", "");
    return trimmed.substring(trimmed.lastIndexOf('/') + 1);
  }

  private static void requirePinned(BmcClient bmc, Settings settings, String key, JsonNode found) {
    String actual = Json.text(found).strip();
    Optional<String> pinned = settings.optionalText(key);
    if (pinned.isPresent() && !pinned.get().equalsIgnoreCase(actual)) {
      throw new DeviceException(
          "this is another machine: its "
              + key
              + " is '"
              + bmc.quote(actual)
              + "', and with."
              + key
              + " is '"
              + pinned.get()
              + "'");
    }
  }
}
