package io.fenceline.model.plan;

import io.fenceline.driver.Ability;
import io.fenceline.driver.Layer;
import io.fenceline.driver.Place;
import io.soabase.recordbuilder.core.RecordBuilder;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.TreeMap;
import java.util.function.Predicate;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * One place where the workload can run.
 *
 * @param networks what other sites' shields reject
 * @param replicas what they must still let through. Within a zone, these are the host's own
 *     addresses
 * @param probe how the leader checks from outside that the workload answers, with the role {@link
 *     Target.Role#PROBE}
 * @param leaseGated whether its workload starts only on an active lease, so that a reboot fences it
 * @param trials Git's new versions of the owner's workloads and probe, which are only read until
 *     they have found the owner running
 * @param kept whether Git has dropped it, and it stays in force because it may be active
 * @param zone the data centre that it shares with other sites; by default its own name
 * @param priority orders the candidates of an automatic failover, the highest first. A site with 0
 *     is never one
 * @param endpoint where routes send clients while it owns the plan
 */
@RecordBuilder
public record Site(
    SiteName name,
    NodeName node,
    List<String> networks,
    List<String> replicas,
    @Nullable Target probe,
    List<Target> targets,
    boolean leaseGated,
    List<Target> trials,
    boolean kept,
    String zone,
    Integer priority,
    @Nullable Endpoint endpoint)
    implements SiteBuilder.With {
  public static final int DEFAULT_PRIORITY = 1;

  public Site {
    // Format 1 has none of these three.
    zone = Objects.requireNonNullElse(zone, name.value());
    priority = Objects.requireNonNullElse(priority, DEFAULT_PRIORITY);
    trials = List.copyOf(Objects.requireNonNullElse(trials, List.of()));
    networks = List.copyOf(networks);
    replicas = List.copyOf(replicas);
    targets = List.copyOf(targets);
  }

  /** A site as Git defines it. */
  public Site(
      SiteName name,
      NodeName node,
      List<String> networks,
      List<String> replicas,
      @Nullable Target probe,
      List<Target> targets,
      boolean leaseGated) {
    this(
        name,
        node,
        networks,
        replicas,
        probe,
        targets,
        leaseGated,
        List.of(),
        false,
        name.value(),
        DEFAULT_PRIORITY,
        null);
  }

  /** Whether its zone is other than the default, which is the site's own name. */
  public boolean hasNamedZone() {
    return !zone.equals(name.value());
  }

  public boolean sharesZoneWith(Site other) {
    return zone.equals(other.zone);
  }

  /** Whether its priority lets an automatic failover promote it. */
  public boolean isAutomaticCandidate() {
    return priority > 0;
  }

  /** The targets and the probe. */
  public List<Target> targetsAndProbe() {
    return Stream.concat(targets.stream(), Stream.ofNullable(probe)).toList();
  }

  /** Everything that can be read: the fences, the shields, the probe and the trials. */
  public List<Target> readableTargets() {
    List<Target> readable = select(target -> !target.isDeadman());
    if (probe != null) {
      readable.add(probe);
    }
    readable.addAll(trials);
    return readable;
  }

  /** A site has at most one. */
  public Optional<Target> deadman() {
    return targets.stream().filter(Target::isDeadman).findFirst();
  }

  public Optional<Target> target(TargetName target) {
    return Stream.concat(Stream.concat(targets.stream(), Stream.ofNullable(probe)), trials.stream())
        .filter(each -> each.name().equals(target))
        .findFirst();
  }

  /** The fence targets, optional ones included. */
  public List<Target> fences() {
    return select(Target::isFence);
  }

  /** The power fences that other plans may have too. */
  public List<Target> sharedFences() {
    return select(target -> target.isShared() && target.isFence());
  }

  public List<Target> shields() {
    return select(Target::isShield);
  }

  /** The required fence targets, which alone decide a verdict. */
  public List<Target> requiredFences() {
    return select(Target::isRequiredFence);
  }

  public List<Target> requiredFences(Layer layer) {
    return select(target -> target.isRequiredFence() && target.layer() == layer);
  }

  public List<Target> workloads() {
    return requiredFences(Layer.WORKLOAD);
  }

  public List<Target> workloads(Ability ability) {
    return select(
        target ->
            target.isRequiredFence() && target.layer() == Layer.WORKLOAD && target.can(ability));
  }

  /** The levels, from the lowest. */
  public List<Level> levels() {
    Map<Integer, Level> levels = new TreeMap<>();
    for (Target target : requiredFences()) {
      levels
          .computeIfAbsent(target.level(), number -> new Level(number, new ArrayList<>()))
          .targets()
          .add(target);
    }
    return List.copyOf(levels.values());
  }

  /** The lowest level that stops the workload and cuts no power. */
  public Optional<Level> workloadLevel() {
    return levels().stream()
        .filter(level -> level.has(Layer.WORKLOAD) && !level.has(Layer.POWER))
        .findFirst();
  }

  boolean hasSiteRunTarget() {
    return targets.stream()
        .anyMatch(target -> target.runOn() == Place.SITE || target.unfenceOn() == Place.SITE);
  }

  public Site asKept() {
    return new Site(
        name,
        node,
        networks,
        replicas,
        probe,
        targets,
        leaseGated,
        List.of(),
        true,
        zone,
        priority,
        endpoint);
  }

  /** One level, or with no number all of them. */
  public List<Level> levels(@Nullable Integer number) {
    return levels().stream().filter(level -> number == null || level.number() == number).toList();
  }

  /** The optional fences, with or without those that cut power. */
  public List<Target> optionalFences(boolean mayCutPower) {
    return fences().stream()
        .filter(target -> !target.required() && (mayCutPower || target.layer() != Layer.POWER))
        .toList();
  }

  // Every rule asks for these in every pass, and a stream costs several times as much.
  private List<Target> select(Predicate<Target> which) {
    List<Target> selected = new ArrayList<>(targets);
    selected.removeIf(which.negate());
    return selected;
  }

  /** Whether nothing here starts as a writer at boot without a lease. */
  public boolean staysStoppedAfterReboot() {
    return leaseGated
        || (!workloads().isEmpty() && workloads().stream().allMatch(Target::hasStartGate));
  }
}
