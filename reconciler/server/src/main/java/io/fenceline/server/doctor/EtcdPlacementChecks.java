package io.fenceline.server.doctor;

import static java.util.stream.Collectors.joining;

import io.fenceline.driver.Layer;
import io.fenceline.engine.port.StoreLayout;
import io.fenceline.model.plan.Cidrs;
import io.fenceline.model.plan.NodeName;
import io.fenceline.model.plan.Plan;
import io.fenceline.model.plan.Site;
import io.fenceline.model.plan.Target;
import io.fenceline.server.doctor.DoctorFinding.Code;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Optional;

/**
 * The doctor's check that etcd keeps its quorum when any one site is lost or powered off by a
 * fence. Without a quorum nothing can fail over.
 */
final class EtcdPlacementChecks {
  private static final List<String> LOOPBACK = List.of("127.0.0.0/8", "::1");
  private static final String MOVE_A_MEMBER =
      "move a member to a third place, which shares power and network with no site and which no plan fences";

  private final NodeName thisNode;
  private final List<StoreLayout.Peer> voters;
  private final Map<NodeName, List<String>> hosts;

  EtcdPlacementChecks(
      NodeName thisNode, List<StoreLayout.Peer> members, Map<NodeName, List<String>> hosts) {
    this.thisNode = thisNode;
    this.voters = members.stream().filter(StoreLayout.Peer::votes).toList();
    this.hosts = hosts;
  }

  List<DoctorFinding> check(List<Plan> plans) {
    // Fewer than three members survive no loss wherever they are, which EtcdChecks reports.
    if (voters.size() < 3) {
      return List.of();
    }
    List<DoctorFinding> found = new ArrayList<>(sharedHosts());
    voters.stream()
        .filter(member -> member.addresses().isEmpty())
        .map(
            member ->
                DoctorFinding.note(
                    Code.ETCD_UNEXAMINED,
                    "the host of etcd's member "
                        + member.name()
                        + " does not resolve on this node, so its site is unknown",
                    "make the name in its peer URL resolve on this node"))
        .forEach(found::add);
    for (Plan plan : plans) {
      for (Site site : plan.sites().values()) {
        check(site).ifPresent(finding -> found.add(finding.forPlan(plan.name())));
      }
    }
    return found;
  }

  private List<DoctorFinding> sharedHosts() {
    return voters.stream()
        .flatMap(member -> member.addresses().stream())
        .distinct()
        .flatMap(
            address ->
                describeIfQuorumIsLost(
                    voters.stream().filter(member -> member.addresses().contains(address)).toList())
                    .map(
                        lost ->
                            DoctorFinding.error(
                                Code.ETCD_PLACEMENT,
                                lost
                                    + " share the host "
                                    + address
                                    + ", whose loss ends the quorum",
                                MOVE_A_MEMBER))
                    .stream())
        .limit(1)
        .toList();
  }

  private Optional<DoctorFinding> check(Site site) {
    Optional<Target> power =
        site.targets().stream()
            .filter(
                target -> target.isDeadman() || (target.isFence() && target.layer() == Layer.POWER))
            .findFirst();
    Optional<String> fenced = describeIfQuorumIsLost(onHostOrIn(site.node(), List.of()));
    if (power.isPresent() && fenced.isPresent()) {
      return Optional.of(
          DoctorFinding.error(
              Code.ETCD_PLACEMENT,
              "%s run on the host of node %s, so the fence %s/%s would end the quorum that its failover needs"
                  .formatted(fenced.get(), site.node(), site.name(), power.get().name()),
              MOVE_A_MEMBER));
    }
    Optional<String> lost = describeIfQuorumIsLost(onHostOrIn(site.node(), site.networks()));
    if (lost.isPresent()) {
      return Optional.of(
          DoctorFinding.error(
              Code.ETCD_PLACEMENT,
              lost.get()
                  + " are at "
                  + site.name()
                  + ", so nothing can fail over if that site is lost",
              MOVE_A_MEMBER));
    }
    return site.networks().isEmpty()
        ? Optional.of(
            DoctorFinding.note(
                Code.ETCD_UNEXAMINED,
                site.name()
                    + " has no networks, so etcd members on its other hosts cannot be recognised",
                "in Git, add the site's networks"))
        : Optional.empty();
  }

  private List<StoreLayout.Peer> onHostOrIn(NodeName node, List<String> networks) {
    List<String> host = hosts.getOrDefault(node, List.of());
    return voters.stream()
        .filter(
            member ->
                isBehindOwnHostName(member)
                    ? node.equals(thisNode)
                        || anyIn(hosts.getOrDefault(thisNode, List.of()), networks)
                    : anyIn(member.addresses(), host) || anyIn(member.addresses(), networks))
        .toList();
  }

  /**
   * Debian resolves a host's own name to a loopback address. So a member that resolves to loopback,
   * while others do not, is on this node's host.
   */
  private boolean isBehindOwnHostName(StoreLayout.Peer member) {
    return anyIn(member.addresses(), LOOPBACK)
        && !voters.stream().allMatch(other -> anyIn(other.addresses(), LOOPBACK));
  }

  private static boolean anyIn(List<String> addresses, List<String> networks) {
    return Cidrs.overlap(addresses, networks);
  }

  /** Names the members, if the others are no majority. */
  private Optional<String> describeIfQuorumIsLost(List<StoreLayout.Peer> lost) {
    return voters.size() - lost.size() > voters.size() / 2
        ? Optional.empty()
        : Optional.of(
            "%d of etcd's %d members (%s)"
                .formatted(
                    lost.size(),
                    voters.size(),
                    lost.stream().map(StoreLayout.Peer::name).sorted().collect(joining(", "))));
  }
}
