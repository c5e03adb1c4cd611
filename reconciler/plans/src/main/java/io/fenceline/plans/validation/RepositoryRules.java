package io.fenceline.plans.validation;

import io.fenceline.model.plan.ClientRoute;
import io.fenceline.model.plan.Plan;
import io.fenceline.model.plan.PlanName;
import io.fenceline.plans.document.Definition;
import io.fenceline.plans.document.DeviceDefinition;
import io.fenceline.plans.document.ParsedFile;
import io.fenceline.plans.document.ParsedPlan;
import io.fenceline.plans.document.PolicyDefinition;
import io.fenceline.plans.files.RepositoryLimits;
import io.fenceline.plans.schema.BundledFiles;
import io.fenceline.plans.schema.DriverCatalog;
import io.fenceline.plans.schema.Spelling;
import java.util.Collection;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;

/**
 * The checks that span documents: unique names, references, dependencies, devices and the nodes'
 * drivers. The plan reader runs them after it has read every file.
 */
public final class RepositoryRules {
  /** How much of the repository the readings cover. */
  public enum Coverage {
    WHOLE,
    /** Its references were looked up, but the other files' plans are unknown. */
    ONE_FILE,
    /** Some file could not be listed or read, so that nothing is known to be absent. */
    PART
  }

  private final List<ParsedFile> readings;
  private final RepositoryProblems problems;
  private final boolean understood;

  private RepositoryRules(List<ParsedFile> readings, RepositoryProblems problems) {
    this.readings = readings;
    this.problems = problems;
    this.understood = readings.stream().allMatch(ParsedFile::fullyParsed);
  }

  /** Returns the plans whose defaults depend on other plans, with those defaults filled in. */
  public static Map<PlanName, Plan> check(
      List<ParsedFile> readings,
      Coverage coverage,
      Set<Definition.Id> defined,
      List<Plan> stored,
      DriverCatalog drivers,
      RepositoryProblems problems) {
    RepositoryRules rules = new RepositoryRules(readings, problems);
    List<DeviceDefinition> devices =
        rules.uniqueDefinitions().stream()
            .filter(DeviceDefinition.class::isInstance)
            .map(DeviceDefinition.class::cast)
            .toList();
    if (coverage != Coverage.PART) {
      rules.checkReferences(defined);
    }
    Map<PlanName, ParsedPlan> plans = rules.uniquePlans();
    boolean complete = coverage == Coverage.WHOLE && rules.understood;
    List<Plan> orphans =
        stored.stream()
            .filter(plan -> complete && !plan.retired() && !plans.containsKey(plan.name()))
            .toList();
    DeviceOwnershipRules.check(plans.values(), devices, orphans, drivers, problems);
    rules.checkRoutesAreDistinct(plans.values(), orphans);
    DependencyRules.check(plans, complete, problems);
    return SharedLossLimits.apply(plans.values(), orphans, problems);
  }

  /** Two routes on one device would keep pointing it at different owners. */
  private void checkRoutesAreDistinct(Collection<ParsedPlan> plans, List<Plan> orphans) {
    Map<String, String> users = new HashMap<>();
    for (Plan orphan : orphans) {
      orphan
          .routes()
          .forEach(
              route ->
                  users.put(
                      route.target().device(),
                      route.name() + " of the orphaned plan " + orphan.name()));
    }
    for (ParsedPlan plan : plans) {
      for (ParsedPlan.RouteClaim claim : plan.routes()) {
        ClientRoute route = claim.route();
        String first =
            users.putIfAbsent(route.target().device(), route.name() + " of plan " + plan.name());
        if (first != null) {
          problems.add(
              plan,
              claim.at(),
              "the route "
                  + first
                  + " already controls the same thing; change the settings of one");
        }
      }
    }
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

  private void checkReferences(Set<Definition.Id> defined) {
    // If a file could not be parsed, the missing definition may be in it, so only that file's
    // problem is reported.
    boolean policiesUnderstood =
        readings.stream()
            .allMatch(reading -> reading.fullyParsed() || !reading.file().isUnderPolicies());
    readings.stream()
        .flatMap(reading -> reading.references().stream())
        .filter(reference -> reference.found() == null)
        .filter(
            reference ->
                reference.id().kind() == Definition.Kind.POLICY ? policiesUnderstood : understood)
        .distinct()
        .limit(RepositoryLimits.MAX_PROBLEMS + 1L)
        .forEach(
            reference ->
                problems.add(
                    reference.at(),
                    "there is no %s \"%s\"; %s"
                        .formatted(
                            reference.id().kind().noun(),
                            reference.id().name(),
                            suggest(reference.id(), defined))));
  }

  private static String suggest(Definition.Id missing, Set<Definition.Id> defined) {
    boolean policy = missing.kind() == Definition.Kind.POLICY;
    if (policy && BundledFiles.read("policies/" + missing.name() + ".yaml").isPresent()) {
      return "did you mean \"" + PolicyDefinition.BUILTIN_PREFIX + missing.name() + "\"?";
    }
    List<String> names =
        defined.stream()
            .filter(id -> id.kind() == missing.kind())
            .map(Definition.Id::name)
            .sorted()
            .toList();
    if (!names.isEmpty()) {
      return Spelling.suggest(missing.name(), names);
    }
    return policy
        ? "add it under policies/"
        : "add it under plans/, with \"kind: %s\"".formatted(missing.kind().yamlName());
  }

  private Map<PlanName, ParsedPlan> uniquePlans() {
    Map<PlanName, ParsedPlan> plans = new LinkedHashMap<>();
    readings.stream()
        .flatMap(reading -> reading.plans().stream())
        .forEach(
            plan -> {
              ParsedPlan first = plans.putIfAbsent(plan.name(), plan);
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
