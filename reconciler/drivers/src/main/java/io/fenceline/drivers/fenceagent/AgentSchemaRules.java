package io.fenceline.drivers.fenceagent;

import io.fenceline.driver.ConfigurationException;
import io.fenceline.driver.DeviceException;
import io.fenceline.drivers.support.BuiltInDriver;
import io.fenceline.drivers.support.DeviceJson;
import io.fenceline.drivers.support.DeviceText;
import java.util.List;
import java.util.Map;
import java.util.regex.Pattern;
import tools.jackson.databind.JsonNode;

/** The schema's own rules, applied again on the node because a stored plan may predate them. */
final class AgentSchemaRules {
  private static final JsonNode SETTINGS =
      DeviceJson.object(BuiltInDriver.schemaOf(FenceAgentDriver.class))
          .orElseThrow()
          .path("properties");
  private static final JsonNode OPTIONS = SETTINGS.path("options");
  private static final List<Map.Entry<Pattern, JsonNode>> BY_NAME =
      OPTIONS.path("patternProperties").properties().stream()
          .map(rule -> Map.entry(Pattern.compile(rule.getKey()), rule.getValue()))
          .toList();

  private AgentSchemaRules() {}

  static void checkAgent(String name) {
    match("with.agent", name, SETTINGS.path("agent"));
  }

  static void checkOption(String name, Object value) {
    String label = "the option " + DeviceText.quote(name, List.of());
    match(label, name, OPTIONS.path("propertyNames"));
    List<JsonNode> rules =
        BY_NAME.stream()
            .filter(rule -> rule.getKey().matcher(name).find())
            .map(Map.Entry::getValue)
            .toList();
    if (rules.isEmpty() && !(value instanceof Map)) {
      match(label, value.toString(), OPTIONS.at("/additionalProperties/else"));
    }
    for (JsonNode rule : rules) {
      if (rule.has("not")) {
        throw refused(label, rule);
      } else if (rule.has("pattern")) {
        match(label, value.toString(), rule);
      } else if (!(value instanceof Map)) {
        throw new ConfigurationException(label + " must be {secret: NAME}");
      }
    }
  }

  private static void match(String label, String text, JsonNode rule) {
    if (!text.matches(DeviceJson.text(rule.path("pattern")))) {
      throw refused(label, rule);
    }
  }

  private static DeviceException refused(String label, JsonNode rule) {
    return new ConfigurationException(
        label + " is refused: write " + DeviceJson.text(rule.path("title")));
  }
}
