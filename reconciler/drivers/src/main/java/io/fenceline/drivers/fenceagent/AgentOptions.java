package io.fenceline.drivers.fenceagent;

import io.fenceline.driver.ConfigurationException;
import io.fenceline.driver.DeviceException;
import io.fenceline.driver.Settings;
import io.fenceline.drivers.support.BuiltInDriver;
import io.fenceline.drivers.support.DeviceJson;
import io.fenceline.drivers.support.DeviceText;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.regex.Pattern;
import tools.jackson.databind.JsonNode;

/**
 * A target's {@code with.options}, checked as far as is possible without running the agent.
 *
 * @param written as the plan spells them
 * @param spellings the plan's spelling of each, by its current name
 */
record AgentOptions(Settings written, Map<String, String> spellings) {

  /**
   * The node applies the schema's rules again before each run, since a stored plan may have been
   * validated before a rule existed.
   */
  private static final JsonNode SCHEMA_SETTINGS =
      DeviceJson.object(BuiltInDriver.schemaOf(FenceAgentDriver.class))
          .orElseThrow()
          .path("properties");

  private static final JsonNode SCHEMA_OPTIONS = SCHEMA_SETTINGS.path("options");
  private static final List<Map.Entry<Pattern, JsonNode>> SCHEMA_RULES_BY_NAME =
      SCHEMA_OPTIONS.path("patternProperties").properties().stream()
          .map(rule -> Map.entry(Pattern.compile(rule.getKey()), rule.getValue()))
          .toList();
  private static final Map<String, String> RENAMED =
      Map.of(
          "ipaddr", "ip",
          "port", "plug",
          "login", "username",
          "passwd", "password",
          "secure", "ssh",
          "node_name", "nodename");

  static AgentOptions of(FenceAgent agent, Settings settings) {
    Settings written = settings.section("options").orElse(new Settings(Map.of()));
    Map<String, String> spellings = new HashMap<>();
    for (Map.Entry<String, Object> option : written.values().entrySet()) {
      String name = option.getKey();
      checkOption(name, option.getValue());
      String other = spellings.put(currentName(name), name);
      if (other != null) {
        throw duplicateOption(other, name);
      }
    }
    AgentOptions options = new AgentOptions(written, Map.copyOf(spellings));
    for (String name : PlugIdentity.PLUGS) {
      if (options.plain(name).orElse("").contains(" ")
          && !agent.name().matches(FenceAgent.AGENTS_ALLOWING_SPACES)) {
        throw new ConfigurationException(
            "the option %s has a space, and %s may type it into a shell: name the plug by its number or UUID"
                .formatted(spellings.get(name), agent.name()));
      }
    }
    PlugList.checkPlug(agent, options);
    if (agent.usesReservations()) {
      ScsiReservations.checkDevices(agent, options);
    }
    return options;
  }

  /** Agents take a dash for an underscore, and still take the names that they have replaced. */
  static String currentName(String name) {
    String plain = name.replace('-', '_');
    return RENAMED.getOrDefault(plain, plain);
  }

  static DeviceException duplicateOption(String one, String other) {
    return new ConfigurationException(one + " and " + other + " are one option, so keep only one");
  }

  /** The value of an option that says which device is meant. */
  Optional<String> plain(String currentName) {
    Optional<Object> value =
        Optional.ofNullable(spellings.get(currentName)).map(written.values()::get);
    if (value.filter(Map.class::isInstance).isPresent()) {
      throw new ConfigurationException(
          "the option " + spellings.get(currentName) + " names the device, and cannot be a secret");
    }
    return value.map(Object::toString);
  }

  static void checkAgentName(String name) {
    match("with.agent", name, SCHEMA_SETTINGS.path("agent"));
  }

  static void checkOption(String name, Object value) {
    String label = "the option " + DeviceText.quote(name);
    match(label, name, SCHEMA_OPTIONS.path("propertyNames"));
    List<JsonNode> rules =
        SCHEMA_RULES_BY_NAME.stream()
            .filter(rule -> rule.getKey().matcher(name).find())
            .map(Map.Entry::getValue)
            .toList();
    if (rules.isEmpty() && !(value instanceof Map)) {
      match(label, value.toString(), SCHEMA_OPTIONS.at("/additionalProperties/else"));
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
