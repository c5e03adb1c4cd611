package io.fenceline.app.source;

import io.fenceline.core.plan.SiteName;
import io.fenceline.core.plan.Target;
import io.fenceline.driver.Place;
import java.util.List;

/** Refuses an nftables target that would read as up and protect nothing. */
final class NftablesRules {
  private NftablesRules() {}

  static void check(List<SiteDraft> sites) {
    for (SiteDraft site : sites) {
      List<SiteName> unseen =
          sites.stream()
              .filter(other -> !other.name().equals(site.name()))
              .filter(other -> other.hasAllNetworks() && other.networks().isEmpty())
              .map(SiteDraft::name)
              .toList();
      site.site().targets().stream()
          .filter(target -> target.driver().equals("nftables"))
          .forEach(target -> check(target, site.fieldOf(target), unseen));
    }
  }

  private static void check(Target target, Field field, List<SiteName> unseen) {
    if (target.role() != Target.Role.SHIELD) {
      field.report("the nftables driver makes shields, which prove no fence; add \"role: shield\"");
    } else if (target.runOn() != Place.SITE || target.unfenceOn() != Place.SITE) {
      field.report(
          "this shield would be on whichever host leads, not at its site; remove run_on and unfence_on");
    } else if (!unseen.isEmpty()) {
      field.report(
          "this shield would block nothing from %s; give each other site its \"networks\""
              .formatted(unseen));
    }
  }
}
