package io.fenceline.drivers.redfish;

import io.fenceline.drivers.support.DeviceJson;
import java.util.Optional;
import tools.jackson.databind.JsonNode;

/** One reading of a document that the BMC serves. */
record RedfishResource(String path, JsonNode document, Optional<String> etag) {
  /** The address in a link; empty where there is none. */
  static String linkTarget(JsonNode link) {
    return DeviceJson.text(link.path("@odata.id"));
  }
}
