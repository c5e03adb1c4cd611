package io.fenceline.app.source;

import io.fenceline.core.plan.Plan;
import io.fenceline.core.plan.PlanName;
import java.util.Collection;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;

/** The checks that span documents: names, references, dependencies and devices. */
final class RepositoryRules {
  /** How much of the repository the readings cover. */
  enum Coverage {
    WHOLE,
    /** Its references were looked up, but the other files' plans are unknown. */
    ONE_FILE,
    /** Some file could not be listed or read, so that nothing is known to be absent. */
    PART
  }

  private final List<FileReading> readings;
  private final Problems problems;
  private final boolean understood;

  private RepositoryRules(List<FileReading> readings, Problems problems) {
    this.readings = readings;
    this.problems = problems;
    this.understood = readings.stream().allMatch(FileReading::understood);
  }

  /** Returns the plans whose defaults depend on other plans, with those defaults filled in. */
  static Map<PlanName, Plan> check(
      List<FileReading> readings,
      Coverage coverage,
      Set<Definition.Id> defined,
      List<Plan> stored,
      Problems problems) {
    RepositoryRules rules = new RepositoryRules(readings, problems);
    List<Device> devices =
        rules.uniqueDefinitions().stream()
            .filter(Device.class::isInstance)
            .map(Device.class::cast)
            .toList();
    if (coverage != Coverage.PART) {
      rules.resolvedUses(defined);
    }
    Map<PlanName, PlanDraft> plans = rules.uniquePlans();
    boolean complete = coverage == Coverage.WHOLE && rules.understood;
    List<Plan> orphans =
        stored.stream()
            .filter(plan -> complete && !plan.retired() && !plans.containsKey(plan.name()))
            .toList();
    DeviceRules.check(plans.values(), devices, orphans, problems);
    DependencyRules.check(plans, complete, problems);
    return SharedLossLimits.apply(plans.values(), orphans, problems);
  }

  private Collection<Definition> uniqueDefinitions() {
    Map<Definition.Id, Definition> seen = new LinkedHashMap<>();
    readings.stream()
        .flatMap(reading -> reading.definitions().stream())
        .forEach(
            definition -> {
              Definition.Id id = definition.id();
              Definition first = seen.putIfAbsent(id, definition);
              if (first != null) {
                problems.add(
                    definition.at(),
                    "a %s named %s is already at %s; rename or remove one"
                        .formatted(id.kind().noun(), id.name(), first.at()));
              }
            });
    return seen.values();
  }

  private void resolvedUses(Set<Definition.Id> defined) {
    // What is missing may well be in a file whose own problem is reported.
    boolean policiesUnderstood =
        readings.stream()
            .allMatch(reading -> reading.understood() || !reading.file().isUnderPolicies());
    readings.stream()
        .flatMap(reading -> reading.uses().stream())
        .filter(use -> use.found() == null)
        .filter(use -> use.id().kind() == Definition.Kind.POLICY ? policiesUnderstood : understood)
        .distinct()
        .limit(Limits.PROBLEMS + 1L)
        .forEach(
            use ->
                problems.add(
                    use.at(),
                    "there is no %s \"%s\"; %s"
                        .formatted(
                            use.id().kind().noun(), use.id().name(), mend(use.id(), defined))));
  }

  private static String mend(Definition.Id missing, Set<Definition.Id> defined) {
    boolean policy = missing.kind() == Definition.Kind.POLICY;
    if (policy && Bundled.read("policies/" + missing.name() + ".yaml").isPresent()) {
      return "did you mean \"" + Policy.BUILTIN + missing.name() + "\"?";
    }
    List<String> names =
        defined.stream()
            .filter(id -> id.kind() == missing.kind())
            .map(Definition.Id::name)
            .sorted()
            .toList();
    if (!names.isEmpty()) {
      return Spelling.mend(missing.name(), names);
    }
    return policy
        ? "add it under policies/"
        : "add it under plans/, with \"kind: %s\"".formatted(missing.kind().written());
  }

  private Map<PlanName, PlanDraft> uniquePlans() {
    Map<PlanName, PlanDraft> plans = new LinkedHashMap<>();
    readings.stream()
        .flatMap(reading -> reading.plans().stream())
        .forEach(
            plan -> {
              PlanDraft first = plans.putIfAbsent(plan.name(), plan);
              if (first != null) {
                problems.add(
                    plan.at(),
                    "a plan named %s is already at %s; rename or remove one"
                        .formatted(plan.name(), first.at()));
              }
            });
    return plans;
  }
}
