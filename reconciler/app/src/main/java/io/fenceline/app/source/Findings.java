package io.fenceline.app.source;

import io.fenceline.app.source.yaml.Position;
import io.fenceline.app.source.yaml.Problem;
import io.fenceline.app.source.yaml.Yaml;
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
final class Findings {
  private final List<Problem> problems = new ArrayList<>();
  private final Set<Yaml> spoilt = Collections.newSetFromMap(new IdentityHashMap<>());
  private final IdentityHashMap<Yaml, Set<String>> missing = new IdentityHashMap<>();

  void report(Position at, String message) {
    problems.add(new Problem(at, message));
  }

  void spoil(Yaml node) {
    spoilt.add(node);
  }

  /** Notes that a map lacks a key by a mistake that is already reported. */
  void markMissing(Yaml map, String key) {
    missing.computeIfAbsent(map, unused -> new HashSet<>()).add(key);
  }

  boolean isSpoilt(Yaml node) {
    return spoilt.contains(node);
  }

  boolean isMissing(Yaml map, String key) {
    return missing.getOrDefault(map, Set.of()).contains(key);
  }

  List<Problem> problems() {
    return problems;
  }
}
