package io.fenceline.app.source;

import io.fenceline.app.source.yaml.Position;
import io.fenceline.app.source.yaml.Problem;
import io.fenceline.core.plan.PlanName;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.stream.Collectors;

/** A repository's problems. One that many plans find in their template is listed once. */
final class Problems {
  private static final int PLANS_NAMED = 3;

  private final Set<Problem> plain = new LinkedHashSet<>();
  private final Map<Position, Inherited> inherited = new LinkedHashMap<>();

  /** A place in a template: the plans that fail there, and what the first of them found. */
  private record Inherited(PlanDraft first, Set<String> messages, Set<PlanName> plans) {
    String shownBy() {
      String others =
          plans.stream()
              .skip(1)
              .limit(PLANS_NAMED - 1)
              .map(plan -> ", " + plan)
              .collect(Collectors.joining());
      String more =
          plans.size() > PLANS_NAMED ? " and " + (plans.size() - PLANS_NAMED) + " more" : "";
      return "as inherited by plan %s (%s)%s%s: ".formatted(first.name(), first.at(), others, more);
    }
  }

  void add(Problem problem) {
    plain.add(problem);
  }

  void add(Position at, String message) {
    add(new Problem(at, message));
  }

  /** Adds a problem of this plan, which may lie in its template. */
  void add(PlanDraft plan, Position at, String message) {
    Template template = plan.template();
    if (template == null || !template.holds(at)) {
      add(at, message);
      return;
    }
    Inherited place =
        inherited.computeIfAbsent(
            at, unused -> new Inherited(plan, new LinkedHashSet<>(), new LinkedHashSet<>()));
    place.plans().add(plan.name());
    if (place.first().name().equals(plan.name())) {
      place.messages().add(message);
    }
  }

  void add(FileReading reading) {
    plain.addAll(reading.problems());
    for (PlanDraft plan : reading.plans()) {
      plan.inherited().forEach(problem -> add(plan, problem.at(), problem.message()));
    }
  }

  /** Whether there are more than will be listed, so that looking further is of no use. */
  boolean isFull() {
    return plain.size() + inherited.size() > Limits.PROBLEMS;
  }

  List<Problem> list() {
    List<Problem> all = new ArrayList<>(plain);
    inherited.forEach(
        (at, place) ->
            place
                .messages()
                .forEach(message -> all.add(new Problem(at, place.shownBy() + message))));
    return all;
  }
}
