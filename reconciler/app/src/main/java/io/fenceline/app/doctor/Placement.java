package io.fenceline.app.doctor;

import static java.util.stream.Collectors.joining;

import io.fenceline.app.doctor.Ailment.Code;
import io.fenceline.app.source.Network;
import io.fenceline.core.plan.NodeName;
import io.fenceline.core.plan.Plan;
import io.fenceline.core.plan.Site;
import io.fenceline.core.plan.Target;
import io.fenceline.driver.Layer;
import io.fenceline.engine.port.StoreLayout;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Optional;

/** Whether etcd keeps its quorum through the loss, or the fence, of any one site. */
final class Placement {
  private static final List<String> LOOPBACK = List.of("127.0.0.0/8", "::1");
  private static final String MEND =
      "move a member to a third place, which shares power and network with no site and which no plan fences";

  private final NodeName asked;
  private final List<StoreLayout.Peer> voters;
  private final Map<NodeName, List<String>> hosts;

  Placement(NodeName asked, List<StoreLayout.Peer> members, Map<NodeName, List<String>> hosts) {
    this.asked = asked;
    this.voters = members.stream().filter(StoreLayout.Peer::votes).toList();
    this.hosts = hosts;
  }

  List<Ailment> judge(List<Plan> plans) {
    // Fewer members outlast nothing wherever they are, and are a finding already.
    if (voters.size() < 3) {
      return List.of();
    }
    List<Ailment> found = new ArrayList<>(sharedHosts());
    voters.stream()
        .filter(member -> member.addresses().isEmpty())
        .map(
            member ->
                Ailment.note(
                    Code.ETCD_UNEXAMINED,
                    "the host of etcd's member "
                        + member.name()
                        + " has no address here, so it cannot be placed",
                    "make the name in its peer URL resolve on this node"))
        .forEach(found::add);
    for (Plan plan : plans) {
      for (Site site : plan.sites().values()) {
        judge(site).ifPresent(ailment -> found.add(ailment.of(plan.name())));
      }
    }
    return found;
  }

  private List<Ailment> sharedHosts() {
    return voters.stream()
        .flatMap(member -> member.addresses().stream())
        .distinct()
        .flatMap(
            address ->
                fatal(
                    voters.stream().filter(member -> member.addresses().contains(address)).toList())
                    .map(
                        lost ->
                            Ailment.error(
                                Code.ETCD_PLACEMENT,
                                lost
                                    + " share the host "
                                    + address
                                    + ", whose loss ends the quorum",
                                MEND))
                    .stream())
        .limit(1)
        .toList();
  }

  private Optional<Ailment> judge(Site site) {
    Optional<Target> power =
        site.targets().stream()
            .filter(
                target -> target.isDeadman() || (target.isFence() && target.layer() == Layer.POWER))
            .findFirst();
    Optional<String> fenced = fatal(onHostOrIn(site.node(), List.of()));
    if (power.isPresent() && fenced.isPresent()) {
      return Optional.of(
          Ailment.error(
              Code.ETCD_PLACEMENT,
              "%s run on the host of node %s, so the fence %s/%s would end the quorum that its failover needs"
                  .formatted(fenced.get(), site.node(), site.name(), power.get().name()),
              MEND));
    }
    Optional<String> lost = fatal(onHostOrIn(site.node(), site.networks()));
    if (lost.isPresent()) {
      return Optional.of(
          Ailment.error(
              Code.ETCD_PLACEMENT,
              lost.get()
                  + " are at "
                  + site.name()
                  + ", so nothing can fail over once that site is lost",
              MEND));
    }
    return site.networks().isEmpty()
        ? Optional.of(
            Ailment.note(
                Code.ETCD_UNEXAMINED,
                site.name()
                    + " has no networks, so etcd members on its other hosts cannot be recognised",
                "commit the site's networks"))
        : Optional.empty();
  }

  private List<StoreLayout.Peer> onHostOrIn(NodeName node, List<String> networks) {
    List<String> host = hosts.getOrDefault(node, List.of());
    return voters.stream()
        .filter(
            member ->
                isBehindOwnHostName(member)
                    ? node.equals(asked) || meet(hosts.getOrDefault(asked, List.of()), networks)
                    : meet(member.addresses(), host) || meet(member.addresses(), networks))
        .toList();
  }

  /**
   * Debian resolves a host's own name to loopback, which places the member on the host that asked.
   */
  private boolean isBehindOwnHostName(StoreLayout.Peer member) {
    return meet(member.addresses(), LOOPBACK)
        && !voters.stream().allMatch(other -> meet(other.addresses(), LOOPBACK));
  }

  private static boolean meet(List<String> addresses, List<String> networks) {
    return addresses.stream().anyMatch(address -> Network.cover(networks, List.of(address)));
  }

  /** Names the members, if the others are no majority. */
  private Optional<String> fatal(List<StoreLayout.Peer> lost) {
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
