package io.fenceline.model.plan;

import io.fenceline.driver.Perimeter;
import io.soabase.recordbuilder.core.RecordBuilder;
import java.util.ArrayList;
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
    ReplicationPolicy replication)
    implements PlanBuilder.With {
  /** Whether Fenceline may change devices. */
  public enum Enforcement {
    ENFORCE,
    OBSERVE
  }

  public Plan {
    // Format 1 has no such field.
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
            replication);
  }

  /** What one of a site's targets blocks; null unless it is a shield. */
  public @Nullable Perimeter perimeter(SiteName site, Target target) {
    Shield shield = target.shield();
    List<Site> others = sitesOtherThan(site);
    return shield == null
        ? null
        : new Perimeter(
            shield.ports(),
            others.stream().flatMap(other -> networksBlockedAt(site, other).stream()).toList(),
            others.stream().flatMap(other -> other.replicas().stream()).toList(),
            shield.allow());
  }

  /**
   * The networks of another site that a shield rejects. If Git has dropped that site and given its
   * addresses to the shielded site, they are left out, or the shield would block its own site.
   */
  private List<String> networksBlockedAt(SiteName shielded, Site other) {
    return other.kept() && sites.containsKey(shielded)
        ? Cidrs.subtract(other.networks(), site(shielded).networks())
        : other.networks();
  }
}
