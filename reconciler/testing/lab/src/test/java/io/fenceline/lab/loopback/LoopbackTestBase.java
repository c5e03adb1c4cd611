package io.fenceline.lab.loopback;

import static io.fenceline.lab.support.Statuses.activeAt;
import static org.assertj.core.api.Assertions.assertThat;

import io.fenceline.core.status.Lease;
import io.fenceline.core.status.PlanStatus;
import io.fenceline.lab.support.ClusterWaits;
import io.fenceline.lab.support.Deployment;
import io.fenceline.lab.support.NodeProcess;
import io.fenceline.lab.support.Nodes;
import io.fenceline.lab.support.Workspace;
import io.fenceline.model.state.HistoryEntry;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import org.jspecify.annotations.Nullable;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.extension.RegisterExtension;
import org.junit.jupiter.api.extension.TestExecutionExceptionHandler;
import org.junit.jupiter.api.io.TempDir;

/** A test with a deployment of its own, whose failure comes with what the nodes were doing. */
abstract class LoopbackTestBase {
  static final List<String> THREE_NODES = List.of("dc1", "dc2", "witness");

  @TempDir private Path directory;

  Deployment lab;
  Workspace workspace;
  Nodes nodes;

  @RegisterExtension
  final TestExecutionExceptionHandler explanation =
      (context, thrown) -> {
        if (nodes != null && !(thrown instanceof ClusterWaits.Unmet)) {
          thrown.addSuppressed(new AssertionError(nodes.report()));
        }
        throw thrown;
      };

  void startEtcd(int members) {
    lab = Deployment.in(directory, members);
    workspace = lab.workspace();
    nodes = lab.nodes();
  }

  @AfterEach
  void stopEverything() {
    if (lab != null) {
      lab.close();
    }
  }

  void awaitReadyToFailOver(String plan, String owner, long generation) {
    nodes.awaitStatus(
        plan,
        owner + " active at generation " + generation + ", with a ready standby",
        activeAt(owner, generation).and(PlanStatus::canFailOver));
  }

  /** Returns the operation's id. */
  String failOverToDc2(String plan) {
    return nodes
        .api()
        .post(plan, "failover", Map.of("to", "dc2"))
        .expect(202)
        .json()
        .required("operation")
        .asString();
  }

  /** Kills the leader as kill -9 does, and waits for the next. Returns the one that was killed. */
  NodeProcess killLeader() {
    NodeProcess leader = nodes.awaitLeader();
    leader.kill();
    nodes.awaitLeader();
    return leader;
  }

  /** Asks every running node about both sites. */
  void assertLeases(String plan, @Nullable String owner, long generation) {
    for (NodeProcess node : nodes.running()) {
      for (String site : List.of("dc1", "dc2")) {
        // On a loaded machine "unknown" is a right answer too. A known one is judged at once.
        Lease lease = nodes.await("a lease", () -> node.api().lease(plan, site), Lease::known);
        assertThat(lease.active()).as("%s", lease).isEqualTo(site.equals(owner));
        assertThat(Objects.toString(lease.owner(), null)).as("%s", lease).isEqualTo(owner);
        assertThat(lease.generation().value()).as("%s", lease).isEqualTo(generation);
        assertThat(lease.answeredBy().value()).isEqualTo(node.name());
      }
    }
  }

  /** What happened at one generation, the oldest first. */
  List<HistoryEntry> historyAt(String plan, long generation) {
    return nodes.api().history(plan).stream()
        .filter(entry -> entry.generation().value() == generation)
        .toList();
  }
}
