package io.fenceline.plans.validation;

import io.fenceline.model.plan.PlanName;
import io.fenceline.plans.document.ParsedFile;
import io.fenceline.plans.document.ParsedPlan;
import io.fenceline.plans.document.TemplateDefinition;
import io.fenceline.plans.files.RepositoryLimits;
import io.fenceline.plans.yaml.SourcePosition;
import io.fenceline.plans.yaml.SourceProblem;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.stream.Collectors;

/** A repository's problems. One that many plans find in their template is listed once. */
public final class RepositoryProblems {
  private static final int MAX_PLANS_NAMED = 3;

  private final Set<SourceProblem> plain = new LinkedHashSet<>();
  private final Map<SourcePosition, Inherited> inherited = new LinkedHashMap<>();

  /** The plans that fail at one position in a template, and the messages of the first of them. */
  private record Inherited(ParsedPlan first, Set<String> messages, Set<PlanName> plans) {
    String messagePrefix() {
      String others =
          plans.stream()
              .skip(1)
              .limit(MAX_PLANS_NAMED - 1)
              .map(plan -> ", " + plan)
              .collect(Collectors.joining());
      String more =
          plans.size() > MAX_PLANS_NAMED
              ? " and " + (plans.size() - MAX_PLANS_NAMED) + " more"
              : "";
      return "as inherited by plan %s (%s)%s%s: ".formatted(first.name(), first.at(), others, more);
    }
  }

  public void add(SourceProblem problem) {
    plain.add(problem);
  }

  void add(SourcePosition at, String message) {
    add(new SourceProblem(at, message));
  }

  /** Adds a problem of this plan, which may lie in its template. */
  void add(ParsedPlan plan, SourcePosition at, String message) {
    TemplateDefinition template = plan.template();
    if (template == null || !template.contains(at)) {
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

  public void add(ParsedFile reading) {
    plain.addAll(reading.problems());
    for (ParsedPlan plan : reading.plans()) {
      plan.templateProblems().forEach(problem -> add(plan, problem.at(), problem.message()));
    }
  }

  /** Whether there are more than will be listed, so that looking further is of no use. */
  public boolean isFull() {
    return plain.size() + inherited.size() > RepositoryLimits.MAX_PROBLEMS;
  }

  public List<SourceProblem> list() {
    List<SourceProblem> all = new ArrayList<>(plain);
    inherited.forEach(
        (at, place) ->
            place
                .messages()
                .forEach(
                    message -> all.add(new SourceProblem(at, place.messagePrefix() + message))));
    return all;
  }
}
