package io.fenceline.app.source;

import io.fenceline.app.source.yaml.Position;
import io.fenceline.app.source.yaml.Problem;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import org.jspecify.annotations.Nullable;

/**
 * What one file holds. It keeps no plan's YAML, so that thousands can be cached.
 *
 * @param understood false when the file may define more than is listed here
 * @param uses the repository's policies that its plans asked for, and what they got
 */
record FileReading(
    SourceFile file,
    boolean understood,
    List<PlanDraft> plans,
    List<Policy> policies,
    List<Use> uses,
    List<Problem> problems) {
  /** A shield's reference to a policy, which is absent if none had that name. */
  record Use(String name, Position at, @Nullable Policy policy) {}

  /** Whether reading the file again with these policies would give the same. */
  boolean isCurrent(Map<String, Policy> known) {
    return uses.stream().allMatch(use -> Objects.equals(use.policy(), known.get(use.name())));
  }

  /** This reading for another listing of the same content, whose bytes can still be loaded. */
  FileReading of(SourceFile same) {
    return new FileReading(same, understood, plans, policies, uses, problems);
  }
}
