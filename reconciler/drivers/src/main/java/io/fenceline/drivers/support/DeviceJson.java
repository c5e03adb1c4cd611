package io.fenceline.drivers.support;

import java.util.Optional;
import tools.jackson.core.JacksonException;
import tools.jackson.core.StreamReadFeature;
import tools.jackson.databind.DeserializationFeature;
import tools.jackson.databind.JsonNode;
import tools.jackson.databind.json.JsonMapper;

/**
 * Parses a device's JSON strictly. A repeated key or trailing text makes an answer ambiguous, so it
 * is rejected.
 */
public final class DeviceJson {
  private static final JsonMapper STRICT =
      JsonMapper.builder()
          .enable(StreamReadFeature.STRICT_DUPLICATE_DETECTION)
          .enable(DeserializationFeature.FAIL_ON_TRAILING_TOKENS)
          .build();

  private DeviceJson() {}

  /** Empty unless the text is exactly one object with no repeated key. */
  public static Optional<JsonNode> object(String text) {
    try {
      return Optional.of(STRICT.readTree(text)).filter(JsonNode::isObject);
    } catch (JacksonException e) {
      return Optional.empty();
    }
  }

  /** A node's string; empty when it is missing or anything else. */
  public static String text(JsonNode node) {
    return node.isString() ? node.stringValue() : "";
  }
}
