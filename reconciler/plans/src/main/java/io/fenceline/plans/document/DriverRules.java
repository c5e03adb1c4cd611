package io.fenceline.plans.document;

import io.fenceline.driver.Layer;
import io.fenceline.driver.Place;
import io.fenceline.model.plan.SiteName;
import io.fenceline.model.plan.Target;
import io.fenceline.plans.schema.YamlField;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.stream.Stream;

/** Refuses a built-in driver in a role or a place in which it would work on the wrong thing. */
final class DriverRules {
  /**
   * These know nothing of a perimeter. As a shield, one would fence the site that owns the plan.
   */
  private static final Set<String> FENCES_ONLY =
      Set.of("fence-agent", "ipmi", "postgres", "redfish", "sql-token", "systemd");

  /** These make a fence or a shield, and this setting says which. */
  private static final Map<String, String> SHIELD_KEYS =
      Map.of("haproxy", "shield", "kubernetes", "network_policy");

  private DriverRules() {}

  static void check(List<ParsedSite> sites) {
    boolean spread = hasDatabasesAtTheirSites(sites);
    for (ParsedSite site : sites) {
      List<SiteName> unseen =
          sites.stream()
              .filter(other -> !other.name().equals(site.name()))
              .filter(other -> other.hasAllNetworks() && other.networks().isEmpty())
              .map(ParsedSite::name)
              .toList();
      site.site().targets().forEach(target -> check(target, site.fieldOf(target), unseen, spread));
    }
  }

  /** What holds for a target whatever plan it is in. */
  static void checkAlone(Target target, YamlField field) {
    check(target, field, List.of(), false);
  }

  /** False for a trial with every database on the leader's host, each in a directory of its own. */
  private static boolean hasDatabasesAtTheirSites(List<ParsedSite> sites) {
    return sites.stream()
        .flatMap(site -> site.site().targets().stream())
        .filter(target -> target.driver().equals("postgres"))
        .anyMatch(target -> target.runOn() == Place.SITE || target.unfenceOn() == Place.SITE);
  }

  private static boolean hasUnixSocket(Target haproxy) {
    return Stream.of("master_sockets", "stats_sockets")
        .flatMap(key -> haproxy.settings().texts(key).stream())
        .anyMatch(socket -> socket.startsWith("/"));
  }

  private static void check(Target target, YamlField field, List<SiteName> unseen, boolean spread) {
    boolean shield = target.role() == Target.Role.SHIELD;
    boolean nftables = target.driver().equals("nftables");
    boolean haproxy = target.driver().equals("haproxy");
    String shieldKey = SHIELD_KEYS.get(target.driver());
    // Sites tend to have the same paths, so the leader would find its own site's database there.
    boolean ownHostOnly =
        nftables
            || target.driver().equals("systemd")
            || (spread && target.driver().equals("postgres"))
            || (haproxy && hasUnixSocket(target));
    if (shield && FENCES_ONLY.contains(target.driver())) {
      field.report(
          "the %s driver makes no shield, and raising it would fence the owner itself; make it a fence, or use nftables or exec"
              .formatted(target.driver()));
    } else if (nftables && !shield) {
      field.report("the nftables driver makes shields, which prove no fence; add \"role: shield\"");
    } else if (shieldKey != null && shield != target.settings().values().containsKey(shieldKey)) {
      field.report(
          "the %s driver takes \"%s\" exactly when the target has \"role: shield\"; change one of them"
              .formatted(target.driver(), shieldKey));
    } else if (ownHostOnly && (target.runOn() != Place.SITE || target.unfenceOn() != Place.SITE)) {
      field.report(
          "the %s driver would work on whichever host leads, not at this site; remove run_on and unfence_on"
              .formatted(target.driver()));
    } else if ((nftables || (shield && shieldKey != null)) && !unseen.isEmpty()) {
      field.report(
          "this shield would block nothing from %s; give each other site its \"networks\""
              .formatted(unseen));
    } else if (haproxy && shield && target.required() && !hasCanary(target)) {
      field.report(
          "HAProxy does not show whether a rule uses this shield's ACL, so only a test connection can prove it up; add one to with.shield, such as \"canary: {from: 127.0.0.77, to: [127.0.0.1]}\"");
    } else if (asksForStartGate(target)
        && !(target.hasStartGate() && target.layer() == Layer.WORKLOAD)) {
      field.report(
          "only a fence of the workload layer that runs at its site can have a start gate; remove with.start_gate");
    }
  }

  private static boolean hasCanary(Target haproxy) {
    return haproxy
        .settings()
        .section("shield")
        .flatMap(shield -> shield.section("canary"))
        .isPresent();
  }

  private static boolean asksForStartGate(Target target) {
    return target.driver().equals("exec") && target.settings().flag("start_gate").orElse(false);
  }
}
