package io.fenceline.lab.loopback;

import static io.fenceline.lab.support.Statuses.activeAt;
import static org.assertj.core.api.Assertions.assertThat;

import io.fenceline.core.status.Lease;
import io.fenceline.engine.api.ClusterStatus;
import io.fenceline.lab.support.Api;
import io.fenceline.lab.support.NodeProcess;
import io.fenceline.lab.support.ScriptedPlan;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.function.Predicate;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;

/** Bad commits, a lost store, a lost repository and a name taken twice, on one node. */
class FaultsTest extends LoopbackTestBase {
  private static final String PLAN = "erp";
  private static final String NODE = "solo";
  private static final String MOVE = "move: {to: dc2, from_generation: 1}\n";

  private ScriptedPlan plan;
  private NodeProcess node;
  private String firstCommit;

  private void adopt(int etcdMembers) {
    startEtcd(etcdMembers);
    plan = ScriptedPlan.of(workspace, PLAN);
    firstCommit = commit("");
    lab.start(NODE, List.of(NODE));
    node = nodes.named(NODE);
    awaitReadyToFailOver(PLAN, "dc1", 1);
  }

  private String commit(String more) {
    return workspace.repository().commit(PLAN, plan.yaml(NODE, NODE) + more);
  }

  private ClusterStatus.SourceStatus awaitSource(
      String what, Predicate<ClusterStatus.SourceStatus> condition) {
    return nodes.await(what, () -> node.api().cluster().source(), condition);
  }

  private void assertNothingMoved() {
    assertThat(node.api().status(PLAN)).matches(activeAt("dc1", 1));
    assertLeases(PLAN, "dc1", 1);
    assertThat(plan.dc1().db().isFenced()).isFalse();
    assertThat(plan.dc2().db().isFenced()).isTrue();
  }

  private void assertFailsOver() {
    failOverToDc2(PLAN);
    nodes.awaitStatus(PLAN, "dc2 active", activeAt("dc2", 2));
    assertLeases(PLAN, "dc2", 2);
    assertThat(plan.dc1().db().isFenced()).isTrue();
    assertThat(plan.dc2().db().isFenced()).isFalse();
  }

  @Test
  void anInvalidCommitOrRequestChangesNothingAndSaysWhere() {
    adopt(1);

    String bad = commit(MOVE + "fencing: {recheck_secs: 5}\n");
    ClusterStatus.SourceStatus source =
        awaitSource("the commit to be read", read -> bad.equals(read.attempted()));
    Api.Answer malformed = node.api().post(PLAN, "failover", Map.of("to", "dc2", "planned", "yes"));

    assertThat(source.accepted()).isEqualTo(firstCommit);
    assertThat(source.errors())
        .singleElement()
        .asString()
        .startsWith("plans/erp.yaml:9:11")
        .contains("recheck_secs", "recheck_seconds");
    assertThat(malformed.status()).isBetween(400, 422);
    assertThat(malformed.json().required("field").asString()).isEqualTo("planned");
    assertNothingMoved();

    String mended = commit(MOVE);
    nodes.awaitStatus(PLAN, "the move", activeAt("dc2", 2));
    assertThat(awaitSource("acceptance", read -> mended.equals(read.accepted())).errors())
        .isEmpty();
  }

  @Test
  void withoutAQuorumEveryCallFailsAndSaysSo() {
    adopt(3);

    // One is silent and one refuses connections. The node's own member lives, and knows dc1 owns.
    lab.etcd().freeze(1);
    lab.etcd().kill(2);

    for (String route : List.of("/lease?site=dc1", "/active?site=dc1")) {
      Lease lease = node.api().get(Api.PLANS + PLAN + route).expect(503).as(Lease.class);
      assertThat(lease.known()).isFalse();
      assertThat(lease.active()).isFalse();
      assertThat(lease.detail()).containsPattern("etcd|store");
    }
    for (Api.Answer answer :
        List.of(
            node.api().post(PLAN, "failover", Map.of("to", "dc2", "dry_run", true)),
            node.api().get(Api.PLANS + PLAN + "/history"))) {
      assertThat(answer.expect(503).json().required("detail").asString())
          .containsPattern("etcd|store");
    }
    nodes.await("the node to be unready", () -> node.api().get("/readyz").status() == 503);
    assertThat(node.api().get(Api.PLANS + PLAN).json().required("stale").asBoolean()).isTrue();
    node.api().get("/healthz").expect(200);

    lab.etcd().thaw(1);
    nodes.awaitLeader();
    assertNothingMoved();
    awaitReadyToFailOver(PLAN, "dc1", 1);
    assertFailsOver();
  }

  @Test
  @Tag("long")
  void aSecondProcessUnderOneNameIsRefusedAndARestartIsNot() {
    adopt(1);
    NodeProcess twin = lab.node(NODE, 0);

    twin.start();

    assertThat(twin.awaitExit()).isNotZero();
    assertThat(twin.log()).contains("another process is running as node " + NODE);
    assertNothingMoved();

    // Forged reports keep the dead process looking alive, so only a restart that waits for no
    // silence can get its name back.
    node.kill();
    try (ForgedHeartbeats reports = new ForgedHeartbeats(lab.etcd(), NODE)) {
      node.start();
      nodes.await("the restart to take its name", reports::wereReplaced);
    }
    nodes.awaitLeader();
    assertFailsOver();
  }

  @Test
  @Tag("long")
  void aNodeThatStartsWithGitUnreachableStillFailsOver() throws IOException {
    adopt(1);
    Path repository = workspace.repository().path();

    node.stop();
    Path away = Files.move(repository, repository.resolveSibling("away"));
    node.start();

    assertThat(
            awaitSource("Git to be missed", read -> !read.reachable() && read.accepted() != null))
        .returns(firstCommit, ClusterStatus.SourceStatus::accepted);
    awaitReadyToFailOver(PLAN, "dc1", 1);
    assertThat(node.api().status(PLAN).orphaned()).isFalse();
    assertFailsOver();

    Files.move(away, repository);
    awaitSource("Git to be back", ClusterStatus.SourceStatus::reachable);
    assertLeases(PLAN, "dc2", 2);
  }
}
