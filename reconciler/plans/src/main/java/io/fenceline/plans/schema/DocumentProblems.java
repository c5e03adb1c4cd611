package io.fenceline.plans.schema;

import io.fenceline.plans.yaml.SourcePosition;
import io.fenceline.plans.yaml.SourceProblem;
import io.fenceline.plans.yaml.Yaml;
import java.util.ArrayList;
import java.util.Collections;
import java.util.HashSet;
import java.util.IdentityHashMap;
import java.util.List;
import java.util.Set;

/**
 * One document's problems, and the values that they make invalid. Later checks skip invalid values,
 * so every mistake is reported, and none is reported twice.
 */
public final class DocumentProblems {
  private final List<SourceProblem> list = new ArrayList<>();
  private final Set<SourceProblem> unknownKeys = new HashSet<>();
  private final Set<Yaml> invalid = Collections.newSetFromMap(new IdentityHashMap<>());
  private final IdentityHashMap<Yaml, Set<String>> missing = new IdentityHashMap<>();

  public void report(SourcePosition at, String message) {
    list.add(new SourceProblem(at, message));
  }

  void reportUnknownKey(SourcePosition at, String key, String fix) {
    SourceProblem problem =
        new SourceProblem(at, "unknown key " + SourceProblem.quote(key) + "; " + fix);
    list.add(problem);
    unknownKeys.add(problem);
  }

  public void keepOnlyUnknownKeys() {
    list.retainAll(unknownKeys);
  }

  void markInvalid(Yaml node) {
    invalid.add(node);
  }

  /** Notes that a key is absent or misspelt, and that this has been reported already. */
  void markMissing(Yaml map, String key) {
    missing.computeIfAbsent(map, unused -> new HashSet<>()).add(key);
  }

  boolean isInvalid(Yaml node) {
    return invalid.contains(node);
  }

  boolean isMissing(Yaml map, String key) {
    return missing.getOrDefault(map, Set.of()).contains(key);
  }

  public List<SourceProblem> list() {
    return list;
  }
}
