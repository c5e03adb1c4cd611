package io.fenceline.app.source;

import io.fenceline.core.plan.PlanName;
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
final class DependencyRules {
  private static final int CYCLE_SHOWN = 20;

  private final Map<PlanName, PlanDraft> plans;
  private final Problems problems;
  private final Set<PlanName> finished = new HashSet<>();

  private DependencyRules(Map<PlanName, PlanDraft> plans, Problems problems) {
    this.plans = plans;
    this.problems = problems;
  }

  /**
   * Reports what is wrong.
   *
   * @param complete whether these are all the plans that there are
   */
  static void check(Map<PlanName, PlanDraft> plans, boolean complete, Problems problems) {
    DependencyRules rules = new DependencyRules(plans, problems);
    rules.references(complete);
    plans.values().forEach(rules::cyclesFrom);
  }

  private void references(boolean complete) {
    List<String> names = plans.keySet().stream().map(PlanName::value).toList();
    Map<PlanName, String> mends = new HashMap<>();
    for (PlanDraft plan : plans.values()) {
      for (PlanDraft.Dependency dependency : plan.dependencies()) {
        if (problems.isFull()) {
          return;
        }
        PlanName name = dependency.plan();
        PlanDraft other = plans.get(name);
        if (name.equals(plan.name())) {
          problems.add(
              plan,
              dependency.at(),
              "%s cannot depend on itself; give it a depends_on without its own name"
                  .formatted(name));
        } else if (other == null && complete) {
          String mend = mends.computeIfAbsent(name, it -> Spelling.mend(it.value(), names));
          problems.add(plan, dependency.at(), "there is no plan \"%s\"; %s".formatted(name, mend));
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

  /** Depth first, on a stack of its own: a chain may be as long as the repository. */
  private void cyclesFrom(PlanDraft start) {
    List<PlanDraft> path = new ArrayList<>(List.of(start));
    Map<PlanName, Integer> depths = new HashMap<>(Map.of(start.name(), 0));
    Deque<Iterator<PlanDraft.Dependency>> untried = new ArrayDeque<>();
    untried.push(start.dependencies().iterator());
    while (!finished.contains(start.name()) && !problems.isFull()) {
      PlanDraft plan = path.get(path.size() - 1);
      if (!untried.element().hasNext()) {
        untried.pop();
        path.remove(path.size() - 1);
        depths.remove(plan.name());
        finished.add(plan.name());
        continue;
      }
      PlanDraft.Dependency dependency = untried.element().next();
      PlanDraft next = plans.get(dependency.plan());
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

  /** From the plan that closes it, round to that plan again. */
  private static String cycle(List<PlanDraft> cycle) {
    PlanName closing = cycle.get(cycle.size() - 1).name();
    int between = cycle.size() - 1;
    String shown =
        cycle.stream()
            .limit(Math.min(between, CYCLE_SHOWN))
            .map(plan -> plan.name() + " -> ")
            .collect(Collectors.joining());
    String rest = between > CYCLE_SHOWN ? "(" + (between - CYCLE_SHOWN) + " more) -> " : "";
    return "depends_on makes a cycle, %s -> %s%s%s, so none of them could be promoted first; remove one link"
        .formatted(closing, shown, rest, closing);
  }
}
