package io.fenceline.plans.document;

import io.fenceline.model.plan.Cidrs;
import io.fenceline.plans.schema.YamlField;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.stream.Collectors;

/** Checks the zones, priorities and own addresses of a plan's sites. */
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
        .forEach(
            (zone, members) -> {
              checkHasPromotableSite(zone, members);
              members.forEach(site -> checkOwnAddress(site, members));
            });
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

  /** Within a zone, a shield tells a site from the clients that they share by its replicas. */
  private static void checkOwnAddress(ParsedSite site, List<ParsedSite> members) {
    List<ParsedSite> others =
        members.stream().filter(other -> !other.name().equals(site.name())).toList();
    YamlField replicas = site.field().get("replicas");
    if (!replicas.isValid()
        || others.stream().allMatch(other -> other.site().shields().isEmpty())) {
      return;
    }
    if (replicas.items().isEmpty()) {
      replicas.reportAtKey(
          "a shield in the zone %s must be able to refuse %s alone; list this host's own addresses in \"replicas\""
              .formatted(site.site().zone(), site.name()));
    }
    for (ParsedSite.NetworkField replica : site.replicas()) {
      String address = replica.network().shortest();
      if (!Cidrs.isSingleAddress(address)) {
        replica
            .field()
            .report(
                "%s is a network, so a shield in the zone %s would refuse more than this host; list only its own addresses"
                    .formatted(address, site.site().zone()));
      } else {
        others.stream()
            .filter(other -> other.site().replicas().contains(address))
            .findFirst()
            .ifPresent(
                other ->
                    replica
                        .field()
                        .report(
                            "%s is also listed by %s, so a shield in the zone %s could not tell the two apart; list only this host's own addresses"
                                .formatted(address, other.name(), site.site().zone())));
      }
    }
  }

  private static boolean noneIsPromotable(List<ParsedSite> sites) {
    return sites.stream().noneMatch(site -> site.site().isAutomaticCandidate());
  }
}
