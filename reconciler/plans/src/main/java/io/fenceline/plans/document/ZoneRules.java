package io.fenceline.plans.document;

import io.fenceline.plans.schema.YamlField;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.stream.Collectors;

/** Checks the zones and priorities of a plan's sites. */
final class ZoneRules {
  private ZoneRules() {}

  static void check(YamlField plan, List<ParsedSite> sites) {
    if (sites.isEmpty() || !sites.stream().allMatch(site -> site.field().get("zone").isValid())) {
      return;
    }
    sites.stream()
        .collect(
            Collectors.groupingBy(
                site -> site.site().zone(), LinkedHashMap::new, Collectors.toList()))
        .forEach(ZoneRules::checkHasPromotableSite);
    YamlField automatic = plan.get("failover").get("automatic");
    if (automatic.flag().orElse(false) && noneIsPromotable(sites)) {
      automatic.report(
          "every site has priority 0, so none could be promoted automatically; raise a site's priority, or remove automatic");
    }
  }

  /** A site that is in no named zone is exempt, or no such site could have priority 0. */
  private static void checkHasPromotableSite(String zone, List<ParsedSite> members) {
    if (members.stream().anyMatch(site -> site.site().hasNamedZone())
        && noneIsPromotable(members)) {
      members
          .get(0)
          .field()
          .get("priority")
          .report(
              "the zone %s has no promotable site, since each of %s has priority 0; raise the priority of one, or remove their zone"
                  .formatted(zone, members.stream().map(ParsedSite::name).toList()));
    }
  }

  private static boolean noneIsPromotable(List<ParsedSite> sites) {
    return sites.stream().noneMatch(site -> site.site().isAutomaticCandidate());
  }
}
