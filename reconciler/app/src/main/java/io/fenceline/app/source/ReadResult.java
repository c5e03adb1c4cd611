package io.fenceline.app.source;

import io.fenceline.app.source.yaml.Position;
import io.fenceline.app.source.yaml.Problem;
import io.fenceline.core.plan.Plan;
import io.fenceline.core.plan.PlanName;
import java.util.ArrayList;
import java.util.Collection;
import java.util.Comparator;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;

/**
 * A repository, whole or not at all.
 *
 * @param plans in name order; empty when there is any problem
 * @param problems in the order of files and lines
 * @param lineages of the plans that extend a template
 */
public record ReadResult(
    List<Plan> plans, List<Problem> problems, Map<PlanName, Lineage> lineages) {
  static ReadResult of(List<Plan> plans, Collection<Problem> problems) {
    if (problems.isEmpty()) {
      return new ReadResult(
          plans.stream().sorted(Comparator.comparing(Plan::name)).toList(), List.of(), Map.of());
    }
    List<Problem> sorted = new ArrayList<>(new LinkedHashSet<>(problems));
    sorted.sort(Comparator.comparing(Problem::at));
    if (sorted.size() > Limits.PROBLEMS) {
      Position next = sorted.get(Limits.PROBLEMS).at();
      sorted.subList(Limits.PROBLEMS, sorted.size()).clear();
      sorted.add(
          new Problem(
              next,
              "more than %d errors; mend those above to see the rest".formatted(Limits.PROBLEMS)));
    }
    return new ReadResult(List.of(), List.copyOf(sorted), Map.of());
  }

  public boolean isValid() {
    return problems.isEmpty();
  }

  /** The problems as lines that start {@code FILE:LINE:COLUMN}. */
  public List<String> errors() {
    return problems.stream().map(Problem::toString).toList();
  }
}
