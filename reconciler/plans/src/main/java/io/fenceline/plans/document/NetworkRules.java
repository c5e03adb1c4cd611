package io.fenceline.plans.document;

import io.fenceline.driver.Description.ReplicationEndpoint;
import io.fenceline.driver.Perimeter;
import io.fenceline.model.plan.Cidrs;
import io.fenceline.model.plan.Shield;
import io.fenceline.model.plan.SiteName;
import io.fenceline.model.plan.Target;
import io.fenceline.plans.schema.YamlField;
import java.util.List;
import java.util.Objects;
import java.util.Optional;
import java.util.Set;
import java.util.TreeSet;
import java.util.stream.Stream;

/**
 * Checks a plan's networks and shields. A shield must block the other sites' clients, and must not
 * block its own site, replication, etcd or the nodes.
 */
final class NetworkRules {
  /** etcd's client and peer ports, and the nodes' API. */
  private static final List<Integer> CONTROL_PORTS = List.of(2379, 2380, 8420);

  private static final int MYSQL_PORT = 3306;

  private NetworkRules() {}

  static void check(List<ParsedSite> sites) {
    for (int i = 0; i < sites.size(); i++) {
      ParsedSite site = sites.get(i);
      sites.subList(0, i).forEach(earlier -> checkNoOverlap(site, earlier));
      checkReplicasInsideNetworks(site);
      List<ParsedSite> rejected =
          sites.stream()
              .filter(other -> !other.name().equals(site.name()) && !other.networks().isEmpty())
              .toList();
      for (Target target : site.site().shields()) {
        Shield shield = Objects.requireNonNull(target.shield());
        checkEtcdAndNodesPass(shield, site.fieldOf(target), rejected);
        checkGuardsDatabasePort(shield, site.fieldOf(target), site);
        for (ParsedSite other : rejected) {
          checkDatabaseHostPasses(target, site, other);
          if (site.site().sharesZoneWith(other.site())) {
            checkBlocksOwnAddress(shield, site.fieldOf(target), other);
          } else {
            checkBlocksSomething(shield, site.fieldOf(target), other);
            checkReplicationPasses(target, site, other);
            checkMysqlReplicationPasses(target, site, other);
          }
        }
      }
    }
  }

  private static void checkNoOverlap(ParsedSite site, ParsedSite earlier) {
    if (site.site().sharesZoneWith(earlier.site())
        || !Cidrs.overlap(site.site().networks(), earlier.site().networks())) {
      return;
    }
    for (ParsedSite.NetworkField own : site.networks()) {
      earlier.site().networks().stream()
          .filter(other -> Cidrs.overlap(List.of(other), List.of(own.network().cidr())))
          .findFirst()
          .ifPresent(
              other ->
                  own.field()
                      .report(
                          "%s overlaps %s of %s, so a shield would reject its own site; give each site networks of its own, or put both in one zone"
                              .formatted(own.network().cidr(), other, earlier.name())));
    }
  }

  private static void checkReplicasInsideNetworks(ParsedSite site) {
    if (!site.hasAllNetworks()) {
      return;
    }
    for (ParsedSite.NetworkField replica : site.replicas()) {
      if (!contains(site.networks(), replica.network())) {
        replica
            .field()
            .report(
                "the replica %s lies outside the networks of %s; correct it, or add its network to \"networks\""
                    .formatted(replica.network().shortest(), site.name()));
      }
    }
  }

  private static void checkEtcdAndNodesPass(
      Shield shield, YamlField field, List<ParsedSite> rejected) {
    Set<Integer> ports = new TreeSet<>();
    Set<SiteName> from = new TreeSet<>();
    for (ParsedSite other : rejected) {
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
  private static void checkBlocksSomething(Shield shield, YamlField field, ParsedSite other) {
    if (other.hasAllNetworks()
        && other.networks().stream().allMatch(each -> passesWhole(shield, each.network(), other))) {
      field.report(
          "this shield would block nothing from %s; narrow its \"allow\", or list only the database hosts in that site's \"replicas\""
              .formatted(other.name()));
    }
  }

  private static void checkBlocksOwnAddress(Shield shield, YamlField field, ParsedSite other) {
    if (!other.replicas().isEmpty()
        && other.replicas().stream().allMatch(each -> isAllowedWhole(shield, each.network()))) {
      field.report(
          "this shield would block nothing from %s, which is in the same zone; take that site's own address out of its \"allow\""
              .formatted(other.name()));
    }
  }

  /**
   * Whether the shield passes all traffic from a network. A site that is a single host has to list
   * that host as a replica, so that case is not counted.
   */
  private static boolean passesWhole(Shield shield, IpNetwork network, ParsedSite site) {
    return (!Cidrs.isSingleAddress(network.cidr()) && contains(site.replicas(), network))
        || isAllowedWhole(shield, network);
  }

  private static boolean isAllowedWhole(Shield shield, IpNetwork network) {
    List<Perimeter.Allowance> open =
        shield.allow().stream()
            .filter(
                allowance ->
                    allowance.from().isEmpty()
                        || allowance.from().stream().anyMatch(network::isWithin))
            .toList();
    return shield.ports().isEmpty()
        ? open.stream().anyMatch(allowance -> allowance.ports().isEmpty())
        : shield.ports().stream()
            .allMatch(port -> open.stream().anyMatch(allowance -> covers(allowance.ports(), port)));
  }

  /**
   * A built-in policy assumes the default port, so it is checked against the database's. Ports that
   * the user wrote are not checked, since they may be a proxy's.
   */
  private static void checkGuardsDatabasePort(Shield shield, YamlField field, ParsedSite site) {
    String policy = Objects.requireNonNullElse(shield.policy(), "");
    List<Integer> ports = databasePorts(site);
    if (policy.startsWith(PolicyDefinition.BUILTIN_PREFIX)
        && field.get("ports").isOmitted()
        && !ports.isEmpty()
        && ports.stream().noneMatch(port -> covers(shield.ports(), port))) {
      field.report(
          "%s guards ports %s, not this site's %s; add \"ports: %s\""
              .formatted(policy, shield.ports(), product(site), ports));
    }
  }

  /** A standby connects to the owner's port. Its own port is checked too, in case of a proxy. */
  private static void checkReplicationPasses(Target target, ParsedSite owner, ParsedSite standby) {
    YamlField replicas = standby.field().get("replicas");
    if (databasePorts(standby).isEmpty() || !replicas.isValid() || !replicas.items().isEmpty()) {
      return;
    }
    Stream.concat(databasePorts(owner).stream(), databasePorts(standby).stream())
        .filter(port -> blocks(Objects.requireNonNull(target.shield()), port, standby))
        .findFirst()
        .ifPresent(
            port ->
                standby
                    .field()
                    .reportAtKey(
                        "the shield %s of %s would block %s replication to %s on port %d; list this site's database hosts in \"replicas\""
                            .formatted(
                                target.name(),
                                owner.name(),
                                product(standby),
                                standby.name(),
                                port)));
  }

  /** Catches a list of replicas that leaves out the very host that the plan names. */
  private static void checkDatabaseHostPasses(Target target, ParsedSite owner, ParsedSite standby) {
    YamlField replicas = standby.field().get("replicas");
    if (replicas.items().isEmpty() || !replicas.isValid()) {
      return;
    }
    Shield shield = Objects.requireNonNull(target.shield());
    databases(standby).stream()
        .flatMap(db -> Optional.ofNullable(db.host()).flatMap(IpNetwork::literal).stream())
        .filter(host -> contains(standby.networks(), host) && !contains(standby.replicas(), host))
        .filter(
            host ->
                databasePorts(owner).stream()
                    .anyMatch(port -> blocks(shield, port, List.of(host.cidr()))))
        .findFirst()
        .ifPresent(
            host ->
                replicas.reportAtKey(
                    "the shield %s of %s would block %s replication to %s; add that address to \"replicas\""
                        .formatted(
                            target.name(), owner.name(), product(standby), host.shortest())));
  }

  /** No driver tells whether MySQL replicates, so an explicit {@code replicas: []} is accepted. */
  private static void checkMysqlReplicationPasses(
      Target target, ParsedSite owner, ParsedSite standby) {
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

  private static boolean contains(List<ParsedSite.NetworkField> list, IpNetwork network) {
    return list.stream().anyMatch(each -> network.isWithin(each.network().cidr()));
  }

  private static List<ReplicationEndpoint> databases(ParsedSite site) {
    return site.site().fences().stream()
        .flatMap(fence -> Stream.ofNullable(site.descriptionOf(fence).replicationEndpoint()))
        .toList();
  }

  private static List<Integer> databasePorts(ParsedSite site) {
    return databases(site).stream().map(ReplicationEndpoint::port).toList();
  }

  /** The name of the site's database in messages. The site must have one. */
  private static String product(ParsedSite site) {
    return databases(site).get(0).product();
  }

  /** Whether nothing at all from the other site could reach the port. */
  private static boolean blocks(Shield shield, int port, ParsedSite other) {
    return blocks(shield, port, other.site().networks());
  }

  private static boolean blocks(Shield shield, int port, List<String> sources) {
    return covers(shield.ports(), port)
        && shield.allow().stream()
            .noneMatch(allowance -> covers(allowance.ports(), port) && admits(allowance, sources));
  }

  private static boolean covers(List<Integer> ports, int port) {
    return ports.isEmpty() || ports.contains(port);
  }

  private static boolean admits(Perimeter.Allowance allowance, List<String> sources) {
    return allowance.from().isEmpty() || Cidrs.overlap(allowance.from(), sources);
  }
}
