package io.fenceline.sim.world;

import static java.util.Objects.requireNonNull;

import io.fenceline.model.plan.PlanName;
import io.fenceline.model.plan.SiteName;
import io.fenceline.sim.time.Timeline;
import java.time.Duration;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.HashSet;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.TreeMap;
import org.jspecify.annotations.Nullable;

/** The sites, and the clients that write to whichever database lets them. */
public final class SimWorld {
  public static final Duration WRITE_INTERVAL = Duration.ofMillis(250);
  private static final Duration REPLICATION_DELAY = Duration.ofMillis(40);

  private final Timeline timeline;
  private final Map<SiteName, SimHost> hosts = new LinkedHashMap<>();
  private final Map<PlanName, Map<SiteName, SimInstance>> byPlan = new HashMap<>();
  private final List<SimInstance> instances = new ArrayList<>();
  private final Set<Set<SiteName>> brokenLinks = new HashSet<>();
  private final Map<PlanName, Integer> quorums = new HashMap<>();
  private final Map<PlanName, SimRoutes> routes = new HashMap<>();
  private long lastWrite;

  public SimWorld(Timeline timeline, List<SiteName> sites) {
    this.timeline = timeline;
    sites.forEach(site -> hosts.put(site, new SimHost(site, timeline)));
    timeline.every(WRITE_INTERVAL, this::write);
  }

  /** Starts a plan's primary at one site, and a standby at every other. */
  public List<SimInstance> deploy(PlanName plan, SiteName primary) {
    Map<SiteName, SimInstance> deployed = new TreeMap<>();
    hosts.forEach(
        (site, host) ->
            deployed.put(site, host.add(plan, new SimDatabase(site.equals(primary), primary))));
    byPlan.put(plan, new HashMap<>(deployed));
    instances.addAll(deployed.values());
    routes.put(plan, new SimRoutes(timeline));
    return List.copyOf(deployed.values());
  }

  /** Has a plan's commits wait for a number of standbys. */
  public void setQuorum(PlanName plan, int standbys) {
    quorums.put(plan, standbys);
  }

  public int quorum(PlanName plan) {
    return quorums.getOrDefault(plan, 0);
  }

  public SimRoutes routes(PlanName plan) {
    return requireNonNull(routes.get(plan), plan.value());
  }

  /** A host that dies loses its addresses. */
  public void hostDied(SiteName site) {
    routes.values().forEach(each -> each.dropAddress(site));
  }

  public boolean hasBrokenLink() {
    return !brokenLinks.isEmpty();
  }

  public SimHost host(SiteName site) {
    return requireNonNull(hosts.get(site), site.value());
  }

  public List<SimHost> hosts() {
    return List.copyOf(hosts.values());
  }

  List<SimInstance> instances(PlanName plan) {
    return hosts().stream()
        .flatMap(host -> host.instances().stream())
        .filter(instance -> instance.plan().equals(plan))
        .toList();
  }

  public SimInstance at(PlanName plan, SiteName site) {
    return requireNonNull(requireNonNull(byPlan.get(plan), plan.value()).get(site), site.value());
  }

  /** Breaks or repairs the link between two sites, both of which still reach the witness. */
  public void setLinkBroken(SiteName one, SiteName other, boolean broken) {
    Set<SiteName> link = Set.copyOf(List.of(one, other));
    if (broken) {
      brokenLinks.add(link);
    } else {
      brokenLinks.remove(link);
    }
  }

  /** Whether packets pass in one direction; null stands for the witness. */
  boolean carries(@Nullable SimHost from, @Nullable SimHost to) {
    if (from == null || to == null) {
      return (from == null || from.sends()) && (to == null || to.receives());
    }
    return from.equals(to)
        || (from.sends()
            && to.receives()
            && (brokenLinks.isEmpty() || !brokenLinks.contains(Set.of(from.name(), to.name()))));
  }

  boolean connects(SimInstance one, SimInstance other) {
    return carries(one.host(), other.host()) && carries(other.host(), one.host());
  }

  boolean isStreaming(SimInstance standby) {
    SimInstance source = at(standby.plan(), standby.database().upstream());
    return !source.equals(standby)
        && connects(standby, source)
        && !standby.isPortShut()
        && !source.isPortShut()
        && standby.database().canStreamFrom(source.database());
  }

  /** How much of a primary's log each standby that streams from it has. */
  public Map<SiteName, Integer> confirmations(SimInstance primary) {
    Map<SiteName, Integer> confirmed = new TreeMap<>();
    for (SimInstance standby : requireNonNull(byPlan.get(primary.plan())).values()) {
      if (standby.database().upstream().equals(primary.site()) && isStreaming(standby)) {
        confirmed.put(standby.site(), standby.database().length());
      }
    }
    return confirmed;
  }

  Duration now() {
    return timeline.now();
  }

  private void write() {
    for (SimInstance instance : instances) {
      if (instance.acceptsWrites()) {
        // Unique, and within nanoseconds of the time.
        lastWrite = Math.max(lastWrite + 1, timeline.nanos());
        instance.database().accept(lastWrite);
        acknowledge(instance);
      }
    }
    timeline.after(REPLICATION_DELAY, this::replicate);
  }

  private void replicate() {
    for (SimInstance instance : instances) {
      if (isStreaming(instance)) {
        instance
            .database()
            .streamWithLagFrom(at(instance.plan(), instance.database().upstream()).database());
      }
    }
    for (SimInstance instance : instances) {
      acknowledge(instance);
    }
  }

  void acknowledge(SimInstance primary) {
    if (!primary.acceptsWrites()) {
      return;
    }
    SimCommits commits = primary.database().commits();
    commits.acknowledge(
        commits.setting() == null ? Map.of() : confirmations(primary), timeline.now());
  }
}
