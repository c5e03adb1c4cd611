package io.fenceline.driver;

import java.util.Collections;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;

/**
 * What a workload tells {@code fenceline doctor} about itself.
 *
 * @param settings the values that should be the same at every site, by name, with no secret in them
 */
public record Inspection(List<WorkloadProblem> problems, Map<String, String> settings) {
  public static final Inspection NOTHING = new Inspection(List.of(), Map.of());

  public Inspection {
    problems = List.copyOf(problems);
    settings = Collections.unmodifiableMap(new TreeMap<>(settings));
  }
}
