package io.fenceline.app.source;

import io.fenceline.core.plan.Shield;
import io.fenceline.core.plan.SiteName;
import io.fenceline.core.plan.Target;
import io.fenceline.driver.Perimeter;
import java.util.List;
import java.util.Objects;
import java.util.Set;
import java.util.TreeSet;
import java.util.stream.Stream;

/** A shield must block something, and not its own site, replicas, etcd or the nodes. */
final class NetworkRules {
  /** etcd's client and peer ports, and the nodes' API. */
  private static final List<Integer> CONTROL_PORTS = List.of(2379, 2380, 8420);

  private static final int POSTGRES_PORT = 5432;
  private static final int MYSQL_PORT = 3306;

  private NetworkRules() {}

  static void check(List<SiteDraft> sites) {
    for (int i = 0; i < sites.size(); i++) {
      SiteDraft site = sites.get(i);
      sites.subList(0, i).forEach(earlier -> apart(site, earlier));
      replicasInside(site);
      List<SiteDraft> rejected =
          sites.stream()
              .filter(other -> !other.name().equals(site.name()) && !other.networks().isEmpty())
              .toList();
      for (Target target : site.site().shields()) {
        Shield shield = Objects.requireNonNull(target.shield());
        letsControlThrough(shield, site.fieldOf(target), rejected);
        guardsItsDatabase(shield, site.fieldOf(target), site);
        for (SiteDraft other : rejected) {
          blocksSomething(shield, site.fieldOf(target), other);
          letsReplicationThrough(target, site, other);
          letsDatabaseHostThrough(target, site, other);
          letsMysqlThrough(target, site, other);
        }
      }
    }
  }

  private static void apart(SiteDraft site, SiteDraft earlier) {
    for (SiteDraft.Located own : site.networks()) {
      earlier.networks().stream()
          .map(SiteDraft.Located::network)
          .filter(own.network()::overlaps)
          .findFirst()
          .ifPresent(
              other ->
                  own.field()
                      .report(
                          "%s overlaps %s of %s, so a shield would reject its own site; give each site networks of its own"
                              .formatted(own.network().cidr(), other.cidr(), earlier.name())));
    }
  }

  private static void replicasInside(SiteDraft site) {
    if (!site.hasAllNetworks()) {
      return;
    }
    for (SiteDraft.Located replica : site.replicas()) {
      if (!holds(site.networks(), replica.network())) {
        replica
            .field()
            .report(
                "the replica %s lies outside the networks of %s; correct it, or add its network to \"networks\""
                    .formatted(replica.network().shortest(), site.name()));
      }
    }
  }

  private static void letsControlThrough(Shield shield, Field field, List<SiteDraft> rejected) {
    Set<Integer> ports = new TreeSet<>();
    Set<SiteName> from = new TreeSet<>();
    for (SiteDraft other : rejected) {
      for (int port : CONTROL_PORTS) {
        if (other.hasAllNetworks() && blocks(shield, port, other)) {
          ports.add(port);
          from.add(other.name());
        }
      }
    }
    if (!ports.isEmpty()) {
      field.report(
          "this shield would block etcd or the nodes, on ports %s from %s; list only the workload's ports in \"ports\", or add \"allow: [{ports: %s}]\""
              .formatted(ports, from, ports));
    }
  }

  /**
   * A shield that lets everything through still reads as up, and an attestation would rest on it.
   */
  private static void blocksSomething(Shield shield, Field field, SiteDraft other) {
    if (other.hasAllNetworks()
        && other.networks().stream().allMatch(each -> passesWhole(shield, each.network(), other))) {
      field.report(
          "this shield would block nothing from %s; narrow its \"allow\", or list only the database hosts in that site's \"replicas\""
              .formatted(other.name()));
    }
  }

  /** A site that is only its database host has no choice but to list all of itself as a replica. */
  private static boolean passesWhole(Shield shield, Network network, SiteDraft site) {
    if (network.block().isMultiple() && holds(site.replicas(), network)) {
      return true;
    }
    List<Perimeter.Allowance> open =
        shield.allow().stream()
            .filter(
                allowance ->
                    allowance.from().isEmpty()
                        || allowance.from().stream()
                            .anyMatch(from -> Network.of(from).contains(network)))
            .toList();
    return shield.ports().isEmpty()
        ? open.stream().anyMatch(allowance -> allowance.ports().isEmpty())
        : shield.ports().stream()
            .allMatch(port -> open.stream().anyMatch(allowance -> covers(allowance.ports(), port)));
  }

  /** Ports that a user wrote may be a proxy's. A built-in policy's are only a guess. */
  private static void guardsItsDatabase(Shield shield, Field field, SiteDraft site) {
    String policy = Objects.requireNonNullElse(shield.policy(), "");
    List<Integer> ports = postgresPorts(site);
    if (policy.startsWith(Policy.BUILTIN)
        && field.get("ports").isOmitted()
        && !ports.isEmpty()
        && ports.stream().noneMatch(port -> covers(shield.ports(), port))) {
      field.report(
          "%s guards ports %s, not this site's PostgreSQL; add \"ports: %s\""
              .formatted(policy, shield.ports(), ports));
    }
  }

  /** A standby connects to the owner's port; its own counts too, in case a proxy stands between. */
  private static void letsReplicationThrough(Target target, SiteDraft owner, SiteDraft standby) {
    Field replicas = standby.field().get("replicas");
    if (postgresPorts(standby).isEmpty() || !replicas.isSound() || !replicas.items().isEmpty()) {
      return;
    }
    Stream.concat(postgresPorts(owner).stream(), postgresPorts(standby).stream())
        .filter(port -> blocks(Objects.requireNonNull(target.shield()), port, standby))
        .findFirst()
        .ifPresent(
            port ->
                standby
                    .field()
                    .reportAtKey(
                        "the shield %s of %s would block PostgreSQL replication to %s on port %d; list this site's database hosts in \"replicas\""
                            .formatted(target.name(), owner.name(), standby.name(), port)));
  }

  /** Catches a list of replicas that leaves out the very host that the plan names. */
  private static void letsDatabaseHostThrough(Target target, SiteDraft owner, SiteDraft standby) {
    Field replicas = standby.field().get("replicas");
    if (replicas.items().isEmpty() || !replicas.isSound()) {
      return;
    }
    Shield shield = Objects.requireNonNull(target.shield());
    postgresTargets(standby)
        .flatMap(db -> db.settings().optionalText("host").flatMap(Network::literal).stream())
        .filter(host -> holds(standby.networks(), host) && !holds(standby.replicas(), host))
        .filter(
            host ->
                postgresPorts(owner).stream().anyMatch(port -> blocks(shield, port, List.of(host))))
        .findFirst()
        .ifPresent(
            host ->
                replicas.reportAtKey(
                    "the shield %s of %s would block PostgreSQL replication to %s; add that address to \"replicas\""
                        .formatted(target.name(), owner.name(), host.shortest())));
  }

  /** No driver says whether MySQL replicates, so an empty list that is written out is believed. */
  private static void letsMysqlThrough(Target target, SiteDraft owner, SiteDraft standby) {
    Shield shield = Objects.requireNonNull(target.shield());
    if (standby.field().get("replicas").isOmitted()
        && shield.ports().contains(MYSQL_PORT)
        && blocks(shield, MYSQL_PORT, standby)) {
      standby
          .field()
          .reportAtKey(
              "the shield %s of %s would block MySQL replication to %s; list this site's database hosts in \"replicas\", or write \"replicas: []\" if none replicates"
                  .formatted(target.name(), owner.name(), standby.name()));
    }
  }

  private static boolean holds(List<SiteDraft.Located> list, Network network) {
    return list.stream().anyMatch(each -> each.network().contains(network));
  }

  private static Stream<Target> postgresTargets(SiteDraft site) {
    return site.site().fences().stream().filter(target -> target.driver().equals("postgres"));
  }

  private static List<Integer> postgresPorts(SiteDraft site) {
    return postgresTargets(site)
        .map(target -> target.settings().number("port").map(Number::intValue).orElse(POSTGRES_PORT))
        .toList();
  }

  /** Whether nothing at all from the other site could reach the port. */
  private static boolean blocks(Shield shield, int port, SiteDraft other) {
    return blocks(shield, port, other.networks().stream().map(SiteDraft.Located::network).toList());
  }

  private static boolean blocks(Shield shield, int port, List<Network> sources) {
    return covers(shield.ports(), port)
        && shield.allow().stream()
            .noneMatch(allowance -> covers(allowance.ports(), port) && admits(allowance, sources));
  }

  private static boolean covers(List<Integer> ports, int port) {
    return ports.isEmpty() || ports.contains(port);
  }

  private static boolean admits(Perimeter.Allowance allowance, List<Network> sources) {
    return allowance.from().isEmpty()
        || allowance.from().stream()
            .map(Network::of)
            .anyMatch(from -> sources.stream().anyMatch(from::overlaps));
  }
}
