package io.fenceline.plans.document;

import io.fenceline.driver.Layer;
import io.fenceline.model.plan.FailoverPolicy;
import io.fenceline.model.plan.Level;
import io.fenceline.model.plan.MaxLoss;
import io.fenceline.plans.files.RepositoryLimits;
import io.fenceline.plans.schema.Spelling;
import io.fenceline.plans.schema.YamlField;
import java.time.Duration;
import java.util.List;

/** What a plan must satisfy beyond its schema, addresses and shields aside. */
final class PlanRules {
  private PlanRules() {}

  static void check(YamlField plan, List<ParsedSite> sites) {
    checkNamesASite(plan.get("initial_owner"), sites);
    checkNamesASite(plan.get("move").get("to"), sites);
    checkMaxLoss(plan.get("failover"));
    int targets = sites.stream().mapToInt(site -> site.field().get("targets").items().size()).sum();
    if (targets > RepositoryLimits.MAX_TARGETS_PER_PLAN) {
      plan.get("sites")
          .reportAtKey(
              "the plan has %d targets; keep it to %d"
                  .formatted(targets, RepositoryLimits.MAX_TARGETS_PER_PLAN));
    }
    for (ParsedSite site : sites) {
      if (plan.get("failover").get("automatic").flag().orElse(false)
          && site.field().get("probe").isOmitted()) {
        site.field()
            .reportAtKey(
                "automatic failover needs a probe at every site, and %s has none; add one such as \"probe: {tcp: HOST:PORT}\""
                    .formatted(site.name()));
      }
      if (site.hasAllTargets()) {
        checkLevels(site, plan.get("shared_storage").flag().orElse(false));
      }
    }
  }

  private static void checkMaxLoss(YamlField failover) {
    FailoverPolicy policy = ParsedPlan.failover(failover);
    Duration least = MaxLoss.minimumFor(policy.detect());
    if (policy.automatic()
        && failover.get("detect_seconds").isValid()
        && policy.maxLoss().compareTo(least) < 0) {
      failover
          .get("max_loss_seconds")
          .report(
              "automatic failover could never start within this limit, since it first waits for detect_seconds and then reads the sites; raise max_loss_seconds to at least %s, or lower detect_seconds"
                  .formatted(PlanRenderer.seconds(least).toPlainString()));
    }
  }

  private static void checkNamesASite(YamlField field, List<ParsedSite> sites) {
    List<String> names = sites.stream().map(site -> site.name().value()).toList();
    field
        .text()
        .filter(name -> !names.isEmpty() && !names.contains(name))
        .ifPresent(
            name ->
                field.report(
                    "the plan has no site \"%s\"; %s"
                        .formatted(name, Spelling.suggest(name, names))));
  }

  private static void checkLevels(ParsedSite site, boolean sharedStorage) {
    List<Level> levels = site.site().levels();
    if (levels.isEmpty()) {
      site.field()
          .reportAtKey(
              "%s has no level, so it could never be proven fenced; give it a required target with the role fence"
                  .formatted(site.name()));
    }
    for (Level level : levels) {
      if (sharedStorage
          && level.targets().stream().allMatch(target -> target.layer() == Layer.NETWORK)) {
        site.fieldOf(level.targets().get(0))
            .report(
                "level %d of %s has only network fences, which do not stop writes under shared_storage; add a storage, power or workload fence to that level, or set \"required: false\""
                    .formatted(level.number(), site.name()));
      }
    }
  }
}
