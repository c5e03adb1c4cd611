package io.fenceline.plans.document;

import io.fenceline.plans.files.SourceFile;
import io.fenceline.plans.yaml.SourcePosition;
import io.fenceline.plans.yaml.SourceProblem;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import org.jspecify.annotations.Nullable;

/**
 * What one file holds. It keeps no plan's YAML, so that thousands can be cached.
 *
 * @param fullyParsed false when the file may define more than is listed here
 * @param references the repository's definitions that its documents asked for, and what they got
 */
public record ParsedFile(
    SourceFile file,
    boolean fullyParsed,
    List<ParsedPlan> plans,
    List<Definition> definitions,
    List<Reference> references,
    List<SourceProblem> problems) {
  /** A reference, and what it found, if anything had that name. */
  public record Reference(Definition.Id id, SourcePosition at, @Nullable Definition found) {}

  /** Whether reading the file again with these definitions would give the same. */
  public boolean isCurrent(Map<Definition.Id, Definition> known) {
    return references.stream()
        .allMatch(reference -> Objects.equals(reference.found(), known.get(reference.id())));
  }

  /** This reading for another listing of the same content, whose bytes can still be loaded. */
  public ParsedFile withFile(SourceFile same) {
    return new ParsedFile(same, fullyParsed, plans, definitions, references, problems);
  }
}
