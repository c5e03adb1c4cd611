package io.fenceline.plans.schema;

import com.networknt.schema.path.NodePath;
import io.fenceline.plans.yaml.SourcePosition;
import io.fenceline.plans.yaml.SourceProblem;
import io.fenceline.plans.yaml.Yaml;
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
 * @param nodesFromRoot the nodes from the root down to the value
 * @param label how messages refer to the value, such as its key
 * @param labelAt the position of that key
 * @param alternatives identifies the oneOf or anyOf that the rule belongs to, or empty
 * @param validatorMessage the validator's own wording
 */
record SchemaViolation(
    String keyword,
    JsonNode rule,
    String key,
    List<Yaml> nodesFromRoot,
    String label,
    SourcePosition labelAt,
    String alternatives,
    String validatorMessage) {
  /** The keyword given to any error in a reference to a secret. */
  static final String SECRET = "secret";

  private static final Pattern ALTERNATIVES = Pattern.compile("^.*?/(oneOf|anyOf)(?=/|$)");

  static SchemaViolation of(
      com.networknt.schema.Error error, JsonNode schema, Yaml root, String rootLabel) {
    boolean secret = error.getSchemaLocation().toString().startsWith(SchemaValidator.SECRET);
    NodePath path = error.getInstanceLocation();
    boolean insideSecret = secret && error.getSchemaLocation().getFragment().contains("properties");
    List<Yaml> trail = new ArrayList<>(List.of(root));
    String label = rootLabel;
    SourcePosition labelAt = root.at();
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
        label = SourceProblem.quote(path.getName(i));
        labelAt = entry.keyAt();
      }
    }
    Matcher alternatives = ALTERNATIVES.matcher(error.getEvaluationPath().toString());
    return new SchemaViolation(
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
    return nodesFromRoot.get(nodesFromRoot.size() - 1);
  }

  boolean isAboutAbsence() {
    return Set.of("required", "dependentRequired", "minProperties", "oneOf").contains(keyword);
  }

  boolean isUnknownKey() {
    return keyword.equals("additionalProperties") || keyword.equals("unevaluatedProperties");
  }

  SourcePosition keyAt() {
    Yaml.Entry entry = value() instanceof Yaml.Mapping map ? map.entries().get(key) : null;
    return entry == null ? labelAt : entry.keyAt();
  }

  List<String> knownKeys() {
    return List.copyOf(rule.path("properties").propertyNames());
  }
}
