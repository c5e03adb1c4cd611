package io.fenceline.plans.validation;

import io.fenceline.model.plan.PlanName;
import io.fenceline.plans.document.ParsedPlan;
import io.fenceline.plans.schema.Spelling;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Deque;
import java.util.HashMap;
import java.util.HashSet;
import java.util.Iterator;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.stream.Collectors;

/** What {@code depends_on} must satisfy. A retired plan's own list does not count. */
public final class DependencyRules {
  private static final int MAX_CYCLE_SHOWN = 20;

  private final Map<PlanName, ParsedPlan> plans;
  private final RepositoryProblems problems;
  private final Set<PlanName> finished = new HashSet<>();

  private DependencyRules(Map<PlanName, ParsedPlan> plans, RepositoryProblems problems) {
    this.plans = plans;
    this.problems = problems;
  }

  /**
   * Reports what is wrong.
   *
   * @param complete whether these are all the plans that there are
   */
  public static void check(
      Map<PlanName, ParsedPlan> plans, boolean complete, RepositoryProblems problems) {
    DependencyRules rules = new DependencyRules(plans, problems);
    rules.checkReferences(complete);
    plans.values().forEach(rules::checkCyclesFrom);
  }

  private void checkReferences(boolean complete) {
    List<String> names = plans.keySet().stream().map(PlanName::value).toList();
    Map<PlanName, String> suggestions = new HashMap<>();
    for (ParsedPlan plan : plans.values()) {
      for (ParsedPlan.Dependency dependency : plan.dependencies()) {
        if (problems.isFull()) {
          return;
        }
        PlanName name = dependency.plan();
        ParsedPlan other = plans.get(name);
        if (name.equals(plan.name())) {
          problems.add(
              plan,
              dependency.at(),
              "%s cannot depend on itself; give it a depends_on without its own name"
                  .formatted(name));
        } else if (other == null && complete) {
          String suggestion =
              suggestions.computeIfAbsent(name, it -> Spelling.suggest(it.value(), names));
          problems.add(
              plan, dependency.at(), "there is no plan \"%s\"; %s".formatted(name, suggestion));
        } else if (other != null && other.retired()) {
          problems.add(
              plan,
              dependency.at(),
              "plan %s is retired (%s), so no evacuation would ever promote it; remove it from depends_on"
                  .formatted(name, other.at()));
        }
      }
    }
  }

  /** A depth-first search without recursion, since a chain can be thousands of plans long. */
  private void checkCyclesFrom(ParsedPlan start) {
    List<ParsedPlan> path = new ArrayList<>(List.of(start));
    Map<PlanName, Integer> depths = new HashMap<>(Map.of(start.name(), 0));
    Deque<Iterator<ParsedPlan.Dependency>> untried = new ArrayDeque<>();
    untried.push(start.dependencies().iterator());
    while (!finished.contains(start.name()) && !problems.isFull()) {
      ParsedPlan plan = path.get(path.size() - 1);
      if (!untried.element().hasNext()) {
        untried.pop();
        path.remove(path.size() - 1);
        depths.remove(plan.name());
        finished.add(plan.name());
        continue;
      }
      ParsedPlan.Dependency dependency = untried.element().next();
      ParsedPlan next = plans.get(dependency.plan());
      Integer depth = depths.get(dependency.plan());
      if (depth != null && depth < path.size() - 1) {
        problems.add(plan, dependency.at(), cycle(path.subList(depth, path.size())));
      } else if (depth == null && next != null && !finished.contains(next.name())) {
        depths.put(next.name(), path.size());
        path.add(next);
        untried.push(next.dependencies().iterator());
      }
    }
  }

  /** The message for a cycle, which starts and ends at the plan whose link closes it. */
  private static String cycle(List<ParsedPlan> cycle) {
    PlanName closing = cycle.get(cycle.size() - 1).name();
    int between = cycle.size() - 1;
    String shown =
        cycle.stream()
            .limit(Math.min(between, MAX_CYCLE_SHOWN))
            .map(plan -> plan.name() + " -> ")
            .collect(Collectors.joining());
    String rest = between > MAX_CYCLE_SHOWN ? "(" + (between - MAX_CYCLE_SHOWN) + " more) -> " : "";
    return "depends_on makes a cycle, %s -> %s%s%s, so none of them could be promoted first; remove one link"
        .formatted(closing, shown, rest, closing);
  }
}
