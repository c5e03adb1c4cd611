package io.fenceline.app.source;

import com.networknt.schema.path.NodePath;
import io.fenceline.app.source.yaml.Position;
import io.fenceline.app.source.yaml.Problem;
import io.fenceline.app.source.yaml.Yaml;
import java.util.ArrayList;
import java.util.List;
import java.util.Objects;
import java.util.Set;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import tools.jackson.databind.JsonNode;

/**
 * One error of the schema validator, placed in the YAML.
 *
 * @param rule the schema object that holds the broken keyword
 * @param key the map key that the error is about, or empty
 * @param trail the nodes from the root down to the value
 * @param label what the author calls the value
 * @param labelAt where that name stands
 * @param alternatives identifies the oneOf or anyOf that the rule belongs to, or empty
 * @param fallback the validator's own wording
 */
record Violation(
    String keyword,
    JsonNode rule,
    String key,
    List<Yaml> trail,
    String label,
    Position labelAt,
    String alternatives,
    String fallback) {
  /** Stands for every way to get a secret reference wrong. */
  static final String SECRET = "secret";

  private static final Pattern ALTERNATIVES = Pattern.compile("^.*?/(oneOf|anyOf)(?=/|$)");

  static Violation of(
      com.networknt.schema.Error error, JsonNode schema, Yaml root, String rootLabel) {
    boolean secret = error.getSchemaLocation().toString().startsWith(Schemas.SECRET);
    NodePath path = error.getInstanceLocation();
    boolean insideSecret = secret && error.getSchemaLocation().getFragment().contains("properties");
    List<Yaml> trail = new ArrayList<>(List.of(root));
    String label = rootLabel;
    Position labelAt = root.at();
    for (int i = 0; i < path.getNameCount() - (insideSecret ? 1 : 0); i++) {
      Yaml parent = trail.get(i);
      if (parent instanceof Yaml.Sequence list && path.getElement(i) instanceof Integer index) {
        trail.add(list.items().get(index));
        label = "item " + (index + 1) + " of " + label;
        labelAt = list.items().get(index).at();
      } else {
        Yaml.Entry entry =
            Objects.requireNonNull(((Yaml.Mapping) parent).entries().get(path.getName(i)));
        trail.add(entry.value());
        label = Problem.quote(path.getName(i));
        labelAt = entry.keyAt();
      }
    }
    Matcher alternatives = ALTERNATIVES.matcher(error.getEvaluationPath().toString());
    return new Violation(
        secret ? SECRET : error.getKeyword(),
        rule(schema, error.getSchemaLocation().getFragment()),
        secret ? "" : Objects.requireNonNullElse(error.getProperty(), ""),
        trail,
        label,
        labelAt,
        alternatives.find() ? alternatives.group() : "",
        error.getMessage());
  }

  private static JsonNode rule(JsonNode schema, NodePath keyword) {
    return schema.at(keyword.getParent() == null ? "" : keyword.getParent().toString());
  }

  Yaml value() {
    return trail.get(trail.size() - 1);
  }

  boolean isAboutAbsence() {
    return Set.of("required", "dependentRequired", "minProperties", "oneOf").contains(keyword);
  }

  boolean isUnknownKey() {
    return keyword.equals("additionalProperties") || keyword.equals("unevaluatedProperties");
  }

  Position keyAt() {
    Yaml.Entry entry = value() instanceof Yaml.Mapping map ? map.entries().get(key) : null;
    return entry == null ? labelAt : entry.keyAt();
  }

  List<String> knownKeys() {
    return List.copyOf(rule.path("properties").propertyNames());
  }
}
