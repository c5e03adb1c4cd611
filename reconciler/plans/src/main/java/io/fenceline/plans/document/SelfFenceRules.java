package io.fenceline.plans.document;

import io.fenceline.model.plan.Target;
import io.fenceline.plans.schema.YamlField;
import java.util.List;
import java.util.Objects;

/** Refuses a plan whose failover would wait for a self-fence that need not happen. */
final class SelfFenceRules {
  private SelfFenceRules() {}

  static void check(YamlField selfFence, List<ParsedSite> sites) {
    sites.forEach(SelfFenceRules::checkAtMostOneDeadman);
    YamlField backs = selfFence.get("backs_failover");
    if (!backs.flag().orElse(false)) {
      return;
    }
    YamlField enabled = selfFence.get("enabled");
    if (enabled.isValid() && !enabled.flag().orElse(false)) {
      backs.report(
          "a failover cannot wait for a self-fence that is turned off; add \"enabled: true\", or remove backs_failover");
    }
    sites.stream().filter(ParsedSite::hasAllTargets).forEach(SelfFenceRules::checkCanBackFailover);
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
