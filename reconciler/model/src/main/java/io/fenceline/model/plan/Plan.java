package io.fenceline.model.plan;

import io.fenceline.driver.Perimeter;
import io.soabase.recordbuilder.core.RecordBuilder;
import java.util.ArrayList;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import java.util.TreeMap;
import java.util.TreeSet;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;

/**
 * One single-writer workload and the sites that can run it. Sites iterate in name order.
 *
 * @param dependsOn the plans that an evacuation promotes before this one
 */
@RecordBuilder
public record Plan(
    PlanName name,
    String description,
    Map<String, String> labels,
    SiteName initialOwner,
    Map<SiteName, Site> sites,
    Fencing fencing,
    FailoverPolicy failover,
    boolean sharedStorage,
    boolean retired,
    Enforcement enforcement,
    @Nullable Move move,
    List<PlanName> dependsOn,
    ReplicationPolicy replication,
    List<ClientRoute> routes,
    DrillPolicy drill,
    Objectives objectives)
    implements PlanBuilder.With {
  /** Whether Fenceline may change devices. */
  public enum Enforcement {
    ENFORCE,
    OBSERVE
  }

  public Plan {
    // Format 1 has none of these four.
    drill = Objects.requireNonNullElse(drill, DrillPolicy.DEFAULT);
    objectives = Objects.requireNonNullElse(objectives, Objectives.NONE);
    routes = List.copyOf(Objects.requireNonNullElse(routes, List.of()));
    replication = Objects.requireNonNullElse(replication, ReplicationPolicy.DEFAULT);
    labels = SortedCopies.copyOf(labels);
    sites = SortedCopies.copyOf(sites);
    dependsOn = List.copyOf(Objects.requireNonNullElse(dependsOn, List.of()));
  }

  public Site site(SiteName site) {
    return Objects.requireNonNull(sites.get(site), site.value());
  }

  public List<Site> sitesOtherThan(@Nullable SiteName site) {
    List<Site> others = new ArrayList<>(sites.values());
    others.removeIf(other -> other.name().equals(site));
    return others;
  }

  public boolean needsNode(Site site) {
    return site.hasSiteRunTarget() || fencing.selfFence().enabled();
  }

  public boolean observesOnly() {
    return enforcement == Enforcement.OBSERVE;
  }

  public boolean failsOverAutomatically() {
    return failover.automatic() && !observesOnly();
  }

  /** Whether a non-owner that is found running is fenced at any level, power included. */
  public boolean fencesDrift() {
    return fencing.onDrift() == Fencing.OnDrift.FENCE && !observesOnly();
  }

  /** The identities of all its devices. */
  public Set<String> devices() {
    return sites.values().stream()
        .flatMap(site -> site.targets().stream())
        .map(Target::device)
        .collect(Collectors.toCollection(TreeSet::new));
  }

  public boolean sharesDevice(String device) {
    return sites.values().stream()
        .flatMap(site -> site.targets().stream())
        .anyMatch(target -> target.isShared() && target.device().equals(device));
  }

  /** This plan with a site added or replaced. */
  public Plan withSite(Site site) {
    if (site.equals(sites.get(site.name()))) {
      return this;
    }
    Map<SiteName, Site> changed = new TreeMap<>(sites);
    changed.put(site.name(), site);
    return withSites(changed);
  }

  public Plan withoutTrials() {
    Plan plain = this;
    for (Site site : sites.values()) {
      plain = site.trials().isEmpty() ? plain : plain.withSite(site.withTrials(List.of()));
    }
    return plain;
  }

  @Override
  public Plan withMove(@Nullable Move changed) {
    return Objects.equals(move, changed)
        ? this
        : new Plan(
            name,
            description,
            labels,
            initialOwner,
            sites,
            fencing,
            failover,
            sharedStorage,
            retired,
            enforcement,
            changed,
            dependsOn,
            replication,
            routes,
            drill,
            objectives);
  }

  /** The sites of a zone, in name order. */
  public List<Site> sitesIn(String zone) {
    return sites.values().stream().filter(site -> site.zone().equals(zone)).toList();
  }

  /**
   * What one of a site's targets blocks; null unless it is a shield. It rejects the networks of the
   * other zones, except for their replicas. In its own zone it rejects only the debtors' addresses.
   */
  public @Nullable Perimeter perimeter(SiteName site, Target target, Set<SiteName> debtors) {
    Shield shield = target.shield();
    if (shield == null) {
      return null;
    }
    Site shielded = sites.get(site);
    List<Site> home =
        shielded == null
            ? List.of()
            : sitesIn(shielded.zone()).stream()
                .filter(each -> !each.kept() || each.name().equals(site))
                .toList();
    Set<String> reject = new LinkedHashSet<>();
    Set<String> replicas = new LinkedHashSet<>();
    for (Site other : sitesOtherThan(site)) {
      boolean sameZone = shielded != null && shielded.sharesZoneWith(other);
      reject.addAll(sameZone ? ownAddresses(other, home) : networksOutside(other, home));
      if (!sameZone || !debtors.contains(other.name())) {
        replicas.addAll(other.replicas());
      }
    }
    return new Perimeter(
        shield.ports(), List.copyOf(reject), List.copyOf(replicas), shield.allow());
  }

  /**
   * The networks of a site in another zone. If Git has dropped that site and given its addresses to
   * the shield's own zone, they are left out, or the shield would block its own clients.
   */
  private static List<String> networksOutside(Site other, List<Site> home) {
    return other.kept()
        ? Cidrs.subtract(
            other.networks(), home.stream().flatMap(site -> site.networks().stream()).toList())
        : other.networks();
  }

  /**
   * The addresses of a host in the shield's own zone, without those that an admin has released from
   * its networks, or that Git has since given to another host.
   */
  private static List<String> ownAddresses(Site other, List<Site> home) {
    List<String> reused =
        home.stream()
            .filter(site -> !site.name().equals(other.name()))
            .flatMap(site -> site.replicas().stream())
            .toList();
    return Cidrs.subtract(other.replicas(), reused).stream()
        .filter(address -> Cidrs.cover(other.networks(), List.of(address)))
        .map(Cidrs::withPrefix)
        .toList();
  }
}
