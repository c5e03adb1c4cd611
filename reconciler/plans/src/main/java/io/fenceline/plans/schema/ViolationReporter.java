package io.fenceline.plans.schema;

import io.fenceline.plans.yaml.SourcePosition;
import io.fenceline.plans.yaml.SourceProblem;
import io.fenceline.plans.yaml.Yaml;
import java.util.HashSet;
import java.util.List;
import java.util.Optional;
import java.util.Set;

/** Turns one validation's errors into one problem for each mistake. */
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
    reportOnce(
        violation.keyAt(), "unknown key " + SourceProblem.quote(violation.key()) + "; " + fix);
  }

  private void reportSingle(SchemaViolation violation) {
    switch (violation.keyword()) {
      case "required" -> {
        if (!errors.isMissing(violation.value(), violation.key())) {
          errors.markMissing(violation.value(), violation.key());
          errors.report(violation.labelAt(), ViolationMessages.missingKey(violation));
        }
      }
      case SchemaViolation.SECRET -> reportSecret(violation);
      case "propertyNames" -> reportOnce(violation.keyAt(), ViolationMessages.badKey(violation));
      case "minProperties", "maxProperties", "minItems", "maxItems" ->
          errors.report(violation.labelAt(), ViolationMessages.of(violation));
      default -> reportOnce(violation.value().at(), ViolationMessages.of(violation));
    }
  }

  /** No other key is quoted, as it may be the password. */
  private void reportSecret(SchemaViolation violation) {
    if (violation.value() instanceof Yaml.Mapping map && map.get(SchemaViolation.SECRET) == null) {
      Optional<String> typed = Spelling.nearest(SchemaViolation.SECRET, map.entries().keySet());
      if (typed.isPresent()) {
        reportOnce(
            map.at(),
            "unknown key " + SourceProblem.quote(typed.get()) + "; did you mean \"secret\"?");
      }
    }
    reportOnce(violation.value().at(), ViolationMessages.of(violation));
  }

  /** Whether it says no more than that some alternative was not the one chosen. */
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
          ViolationMessages.noAlternative(
              within.stream()
                  .filter(other -> other.alternatives().equals(violation.alternatives()))
                  .toList()));
    }
  }

  private static boolean isSame(Yaml one, Yaml other) {
    return one.at().equals(other.at()) && one.getClass().equals(other.getClass());
  }

  private void reportOnce(SourcePosition at, String message) {
    if (reported.add(at)) {
      errors.report(at, message);
    }
  }
}
