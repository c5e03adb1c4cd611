package io.fenceline.server.doctor;

import static java.util.stream.Collectors.toSet;

import io.fenceline.engine.api.ClusterStatus;
import io.fenceline.engine.api.DiagnosisResults;
import io.fenceline.model.command.Finding;
import io.fenceline.model.plan.NodeName;
import io.fenceline.server.doctor.DoctorFinding.Code;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.Set;

/** The doctor's checks of the nodes and the Git repository. */
final class ClusterChecks {
  private ClusterChecks() {}

  static List<DoctorFinding> check(
      ClusterStatus cluster, DiagnosisResults exam, Set<NodeName> decommissioned) {
    if (exam.whyNotAsked() != null) {
      return List.of(
          DoctorFinding.error(
              Code.NO_QUORUM,
              "nothing can fail over, and no device was tried: " + exam.whyNotAsked(),
              "fix etcd, or this node's connection and login to it, and run this again"));
    }
    List<DoctorFinding> found = new ArrayList<>();
    repository(cluster.source()).ifPresent(found::add);
    cluster.storeAttention().stream()
        .filter(finding -> finding.code() == Finding.Code.STORE_UNCOMPACTED)
        .forEach(
            finding ->
                found.add(
                    DoctorFinding.warning(
                        Code.ETCD_UNCOMPACTED, finding.message(), finding.next())));
    List<ClusterStatus.NodeStatus> expected =
        cluster.nodes().stream()
            .filter(node -> node.live() || !decommissioned.contains(node.name()))
            .toList();
    expected.stream()
        .filter(node -> !exam.nodeAddresses().containsKey(node.name()))
        .forEach(node -> found.add(noAnswer(node)));
    expected.stream()
        .filter(node -> node.journalProblem() != null)
        .forEach(node -> found.add(journalUnwritable(node)));
    Set<NodeName> known =
        cluster.nodes().stream().map(ClusterStatus.NodeStatus::name).collect(toSet());
    exam.rows().stream()
        .filter(row -> !known.contains(row.node()))
        .forEach(row -> found.add(neverSeen(row.node()).forPlan(row.plan().name())));
    List<NodeName> leaders =
        expected.stream()
            .filter(ClusterStatus.NodeStatus::mayLead)
            .map(ClusterStatus.NodeStatus::name)
            .toList();
    if (cluster.highlyAvailable() && leaders.size() < 2) {
      found.add(
          DoctorFinding.error(
              Code.NO_OTHER_LEADER,
              leaders.isEmpty()
                  ? "no node may become the leader, so nothing can fail over"
                  : "only node "
                      + leaders.get(0)
                      + " may become the leader, so nothing can fail over if it is lost",
              "run nodes without --no-lead in at least two places"));
    }
    return found;
  }

  private static DoctorFinding noAnswer(ClusterStatus.NodeStatus node) {
    return node.live()
        ? DoctorFinding.error(
            Code.NODE_SILENT,
            "node "
                + node.name()
                + " sends heartbeats but did not answer, so its access to the devices was not checked",
            "read its log, and check that it runs this version of Fenceline")
        : DoctorFinding.error(
            Code.NODE_SILENT,
            "node "
                + node.name()
                + " is not sending heartbeats, so its access to the devices was not checked",
            "start it, or fix its connection to etcd; a node that no plan names is forgotten after a day");
  }

  private static DoctorFinding journalUnwritable(ClusterStatus.NodeStatus node) {
    return DoctorFinding.error(
        Code.JOURNAL_UNWRITABLE,
        "node %s cannot write its journal, so none of its sites can be promoted: %s"
            .formatted(node.name(), node.journalProblem()),
        "free space on that disk, or repair it; the node notices by itself");
  }

  private static DoctorFinding neverSeen(NodeName node) {
    return DoctorFinding.error(
        Code.NODE_SILENT,
        "node " + node + " has never sent a heartbeat",
        "start it on its host with --node " + node + ", or correct the site's node in Git");
  }

  private static Optional<DoctorFinding> repository(ClusterStatus.SourceStatus source) {
    if (source.errors().isEmpty()) {
      return Optional.empty();
    }
    String state =
        source.reachable()
            ? "the repository's head is not accepted: "
            : "the leader cannot read the repository: ";
    String fix =
        source.reachable()
            ? "fenceline status lists every reason; fix them in Git, or approve the commit if it is waiting for approval"
            : "correct --repo, --branch or the Git credentials, on every node that may become the leader";
    DoctorFinding.Severity severity =
        source.accepted() == null ? DoctorFinding.Severity.ERROR : DoctorFinding.Severity.WARNING;
    return Optional.of(
        new DoctorFinding(
            severity, Code.REPOSITORY, state + source.errors().get(0), fix, List.of()));
  }
}
