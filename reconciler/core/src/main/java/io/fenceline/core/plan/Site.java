package io.fenceline.core.plan;

import io.fenceline.driver.Ability;
import io.fenceline.driver.Layer;
import io.fenceline.driver.Place;
import java.util.List;
import java.util.Optional;
import java.util.TreeMap;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * One place where the workload can run.
 *
 * @param networks what other sites' shields reject
 * @param replicas what they must still let through
 * @param probe the leader's own look at the workload, with the role {@link Target.Role#PROBE}
 * @param leaseGated whether its workload starts only on an active lease, so that a reboot fences it
 */
public record Site(
    SiteName name,
    NodeName node,
    List<String> networks,
    List<String> replicas,
    @Nullable Target probe,
    List<Target> targets,
    boolean leaseGated) {
  public Site {
    networks = List.copyOf(networks);
    replicas = List.copyOf(replicas);
    targets = List.copyOf(targets);
  }

  /** Everything that can be read: the fences, the shields and the probe. */
  public List<Target> readable() {
    return Stream.concat(
            targets.stream().filter(target -> !target.isDeadman()), Stream.ofNullable(probe))
        .toList();
  }

  /** A site has at most one. */
  public Optional<Target> deadman() {
    return targets.stream().filter(Target::isDeadman).findFirst();
  }

  public Optional<Target> target(TargetName target) {
    return Stream.concat(targets.stream(), Stream.ofNullable(probe))
        .filter(each -> each.name().equals(target))
        .findFirst();
  }

  /** The fence targets, optional ones included. */
  public List<Target> fences() {
    return targets.stream().filter(Target::isFence).toList();
  }

  public List<Target> shields() {
    return targets.stream().filter(Target::isShield).toList();
  }

  /** The required fence targets, which alone decide a verdict. */
  public List<Target> provers() {
    return targets.stream().filter(Target::proves).toList();
  }

  public List<Target> provers(Layer layer) {
    return targets.stream().filter(target -> target.proves() && target.layer() == layer).toList();
  }

  public List<Target> workloads() {
    return provers(Layer.WORKLOAD);
  }

  public List<Target> workloads(Ability ability) {
    return workloads().stream().filter(target -> target.can(ability)).toList();
  }

  /** The levels, from the lowest. */
  public List<Level> levels() {
    return provers().stream()
        .collect(Collectors.groupingBy(Target::level, TreeMap::new, Collectors.toList()))
        .entrySet()
        .stream()
        .map(level -> new Level(level.getKey(), level.getValue()))
        .toList();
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

  public Site withTargets(List<Target> changed) {
    return new Site(name, node, networks, replicas, probe, changed, leaseGated);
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
}
