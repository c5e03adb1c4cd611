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
 * One document's problems, and which of its values they spoil. Later checks look only at sound
 * values, so that every mistake is reported, and each only once.
 */
public final class DocumentProblems {
  private final List<SourceProblem> list = new ArrayList<>();
  private final Set<Yaml> invalid = Collections.newSetFromMap(new IdentityHashMap<>());
  private final IdentityHashMap<Yaml, Set<String>> missing = new IdentityHashMap<>();

  public void report(SourcePosition at, String message) {
    list.add(new SourceProblem(at, message));
  }

  void markInvalid(Yaml node) {
    invalid.add(node);
  }

  /** Notes that a map lacks a key by a mistake that is already reported. */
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
