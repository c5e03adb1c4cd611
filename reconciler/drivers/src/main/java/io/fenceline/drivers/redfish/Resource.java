package io.fenceline.drivers.redfish;

import io.fenceline.drivers.support.Json;
import java.util.Optional;
import tools.jackson.databind.JsonNode;

/** One reading of a document that the BMC serves. */
record Resource(String path, JsonNode document, Optional<String> etag) {
  /** The address in a link; empty where there is none. */
  static String target(JsonNode link) {
    return Json.text(link.path("@odata.id"));
  }
}
