package io.fenceline.plans.document;

import io.fenceline.driver.Layer;
import io.fenceline.model.plan.FailoverPolicy;
import io.fenceline.model.plan.Level;
import io.fenceline.model.plan.MaxLoss;
import io.fenceline.model.plan.Target;
import io.fenceline.plans.files.RepositoryLimits;
import io.fenceline.plans.schema.Spelling;
import io.fenceline.plans.schema.YamlField;
import java.time.Duration;
import java.util.List;
import java.util.Objects;

/**
 * Checks what a schema cannot express about one plan: site names, levels, probes, the loss limit
 * and self-fencing. {@link NetworkRules} checks its addresses and shields.
 */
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
    checkSelfFence(plan.get("fencing").get("self_fence"), sites);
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

  /**
   * Refuses a site with two dead-man switches, and a plan whose failover would wait for a
   * self-fence that need not happen.
   */
  private static void checkSelfFence(YamlField selfFence, List<ParsedSite> sites) {
    sites.forEach(PlanRules::checkAtMostOneDeadman);
    YamlField backs = selfFence.get("backs_failover");
    if (!backs.flag().orElse(false)) {
      return;
    }
    YamlField enabled = selfFence.get("enabled");
    if (enabled.isValid() && !enabled.flag().orElse(false)) {
      backs.report(
          "a failover cannot wait for a self-fence that is turned off; add \"enabled: true\", or remove backs_failover");
    }
    sites.stream().filter(ParsedSite::hasAllTargets).forEach(PlanRules::checkCanBackFailover);
  }

  private static void checkAtMostOneDeadman(ParsedSite site) {
    List<Target> switches = site.site().targets().stream().filter(Target::isDeadman).toList();
    switches.stream()
        .skip(1)
        .forEach(
            extra ->
                site.fieldOf(extra)
                    .report(
                        "%s already has the dead-man switch %s, and a site has at most one; remove one"
                            .formatted(site.name(), switches.get(0).name())));
  }

  private static void checkCanBackFailover(ParsedSite site) {
    if (site.site().shields().isEmpty()) {
      site.field()
          .reportAtKey(
              "backs_failover needs a shield at every site, and %s has none; add a target with \"role: shield\""
                  .formatted(site.name()));
    }
    Target deadman = site.site().deadman().orElse(null);
    if (deadman == null) {
      site.field()
          .reportAtKey(
              "backs_failover needs a dead-man switch at every site, since a dead node fences nothing, and %s has none; add a target with \"role: deadman\""
                  .formatted(site.name()));
    } else if (!Objects.requireNonNull(deadman.expiry()).leavesOff()
        && site.field().get("lease_gated").isValid()
        && !site.site().staysStoppedAfterReboot()) {
      site.fieldOf(deadman)
          .report(
              "this switch only reboots the host, whose workload could then start again; make the workload start only on an active lease and add \"lease_gated: true\" to %s, or use a switch that leaves the host off"
                  .formatted(site.name()));
    }
  }
}
