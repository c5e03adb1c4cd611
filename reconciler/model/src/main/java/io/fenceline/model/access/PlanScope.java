package io.fenceline.model.access;

import io.fenceline.model.plan.PlanName;
import java.util.List;

/**
 * The plans that a token covers.
 *
 * @param patterns each a plan's name, or the start of names followed by a star
 */
public record PlanScope(List<String> patterns) {
  public static final PlanScope ALL = new PlanScope(List.of("*"));

  public PlanScope {
    patterns = List.copyOf(patterns);
  }

  /** Whether it covers every plan, present and future. Routes such as backup require that. */
  public boolean isAll() {
    return patterns.contains("*");
  }

  public boolean covers(PlanName plan) {
    String name = plan.value();
    return patterns.stream()
        .anyMatch(
            pattern ->
                pattern.endsWith("*")
                    ? name.startsWith(pattern.substring(0, pattern.length() - 1))
                    : name.equals(pattern));
  }

  @Override
  public String toString() {
    return String.join(",", patterns);
  }
}
