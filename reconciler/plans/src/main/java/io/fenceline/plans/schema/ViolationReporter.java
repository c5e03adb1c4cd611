package io.fenceline.plans.schema;

import io.fenceline.plans.yaml.SourcePosition;
import io.fenceline.plans.yaml.SourceProblem;
import io.fenceline.plans.yaml.Yaml;
import java.util.HashSet;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import tools.jackson.databind.JsonNode;

/**
 * Words the schema validator's errors for users, as the cause and then the fix. One mistake often
 * breaks several schema rules, and is reported once. No value is quoted, as any may be a password.
 */
final class ViolationReporter {
  private final DocumentProblems errors;
  private final Set<SourcePosition> reported = new HashSet<>();

  ViolationReporter(DocumentProblems errors) {
    this.errors = errors;
    errors.list().forEach(problem -> reported.add(problem.at()));
  }

  void report(List<SchemaViolation> violations) {
    violations.forEach(violation -> violation.nodesFromRoot().forEach(errors::markInvalid));
    // Unknown keys first: a misspelt key explains why the right one is missing.
    violations.stream().filter(SchemaViolation::isUnknownKey).forEach(this::reportUnknownKey);
    for (SchemaViolation violation : violations) {
      if (violation.isUnknownKey()) {
        continue;
      }
      if (violation.alternatives().isEmpty() || !isAboutChoosing(violation)) {
        reportSingle(violation);
      } else {
        reportNoAlternative(violation, violations);
      }
    }
  }

  private void reportUnknownKey(SchemaViolation violation) {
    Optional<String> meant = Spelling.nearest(violation.key(), violation.knownKeys());
    meant.ifPresent(key -> errors.markMissing(violation.value(), key));
    String fix = Spelling.suggest(violation.key(), violation.knownKeys());
    int colon = violation.key().indexOf(':');
    if (colon > 0) {
      errors.markMissing(violation.value(), violation.key().substring(0, colon));
      fix = "put a space after the colon";
    }
    reportUnknownKeyOnce(violation.keyAt(), violation.key(), fix);
  }

  private void reportSingle(SchemaViolation violation) {
    switch (violation.keyword()) {
      case "required" -> {
        if (!errors.isMissing(violation.value(), violation.key())) {
          errors.markMissing(violation.value(), violation.key());
          errors.report(violation.labelAt(), missingKey(violation));
        }
      }
      case SchemaViolation.SECRET -> reportSecret(violation);
      case "propertyNames" -> reportOnce(violation.keyAt(), badKey(violation));
      case "minProperties", "maxProperties", "minItems", "maxItems" ->
          errors.report(violation.labelAt(), message(violation));
      default -> reportOnce(violation.value().at(), message(violation));
    }
  }

  /** Only a misspelling of "secret" is quoted. Any other key here may be the password itself. */
  private void reportSecret(SchemaViolation violation) {
    if (violation.value() instanceof Yaml.Mapping map && map.get(SchemaViolation.SECRET) == null) {
      Optional<String> typed = Spelling.nearest(SchemaViolation.SECRET, map.entries().keySet());
      if (typed.isPresent()) {
        reportUnknownKeyOnce(map.at(), typed.get(), "did you mean \"secret\"?");
      }
    }
    reportOnce(violation.value().at(), message(violation));
  }

  /** Whether the error says only that the value is not this branch of a oneOf or anyOf. */
  private static boolean isAboutChoosing(SchemaViolation violation) {
    return Set.of("required", "type", "oneOf", "anyOf").contains(violation.keyword());
  }

  private void reportNoAlternative(SchemaViolation violation, List<SchemaViolation> all) {
    List<SchemaViolation> within =
        all.stream()
            .filter(
                other ->
                    other.nodesFromRoot().stream()
                        .anyMatch(node -> isSame(node, violation.value())))
            .toList();
    boolean explained =
        within.stream()
            .anyMatch(
                other ->
                    other.isUnknownKey()
                        || (other.alternatives().equals(violation.alternatives())
                            && (!isAboutChoosing(other)
                                || other.nodesFromRoot().size()
                                    > violation.nodesFromRoot().size())));
    if (!explained) {
      reportOnce(
          violation.value().at(),
          noAlternative(
              within.stream()
                  .filter(other -> other.alternatives().equals(violation.alternatives()))
                  .toList()));
    }
  }

  private static boolean isSame(Yaml one, Yaml other) {
    return one.at().equals(other.at()) && one.getClass().equals(other.getClass());
  }

  private void reportUnknownKeyOnce(SourcePosition at, String key, String fix) {
    if (reported.add(at)) {
      errors.reportUnknownKey(at, key, fix);
    }
  }

  private void reportOnce(SourcePosition at, String message) {
    if (reported.add(at)) {
      errors.report(at, message);
    }
  }

  private static String message(SchemaViolation violation) {
    JsonNode rule = violation.rule();
    JsonNode bound = rule.path(violation.keyword());
    return violation.label()
        + " "
        + switch (violation.keyword()) {
          case SchemaViolation.SECRET ->
              "must refer to a secret, not hold one; write {secret: NAME}, where NAME is a plain file name in --secrets-dir";
          case "type" -> wrongType(words(bound), violation.value());
          case "enum", "const" ->
              "has a value that is not allowed; "
                  + Spelling.suggest(
                      violation.value().plain() instanceof String text ? text : "", words(bound));
          case "pattern" -> "is not well formed; " + form(rule);
          case "minimum" -> "is too small; use at least " + bound;
          case "exclusiveMinimum" -> "is too small; use more than " + bound;
          case "maximum" -> "is too large; use at most " + bound;
          case "exclusiveMaximum" -> "is too large; use less than " + bound;
          case "minLength" -> "is too short; give at least " + bound + " characters";
          case "maxLength" -> "is too long; keep it to " + bound + " characters";
          case "minItems", "minProperties" ->
              "has too few entries; give at least " + bound + among(violation);
          case "maxItems", "maxProperties" ->
              "has too many entries; give at most " + bound + among(violation);
          case "uniqueItems" -> "lists an item twice; keep one";
          case "not" -> "has a value or a mix of keys that is not allowed; " + form(rule);
          default -> "is not valid: " + violation.validatorMessage() + "; correct it";
        };
  }

  private static String missingKey(SchemaViolation violation) {
    JsonNode about = violation.rule().path("properties").path(violation.key()).path("description");
    return "%s lacks \"%s\"; add it%s"
        .formatted(
            violation.label(),
            violation.key(),
            about.isString() ? " (" + about.asString() + ")" : "");
  }

  private static String badKey(SchemaViolation violation) {
    JsonNode names = violation.rule().path("propertyNames");
    return "the key %s is not well formed; %s"
        .formatted(
            SourceProblem.quote(violation.key()),
            names.has("$ref")
                ? "use at most 63 ASCII letters and digits, with -, _ or . inside"
                : form(names));
  }

  /** One message for a value that fits none, or more than one, of its schema's alternatives. */
  private static String noAlternative(List<SchemaViolation> violations) {
    SchemaViolation first = violations.get(0);
    Set<String> keys = new LinkedHashSet<>();
    Set<String> types = new LinkedHashSet<>();
    for (SchemaViolation violation : violations) {
      switch (violation.keyword()) {
        case "required" -> keys.add(violation.key());
        case "type" -> types.addAll(words(violation.rule().path("type")));
        default ->
            violation
                .rule()
                .path(violation.keyword())
                .forEach(branch -> keys.addAll(words(branch.path("required"))));
      }
    }
    if (!keys.isEmpty()) {
      return first.label()
          + " needs exactly one of its forms; give one of: "
          + String.join(", ", keys);
    }
    return first.label()
        + " "
        + (types.isEmpty()
            ? "fits more than one form; " + form(first.rule())
            : wrongType(List.copyOf(types), first.value()));
  }

  private static String wrongType(List<String> types, Yaml value) {
    String wanted =
        types.stream().map(ViolationReporter::typeName).collect(Collectors.joining(" or "));
    if (!(value instanceof Yaml.Scalar scalar)) {
      return "is %s; write %s"
          .formatted(value instanceof Yaml.Mapping ? "a map" : "a list", wanted);
    }
    Object plain = scalar.plain();
    if (plain == null) {
      return "has no value; write " + wanted + ", or remove it";
    }
    if (types.contains("string")) {
      return "must be text, but YAML reads it as %s; quote it"
          .formatted(plain instanceof Number ? "a number" : "a boolean");
    }
    if (plain instanceof String && (types.contains("number") || types.contains("integer"))) {
      return "is text; write " + wanted + ", with no quotes, unit or separator";
    }
    return "is of the wrong type; write " + wanted;
  }

  private static String typeName(String type) {
    return switch (type) {
      case "string" -> "text";
      case "integer" -> "a whole number";
      case "boolean" -> "true or false";
      case "array" -> "a list";
      case "object" -> "a map";
      default -> "a " + type;
    };
  }

  private static String form(JsonNode rule) {
    if (rule.has("title")) {
      return "write " + rule.path("title").asString();
    }
    String pattern =
        rule.has("pattern") ? "make it match " + rule.path("pattern").asString() : "change it";
    return rule.has("description")
        ? pattern + " (" + rule.path("description").asString() + ")"
        : pattern;
  }

  private static String among(SchemaViolation violation) {
    return violation.knownKeys().isEmpty()
        ? ""
        : " of: " + String.join(", ", violation.knownKeys());
  }

  private static List<String> words(JsonNode oneOrMany) {
    Stream<JsonNode> nodes = oneOrMany.isArray() ? oneOrMany.valueStream() : Stream.of(oneOrMany);
    return nodes
        .filter(node -> !node.isMissingNode())
        .map(node -> node.isString() ? node.asString() : node.toString())
        .toList();
  }
}
