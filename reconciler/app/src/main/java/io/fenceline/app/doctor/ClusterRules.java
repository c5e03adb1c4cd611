package io.fenceline.app.doctor;

import static java.util.stream.Collectors.toSet;

import io.fenceline.app.doctor.Ailment.Code;
import io.fenceline.core.command.Next;
import io.fenceline.core.plan.NodeName;
import io.fenceline.engine.api.ClusterStatus;
import io.fenceline.engine.api.Examination;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.Set;

/** What is wrong with the nodes and the repository. */
final class ClusterRules {
  private ClusterRules() {}

  static List<Ailment> judge(
      ClusterStatus cluster, Examination exam, Set<NodeName> decommissioned) {
    if (exam.unasked() != null) {
      return List.of(
          Ailment.error(
              Code.NO_QUORUM,
              "nothing can fail over, and no device was tried: " + exam.unasked(),
              "mend etcd, or this node's path and login to it, and run this again"));
    }
    List<Ailment> found = new ArrayList<>();
    repository(cluster.source()).ifPresent(found::add);
    List<ClusterStatus.NodeStatus> expected =
        cluster.nodes().stream()
            .filter(node -> node.live() || !decommissioned.contains(node.name()))
            .toList();
    expected.stream()
        .filter(node -> !exam.hosts().containsKey(node.name()))
        .forEach(node -> found.add(unheard(node)));
    Set<NodeName> known =
        cluster.nodes().stream().map(ClusterStatus.NodeStatus::name).collect(toSet());
    exam.rows().stream()
        .filter(row -> !known.contains(row.node()))
        .forEach(row -> found.add(neverSeen(row.node()).of(row.plan().name())));
    List<NodeName> leaders =
        expected.stream()
            .filter(ClusterStatus.NodeStatus::mayLead)
            .map(ClusterStatus.NodeStatus::name)
            .toList();
    if (cluster.highlyAvailable() && leaders.size() < 2) {
      found.add(
          Ailment.error(
              Code.NO_OTHER_LEADER,
              leaders.isEmpty()
                  ? "no node may lead, so nothing is decided"
                  : "only node "
                      + leaders.get(0)
                      + " may lead, so nothing can fail over once it is lost",
              "run nodes without --no-lead in at least two places"));
    }
    return found;
  }

  private static Ailment unheard(ClusterStatus.NodeStatus node) {
    return node.live()
        ? Ailment.error(
            Code.NODE_SILENT,
            "node " + node.name() + " reports, but gave no answer, so its reach is unknown",
            "read its log, and see that it runs this version of Fenceline")
        : Ailment.error(
            Code.NODE_SILENT,
            "node " + node.name() + " is silent, so its reach is unknown",
            "start it, or mend its path to etcd; one that no plan names is forgotten after a day");
  }

  private static Ailment neverSeen(NodeName node) {
    return Ailment.error(
        Code.NODE_SILENT,
        "node " + node + " has never reported",
        "start it with " + Next.serve(node) + ", or correct the site's node");
  }

  private static Optional<Ailment> repository(ClusterStatus.SourceStatus source) {
    if (source.errors().isEmpty()) {
      return Optional.empty();
    }
    String state =
        source.reachable()
            ? "the repository's head is not accepted: "
            : "the leader cannot read the repository: ";
    String mend =
        source.reachable()
            ? "fenceline status lists every reason; mend them in a commit, or approve one that waits"
            : "correct --repo, --branch or the Git credentials, on every node that may lead";
    Ailment.Severity severity =
        source.accepted() == null ? Ailment.Severity.ERROR : Ailment.Severity.WARNING;
    return Optional.of(
        new Ailment(severity, Code.REPOSITORY, state + source.errors().get(0), mend, List.of()));
  }
}
