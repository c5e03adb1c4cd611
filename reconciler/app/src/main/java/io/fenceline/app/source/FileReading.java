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
 * @param uses the repository's definitions that its documents asked for, and what they got
 */
record FileReading(
    SourceFile file,
    boolean understood,
    List<PlanDraft> plans,
    List<Definition> definitions,
    List<Use> uses,
    List<Problem> problems) {
  /** A reference, and what it found, if anything had that name. */
  record Use(Definition.Id id, Position at, @Nullable Definition found) {}

  /** Whether reading the file again with these definitions would give the same. */
  boolean isCurrent(Map<Definition.Id, Definition> known) {
    return uses.stream().allMatch(use -> Objects.equals(use.found(), known.get(use.id())));
  }

  /** This reading for another listing of the same content, whose bytes can still be loaded. */
  FileReading of(SourceFile same) {
    return new FileReading(same, understood, plans, definitions, uses, problems);
  }
}
