package io.fenceline.plans.document;

import io.fenceline.driver.Ability;
import io.fenceline.driver.Place;
import io.fenceline.model.plan.ReplicationPolicy;
import io.fenceline.model.plan.ReplicationPolicy.Mode;
import io.fenceline.model.plan.Target;
import io.fenceline.plans.schema.YamlField;
import java.util.List;
import java.util.Locale;

/** Reads a plan's {@code replication}, and checks that its sites can do what the mode needs. */
final class ReplicationRules {
  private ReplicationRules() {}

  static ReplicationPolicy read(YamlField field) {
    ReplicationPolicy defaults = ReplicationPolicy.DEFAULT;
    return new ReplicationPolicy(
        field.get("mode").choice(Mode.class).orElse(defaults.mode()),
        field.get("standbys").integer().map(Long::intValue).orElse(defaults.standbys()),
        field.get("degrade_after_seconds").seconds().orElse(defaults.degradeAfter()));
  }

  /** The settings that have no meaning in a mode, which is given as it is written in a plan. */
  static List<String> settingsUnusedBy(String mode) {
    return switch (mode) {
      case "manual" -> List.of("standbys", "degrade_after_seconds");
      case "strict" -> List.of("degrade_after_seconds");
      default -> List.of();
    };
  }

  static void check(YamlField plan, List<ParsedSite> sites) {
    YamlField field = plan.get("replication");
    YamlField modeField = field.get("mode");
    if (!modeField.isValid()) {
      return;
    }
    ReplicationPolicy policy = read(field);
    String mode = policy.mode().name().toLowerCase(Locale.ROOT);
    for (String key : settingsUnusedBy(mode)) {
      if (field.get(key).isPresent()) {
        field
            .get(key)
            .reportAtKey(
                "%s cannot be set in mode %s; remove it, or set \"mode: sync\""
                    .formatted(key, mode));
      }
    }
    if (!policy.isManaged() || sites.isEmpty()) {
      return;
    }
    if (plan.get("shared_storage").flag().orElse(false)) {
      modeField.report(
          "mode %s needs a copy of the data at each site, but with shared_storage there is only one; set \"mode: manual\""
              .formatted(mode));
      return;
    }
    checkStandbys(field, policy.standbys(), sites.size() - 1);
    sites.stream().filter(ParsedSite::hasAllTargets).forEach(site -> checkWorkload(site, mode));
  }

  private static void checkStandbys(YamlField replication, int wanted, int available) {
    if (available == 0) {
      replication
          .get("mode")
          .report(
              "the plan has one site, so no standby could confirm a commit; add a site, or set \"mode: manual\"");
    } else if (wanted > available) {
      replication
          .get("standbys")
          .report(
              "%d standbys must confirm a commit, but the plan has only %d besides its owner; lower standbys, or add a site"
                  .formatted(wanted, available));
    }
  }

  private static void checkWorkload(ParsedSite site, String mode) {
    List<Target> replicated = site.site().workloads(Ability.REPLICATION);
    List<Target> candidates = replicated.isEmpty() ? site.site().workloads() : replicated;
    if (candidates.isEmpty()) {
      site.field()
          .reportAtKey(
              "replication mode %s needs a replicated workload at every site, and %s has none; add the database as a required target of the workload layer, or set \"mode: manual\""
                  .formatted(mode, site.name()));
      return;
    }
    Target workload = candidates.get(0);
    if (replicated.size() > 1) {
      site.fieldOf(replicated.get(1))
          .report(
              "replication mode %s manages one replicated workload at each site, and %s already has %s; give each database a plan of its own, or set \"mode: manual\""
                  .formatted(mode, site.name(), workload.name()));
    } else if (replicated.isEmpty() || !workload.can(Ability.SYNCHRONOUS_COMMIT)) {
      site.fieldOf(workload)
          .report(
              "the %s driver does not support replication mode %s, since it cannot set synchronous replication; set \"mode: manual\""
                  .formatted(workload.driver(), mode));
    } else if (workload.runOn() != Place.SITE || workload.unfenceOn() != Place.SITE) {
      site.fieldOf(workload)
          .report(
              "replication mode %s needs this workload to be run by the node of %s; remove run_on and unfence_on, or set \"mode: manual\""
                  .formatted(mode, site.name()));
    }
  }
}
