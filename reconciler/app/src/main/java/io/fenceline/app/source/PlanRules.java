package io.fenceline.app.source;

import io.fenceline.core.plan.FailoverPolicy;
import io.fenceline.core.plan.Level;
import io.fenceline.core.plan.MaxLoss;
import io.fenceline.driver.Layer;
import java.time.Duration;
import java.util.List;

/** What a plan must satisfy beyond its schema, addresses and shields aside. */
final class PlanRules {
  private PlanRules() {}

  static void check(Field plan, List<SiteDraft> sites) {
    namesASite(plan.get("initial_owner"), sites);
    namesASite(plan.get("move").get("to"), sites);
    checkMaxLoss(plan.get("failover"));
    int targets = sites.stream().mapToInt(site -> site.field().get("targets").items().size()).sum();
    if (targets > Limits.TARGETS_PER_PLAN) {
      plan.get("sites")
          .reportAtKey(
              "the plan has %d targets; keep it to %d".formatted(targets, Limits.TARGETS_PER_PLAN));
    }
    for (SiteDraft site : sites) {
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

  private static void checkMaxLoss(Field failover) {
    FailoverPolicy policy = PlanDraft.failover(failover);
    Duration least = MaxLoss.leastFor(policy.detect());
    if (policy.automatic()
        && failover.get("detect_seconds").isSound()
        && policy.maxLoss().compareTo(least) < 0) {
      failover
          .get("max_loss_seconds")
          .report(
              "automatic failover could never start within this limit, since it first waits for detect_seconds and then reads the sites; raise max_loss_seconds to at least %s, or lower detect_seconds"
                  .formatted(PlanRenderer.seconds(least).toPlainString()));
    }
  }

  private static void namesASite(Field field, List<SiteDraft> sites) {
    List<String> names = sites.stream().map(site -> site.name().value()).toList();
    field
        .text()
        .filter(name -> !names.isEmpty() && !names.contains(name))
        .ifPresent(
            name ->
                field.report(
                    "the plan has no site \"%s\"; %s".formatted(name, Spelling.mend(name, names))));
  }

  private static void checkLevels(SiteDraft site, boolean sharedStorage) {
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
