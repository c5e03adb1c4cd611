package io.fenceline.plans.document;

import io.fenceline.plans.files.SourceFile;
import io.fenceline.plans.yaml.SourcePosition;
import io.fenceline.plans.yaml.SourceProblem;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import org.jspecify.annotations.Nullable;

/**
 * The plans, definitions and problems of one file. The plans' YAML is not kept, so that thousands
 * of these can be cached.
 *
 * @param fullyParsed false when the file may define more than is listed here
 * @param references the templates, Devices and policies that it refers to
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

  /**
   * The same result for the same content in a later commit, from which the file can still be
   * loaded.
   */
  public ParsedFile withFile(SourceFile same) {
    return new ParsedFile(same, fullyParsed, plans, definitions, references, problems);
  }
}
