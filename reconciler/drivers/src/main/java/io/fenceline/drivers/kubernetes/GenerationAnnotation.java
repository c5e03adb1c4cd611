package io.fenceline.drivers.kubernetes;

import io.fenceline.driver.Call;
import io.fenceline.driver.DeviceException;
import io.fenceline.drivers.support.DeviceJson;
import tools.jackson.databind.JsonNode;
import tools.jackson.databind.json.JsonMapper;
import tools.jackson.databind.node.ObjectNode;

/** The highest generation that has changed an object, kept on the object itself. */
final class GenerationAnnotation {
  static final String ANNOTATION = "fenceline.io/generation";

  private GenerationAnnotation() {}

  static String annotation(JsonNode object, String key) {
    return DeviceJson.text(object.at("/metadata/annotations").path(key));
  }

  /** -1 where there is none. */
  static long of(JsonNode object) {
    String text = annotation(object, ANNOTATION);
    if (!text.matches("\\d{0,18}")) {
      throw new DeviceException("the annotation " + ANNOTATION + " is not a number; remove it");
    }
    return text.isEmpty() ? -1 : Long.parseLong(text);
  }

  static void refuseOlderGeneration(JsonNode object, Call call) {
    if (call.generation() < of(object)) {
      throw new DeviceException(
          "this call at generation %d is late: the object has seen %d. If another plan wrote that, remove the annotation %s"
              .formatted(call.generation(), of(object), ANNOTATION));
    }
  }

  /** The start of a write that succeeds only on the object as it was read. */
  static ObjectNode conditionalPatch(JsonNode object) {
    String version = DeviceJson.text(object.at("/metadata/resourceVersion"));
    if (version.isEmpty()) {
      throw new DeviceException("the API server's answer has no resourceVersion");
    }
    ObjectNode write = JsonMapper.shared().createObjectNode();
    write.withObject("/metadata").put("resourceVersion", version);
    return write;
  }
}
