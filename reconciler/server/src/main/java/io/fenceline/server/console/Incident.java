package io.fenceline.server.console;

import io.fenceline.core.status.SiteContact;
import io.fenceline.model.plan.NodeName;
import io.fenceline.model.plan.SiteName;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.TreeMap;

/**
 * A site that cannot be reached, summed up over all the plans that have it.
 *
 * @param stranded how many of the affected plans have not left the site yet
 * @param affected how many plans cannot reach the site
 * @param plans how many plans have the site
 * @param nodes the site's nodes in the affected plans
 */
public record Incident(
    Kind kind, SiteName site, int stranded, int affected, int plans, List<NodeName> nodes) {

  /** The most serious first. */
  public enum Kind {
    /** Nothing is known to be alive at the site, and it does not answer from outside. */
    LOST,
    /** Some plans cannot reach their host there, but others can reach theirs. */
    PARTLY_LOST,
    /** Its nodes are silent, and the leader is reading its devices again. */
    CHECKING,
    /** Its nodes are silent, and no reading tells whether the workloads run. */
    SILENT,
    /** A node is silent, but its workloads still answer. */
    NODE_DOWN
  }

  /** Those that strand a plan come first. */
  static List<Incident> in(List<PlanSummary> plans) {
    Map<SiteName, List<SiteSummary>> bySite = new TreeMap<>();
    for (PlanSummary plan : plans) {
      plan.sites()
          .forEach(
              (name, site) -> bySite.computeIfAbsent(name, same -> new ArrayList<>()).add(site));
    }
    return bySite.entrySet().stream()
        .flatMap(each -> at(each.getKey(), each.getValue()).stream())
        .sorted(
            Comparator.comparing((Incident each) -> each.stranded() == 0)
                .thenComparing(Incident::kind))
        .toList();
  }

  static Optional<Incident> at(SiteName name, List<SiteSummary> all) {
    List<SiteSummary> lost = having(all, SiteContact.LOST);
    List<SiteSummary> out =
        all.stream().filter(site -> site.contact() != SiteContact.REPORTING).toList();
    if (out.isEmpty()) {
      return Optional.empty();
    }
    boolean answers = !having(all, SiteContact.WORKLOAD_ANSWERS).isEmpty();
    int checking = having(all, SiteContact.CHECKING).size();
    boolean alive = answers || out.size() < all.size();
    Kind kind;
    if (checking > lost.size()) {
      // One probe that was already broken must not decide for all the others.
      kind = Kind.CHECKING;
    } else if (!lost.isEmpty()) {
      kind = alive ? Kind.PARTLY_LOST : Kind.LOST;
    } else {
      kind = answers ? Kind.NODE_DOWN : alive ? Kind.PARTLY_LOST : Kind.SILENT;
    }
    List<SiteSummary> affected = kind == Kind.PARTLY_LOST && !lost.isEmpty() ? lost : out;
    return Optional.of(
        new Incident(
            kind,
            name,
            (int) affected.stream().filter(SiteSummary::holdsPlan).count(),
            affected.size(),
            all.size(),
            affected.stream().map(SiteSummary::node).distinct().sorted().toList()));
  }

  private static List<SiteSummary> having(List<SiteSummary> sites, SiteContact contact) {
    return sites.stream().filter(site -> site.contact() == contact).toList();
  }
}
