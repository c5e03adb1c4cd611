package io.fenceline.plans;

import io.fenceline.model.plan.Plan;
import io.fenceline.model.plan.PlanName;
import io.fenceline.plans.document.TemplateSource;
import io.fenceline.plans.files.RepositoryLimits;
import io.fenceline.plans.yaml.SourcePosition;
import io.fenceline.plans.yaml.SourceProblem;
import java.util.ArrayList;
import java.util.Collection;
import java.util.Comparator;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;

/**
 * The plans of a repository, or else its problems.
 *
 * @param plans in name order; empty when there is any problem
 * @param problems in the order of files and lines
 * @param templates the template of each plan that extends one
 */
public record ReadResult(
    List<Plan> plans, List<SourceProblem> problems, Map<PlanName, TemplateSource> templates) {
  static ReadResult of(List<Plan> plans, Collection<SourceProblem> problems) {
    if (problems.isEmpty()) {
      return new ReadResult(
          plans.stream().sorted(Comparator.comparing(Plan::name)).toList(), List.of(), Map.of());
    }
    List<SourceProblem> sorted = new ArrayList<>(new LinkedHashSet<>(problems));
    sorted.sort(Comparator.comparing(SourceProblem::at));
    if (sorted.size() > RepositoryLimits.MAX_PROBLEMS) {
      SourcePosition next = sorted.get(RepositoryLimits.MAX_PROBLEMS).at();
      sorted.subList(RepositoryLimits.MAX_PROBLEMS, sorted.size()).clear();
      sorted.add(
          new SourceProblem(
              next,
              "more than %d errors; fix those above to see the rest"
                  .formatted(RepositoryLimits.MAX_PROBLEMS)));
    }
    return new ReadResult(List.of(), List.copyOf(sorted), Map.of());
  }

  public boolean isValid() {
    return problems.isEmpty();
  }

  /** The problems as lines that start {@code FILE:LINE:COLUMN}. */
  public List<String> errors() {
    return problems.stream().map(SourceProblem::toString).toList();
  }
}
