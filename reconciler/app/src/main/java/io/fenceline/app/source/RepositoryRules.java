package io.fenceline.app.source;

import io.fenceline.app.source.yaml.Position;
import io.fenceline.app.source.yaml.Problem;
import io.fenceline.core.plan.Plan;
import io.fenceline.core.plan.PlanName;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;

/** The checks that span documents: names, policy references, and one holder for each device. */
final class RepositoryRules {
  private final List<Problem> problems = new ArrayList<>();
  private final List<FileReading> readings;

  /** False when some file could not be read, so that nothing is known to be absent. */
  private final boolean understood;

  private RepositoryRules(List<FileReading> readings, boolean understood) {
    this.readings = readings;
    this.understood = understood;
  }

  static List<Problem> check(
      List<FileReading> readings, boolean allListed, Set<String> policyNames, List<Plan> stored) {
    RepositoryRules rules =
        new RepositoryRules(
            readings, allListed && readings.stream().allMatch(FileReading::understood));
    rules.uniquePolicies();
    rules.resolvedPolicies(policyNames, allListed);
    rules.oneHolderEach(rules.uniquePlans(), stored);
    return rules.problems;
  }

  private void uniquePolicies() {
    Map<String, Position> seen = new HashMap<>();
    readings.stream()
        .flatMap(reading -> reading.policies().stream())
        .forEach(
            policy -> {
              Position first = seen.putIfAbsent(policy.name(), policy.at());
              if (first != null) {
                report(
                    policy.at(),
                    "a policy named %s is already at %s; rename or remove one"
                        .formatted(policy.name(), first));
              }
            });
  }

  private void resolvedPolicies(Set<String> names, boolean allListed) {
    // The policy may well be in a policy file whose own problem is reported.
    if (!allListed
        || readings.stream()
            .anyMatch(reading -> !reading.understood() && reading.file().isUnderPolicies())) {
      return;
    }
    readings.stream()
        .flatMap(reading -> reading.uses().stream())
        .filter(use -> use.policy() == null)
        .limit(Limits.PROBLEMS + 1L)
        .forEach(
            use ->
                report(
                    use.at(),
                    "there is no policy \"%s\"; %s"
                        .formatted(use.name(), mend(use.name(), names))));
  }

  private static String mend(String name, Set<String> names) {
    if (Bundled.read("policies/" + name + ".yaml").isPresent()) {
      return "did you mean \"" + Policy.BUILTIN + name + "\"?";
    }
    return names.isEmpty() ? "add it under policies/" : Spelling.mend(name, names);
  }

  private Map<PlanName, PlanDraft> uniquePlans() {
    Map<PlanName, PlanDraft> plans = new LinkedHashMap<>();
    readings.stream()
        .flatMap(reading -> reading.plans().stream())
        .forEach(
            plan -> {
              PlanDraft first = plans.putIfAbsent(plan.name(), plan);
              if (first != null) {
                report(
                    plan.at(),
                    "a plan named %s is already at %s; rename or remove one"
                        .formatted(plan.name(), first.at()));
              }
            });
    return plans;
  }

  private void oneHolderEach(Map<PlanName, PlanDraft> plans, List<Plan> stored) {
    DeviceIndex<Orphaned> orphaned = new DeviceIndex<>();
    for (Plan plan : stored) {
      if (understood && !plan.retired() && !plans.containsKey(plan.name())) {
        plan.devices()
            .forEach(device -> orphaned.add(Switches.housing(device), new Orphaned(plan.name())));
      }
    }
    DeviceIndex<Holder> holders = new DeviceIndex<>();
    for (PlanDraft plan : plans.values()) {
      if (problems.size() > Limits.PROBLEMS) {
        return;
      }
      for (PlanDraft.Claim claim : plan.claims()) {
        Holder holder = new Holder(plan.name(), claim);
        holders
            .holdersOf(claim.device())
            .filter(holder::excludes)
            .map(holder::clashWith)
            .findFirst()
            .or(() -> orphaned.holdersOf(claim.device()).map(Orphaned::clash).findFirst())
            .ifPresent(clash -> report(claim.at(), clash));
        holders.add(claim.device(), holder);
      }
    }
  }

  private record Orphaned(PlanName plan) {
    String clash() {
      return "this device belongs to plan %s, which is still enforced although its file is gone; restore that plan with \"retired: true\""
          .formatted(plan);
    }
  }

  private record Holder(PlanName plan, PlanDraft.Claim claim) {
    /** One site may use a device both as a fence and as its switch, as with a BMC's watchdog. */
    boolean excludes(Holder other) {
      return !plan.equals(other.plan)
          || !claim.site().equals(other.claim.site())
          || claim.deadman() == other.claim.deadman();
    }

    String clashWith(Holder first) {
      return "this is the same device as target %s of site %s in plan %s (%s), so %s; point each target at a device of its own"
          .formatted(
              first.claim.target(),
              first.claim.site(),
              first.plan,
              first.claim.at(),
              claim.deadman() && first.claim.deadman()
                  ? "renewing one switch would keep the other from firing"
                  : "fencing one would fence the other");
    }
  }

  private void report(Position at, String message) {
    problems.add(new Problem(at, message));
  }
}
