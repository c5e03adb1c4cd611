package io.fenceline.server.console;

import io.fenceline.core.status.SiteContact;
import io.fenceline.model.plan.NodeName;
import io.fenceline.model.plan.SiteName;
import java.util.Comparator;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.function.Function;
import java.util.stream.Collectors;

/**
 * A site or a whole zone that cannot be reached, summed up over all the plans that have it.
 *
 * @param site the name of the site or zone
 * @param sites the site, or those of the zone
 * @param stranded how many of the affected plans have not left the site yet
 * @param affected how many plans cannot reach the site
 * @param plans how many plans have the site
 * @param nodes the site's nodes in the affected plans
 */
public record Incident(
    Kind kind,
    SiteName site,
    List<SiteName> sites,
    int stranded,
    int affected,
    int plans,
    List<NodeName> nodes) {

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

  /**
   * Those that strand a plan come first.
   *
   * @param justSilent the nodes that fell silent so recently that readings may still be arriving
   */
  static List<Incident> in(List<SiteSummary> sites, Set<NodeName> justSilent) {
    // Plans may disagree about a site's zone, and it must still be in only one incident.
    Map<SiteName, SiteName> zones = new HashMap<>();
    sites.forEach(
        site ->
            zones.merge(
                site.name(), site.zone(), (one, other) -> one.equals(other) ? one : site.name()));
    return groups(sites, site -> zones.getOrDefault(site.name(), site.name())).entrySet().stream()
        .flatMap(zone -> inZone(zone.getKey(), zone.getValue(), justSilent).stream())
        .sorted(
            Comparator.comparing((Incident each) -> each.stranded() == 0)
                .thenComparing(Incident::kind)
                .thenComparing(Incident::site))
        .toList();
  }

  /** One incident if nothing in the zone is known to be alive, and otherwise one for each site. */
  private static List<Incident> inZone(
      SiteName name, List<SiteSummary> zone, Set<NodeName> justSilent) {
    Map<SiteName, List<SiteSummary>> sites = groups(zone, SiteSummary::name);
    boolean whole =
        sites.size() > 1
            && having(zone, SiteContact.REPORTING).isEmpty()
            && having(zone, SiteContact.WORKLOAD_ANSWERS).isEmpty();
    return whole
        ? at(name, zone, justSilent).stream().toList()
        : sites.entrySet().stream()
            .flatMap(site -> at(site.getKey(), site.getValue(), justSilent).stream())
            .toList();
  }

  private static Optional<Incident> at(
      SiteName name, List<SiteSummary> all, Set<NodeName> justSilent) {
    List<SiteSummary> out =
        all.stream().filter(site -> site.contact() != SiteContact.REPORTING).toList();
    if (out.isEmpty()) {
      return Optional.empty();
    }
    Kind kind = kindOf(out, out.size() < all.size(), justSilent);
    List<SiteSummary> lost = having(all, SiteContact.LOST);
    List<SiteSummary> affected = kind == Kind.PARTLY_LOST && !lost.isEmpty() ? lost : out;
    return Optional.of(
        new Incident(
            kind,
            name,
            distinct(all, SiteSummary::name),
            distinct(holders(affected), SiteSummary::plan).size(),
            distinct(affected, SiteSummary::plan).size(),
            distinct(all, SiteSummary::plan).size(),
            distinct(affected, SiteSummary::node)));
  }

  private static Kind kindOf(List<SiteSummary> out, boolean someReport, Set<NodeName> justSilent) {
    List<SiteSummary> lost = having(out, SiteContact.LOST);
    List<SiteSummary> answering = having(out, SiteContact.WORKLOAD_ANSWERS);
    // The leader reads only an owner again at once, so a standby must not delay the verdict.
    List<SiteSummary> deciding = holders(out).isEmpty() ? out : holders(out);
    // One probe that was already broken must not decide for all the others.
    if (having(deciding, SiteContact.CHECKING).size() > having(deciding, SiteContact.LOST).size()) {
      return Kind.CHECKING;
    } else if (lost.isEmpty()) {
      return !answering.isEmpty() ? Kind.NODE_DOWN : someReport ? Kind.PARTLY_LOST : Kind.SILENT;
    }
    // A workload counts as answering until a reading says otherwise, and a busy leader's readings
    // arrive one by one.
    List<NodeName> suspect = distinct(lost, SiteSummary::node);
    if (answering.stream()
        .anyMatch(site -> justSilent.contains(site.node()) && suspect.contains(site.node()))) {
      return Kind.CHECKING;
    }
    return someReport || !answering.isEmpty() ? Kind.PARTLY_LOST : Kind.LOST;
  }

  private static List<SiteSummary> having(List<SiteSummary> sites, SiteContact contact) {
    return sites.stream().filter(site -> site.contact() == contact).toList();
  }

  private static List<SiteSummary> holders(List<SiteSummary> sites) {
    return sites.stream().filter(SiteSummary::holdsPlan).toList();
  }

  private static Map<SiteName, List<SiteSummary>> groups(
      List<SiteSummary> sites, Function<SiteSummary, SiteName> key) {
    return sites.stream().collect(Collectors.groupingBy(key));
  }

  private static <T extends Comparable<T>> List<T> distinct(
      List<SiteSummary> sites, Function<SiteSummary, T> part) {
    return sites.stream().map(part).distinct().sorted().toList();
  }
}
