package io.fenceline.app.source;

import io.fenceline.app.source.yaml.Position;
import io.fenceline.app.source.yaml.Problem;
import io.fenceline.app.source.yaml.Yaml;
import java.util.HashSet;
import java.util.List;
import java.util.Optional;
import java.util.Set;

/** Turns one validation's errors into one problem for each mistake. */
final class SchemaReport {
  private final Findings findings;
  private final Set<Position> reported = new HashSet<>();

  SchemaReport(Findings findings) {
    this.findings = findings;
    findings.problems().forEach(problem -> reported.add(problem.at()));
  }

  void report(List<Violation> violations) {
    violations.forEach(violation -> violation.trail().forEach(findings::spoil));
    // Unknown keys first: a misspelt key explains why the right one is missing.
    violations.stream().filter(Violation::isUnknownKey).forEach(this::unknownKey);
    for (Violation violation : violations) {
      if (violation.isUnknownKey()) {
        continue;
      }
      if (violation.alternatives().isEmpty() || !isAboutChoosing(violation)) {
        single(violation);
      } else {
        choice(violation, violations);
      }
    }
  }

  private void unknownKey(Violation violation) {
    Optional<String> meant = Spelling.nearest(violation.key(), violation.knownKeys());
    meant.ifPresent(key -> findings.markMissing(violation.value(), key));
    String mend = Spelling.mend(violation.key(), violation.knownKeys());
    int colon = violation.key().indexOf(':');
    if (colon > 0) {
      findings.markMissing(violation.value(), violation.key().substring(0, colon));
      mend = "put a space after the colon";
    }
    once(violation.keyAt(), "unknown key " + Problem.quote(violation.key()) + "; " + mend);
  }

  private void single(Violation violation) {
    switch (violation.keyword()) {
      case "required" -> {
        if (!findings.isMissing(violation.value(), violation.key())) {
          findings.markMissing(violation.value(), violation.key());
          findings.report(violation.labelAt(), Wording.missingKey(violation));
        }
      }
      case Violation.SECRET -> secret(violation);
      case "propertyNames" -> once(violation.keyAt(), Wording.badKey(violation));
      case "minProperties", "maxProperties", "minItems", "maxItems" ->
          findings.report(violation.labelAt(), Wording.of(violation));
      default -> once(violation.value().at(), Wording.of(violation));
    }
  }

  /** No other key is quoted, as it may be the password. */
  private void secret(Violation violation) {
    if (violation.value() instanceof Yaml.Mapping map && map.get(Violation.SECRET) == null) {
      Optional<String> typed = Spelling.nearest(Violation.SECRET, map.entries().keySet());
      if (typed.isPresent()) {
        once(map.at(), "unknown key " + Problem.quote(typed.get()) + "; did you mean \"secret\"?");
      }
    }
    once(violation.value().at(), Wording.of(violation));
  }

  /** Whether it says no more than that some alternative was not the one chosen. */
  private static boolean isAboutChoosing(Violation violation) {
    return Set.of("required", "type", "oneOf", "anyOf").contains(violation.keyword());
  }

  private void choice(Violation violation, List<Violation> all) {
    List<Violation> within =
        all.stream()
            .filter(
                other -> other.trail().stream().anyMatch(node -> isSame(node, violation.value())))
            .toList();
    boolean explained =
        within.stream()
            .anyMatch(
                other ->
                    other.isUnknownKey()
                        || (other.alternatives().equals(violation.alternatives())
                            && (!isAboutChoosing(other)
                                || other.trail().size() > violation.trail().size())));
    if (!explained) {
      once(
          violation.value().at(),
          Wording.noAlternative(
              within.stream()
                  .filter(other -> other.alternatives().equals(violation.alternatives()))
                  .toList()));
    }
  }

  private static boolean isSame(Yaml one, Yaml other) {
    return one.at().equals(other.at()) && one.getClass().equals(other.getClass());
  }

  private void once(Position at, String message) {
    if (reported.add(at)) {
      findings.report(at, message);
    }
  }
}
