package io.fenceline.cli.e2e.store;

import static org.assertj.core.api.Assertions.assertThat;

import io.fenceline.cli.command.TestCluster;
import io.fenceline.cli.view.Exit;
import io.fenceline.server.wiring.NodeServer;
import io.fenceline.testkit.etcd.EtcdCluster;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;
import org.junit.jupiter.api.io.TempDir;

/** A real etcd that is wiped or rewound under running nodes, and nodes that lose their journals. */
@Timeout(300)
class LostStoreTest {
  @TempDir Path directory;
  private EtcdCluster etcd;
  private TestCluster cluster;
  private NodeServer node;
  private Path backup;

  @BeforeEach
  void adopt() throws Exception {
    etcd = EtcdCluster.startInstalled();
    cluster = new TestCluster(directory);
    backup = directory.resolve("state.backup");
    node = startN1();
    cluster.awaitReady();
  }

  @AfterEach
  void stop() {
    try {
      cluster.close();
    } finally {
      etcd.close();
    }
  }

  @Test
  void aWipedStoreFreezesThePlanAndABackupBringsBackItsHistory() throws IOException {
    cluster.runLine("failover erp --to dc2 --reason before-the-loss").expect(Exit.DONE);
    cluster.runLine("backup " + backup).expect(Exit.DONE);
    String saved = Files.readString(backup);

    etcd.wipe();

    assertFrozenWithDc2Running();
    assertThat(cluster.runLine("backup " + backup).expect(Exit.NO).out()).contains("another store");
    assertThat(backup).hasContent(saved);
    cluster.runLine("restore --dry-run " + backup).expect(Exit.DONE);
    assertThat(cluster.runLine("history erp").out()).doesNotContain("before-the-loss");

    assertThat(cluster.runLine("restore " + backup).expect(Exit.DONE).out())
        .containsPattern("erp +FROZEN +FROZEN +2 +dc2");
    assertThat(cluster.runLine("history erp --limit 500").out())
        .containsSubsequence("before-the-loss", "the store was lost or restored", "RESTORED");
    assertThat(cluster.runLine("recover --all --dry-run").expect(Exit.DONE).out()).contains("dc2");
    assertFrozenWithDc2Running();

    assertThat(cluster.runLine("recover --all").expect(Exit.DONE).out())
        .contains("dc2 is the primary at generation 1002");
    cluster.runLine("lease erp --site dc2").expect(Exit.DONE);
    assertThat(cluster.runLine("recover --all").expect(Exit.DONE).out())
        .contains("No plan is frozen");
  }

  @Test
  void anOldSnapshotDoesNotGiveThePlanBackToItsOldOwner() {
    etcd.snapshot();
    cluster.runLine("failover erp --to dc2").expect(Exit.DONE);
    cluster.runLine("backup " + backup).expect(Exit.DONE);

    etcd.rewind();

    cluster.runLine("lease erp --site dc1").expect(Exit.COULD_NOT_RUN);
    assertFrozenWithDc2Running();
    assertThat(cluster.runLine("backup " + backup).expect(Exit.NO).out())
        .containsAnyOf("went back to a snapshot", "before erp was frozen");
    cluster.runLine("failover erp --to dc1").expect(Exit.NO);
    assertThat(cluster.runLine("recover erp --owner dc1").expect(Exit.NO).out())
        .contains("dc2 is running", "--accept-data-loss");
    cluster.runLine("recover erp --owner dc2").expect(Exit.DONE);
    cluster.awaitOutput("lease erp --site dc2", "active at generation 1002");
  }

  @Test
  void recoveringEveryPlanLeavesFrozenTheOneWhoseOwnerIsNotEvident() throws Exception {
    addCrm();
    etcd.wipe();
    cluster.awaitOutput("status crm", "FROZEN");
    cluster.awaitOutput("status erp", "FROZEN");
    cluster.deleteFlagFile("dc2.crm-db");

    assertThat(cluster.runLine("recover --all").expect(Exit.NO).out())
        .containsPattern("crm +LEFT FROZEN")
        .containsPattern("erp +DONE +dc1 is the primary at generation 1001")
        .contains("dc1 and dc2 are running at once");
    cluster.runLine("recover --all --owner dc2").expect(Exit.NO);

    assertThat(
            cluster.runLine("recover --all --owner dc2 --accept-data-loss").expect(Exit.DONE).out())
        .containsPattern("crm +DONE +dc2 is the primary at generation 1001");
    assertThat(directory.resolve("dc1.crm-db")).as("dc1's fence").exists();
    cluster.runLine("lease erp --site dc1").expect(Exit.DONE);
  }

  @Test
  @Tag("long")
  void aBackupIsKeptWhileItHasAPlanThatTheStoreHasLost() throws Exception {
    etcd.snapshot();
    addCrm();
    cluster.runLine("backup " + backup).expect(Exit.DONE);
    Files.move(directory.resolve("repo"), directory.resolve("repo.lost"));

    etcd.rewind();

    cluster.awaitOutput("backup " + backup, "before the store lost generation 1 of crm");
  }

  @Test
  @Tag("long")
  void aNodeThatLostItsJournalRejoinsAndItsNewJournalGuardsTheStore() throws IOException {
    cluster.runLine("failover erp --to dc2").expect(Exit.DONE);
    loseTheJournal();

    startN1();

    cluster.awaitOutput("status erp", "owner dc2", "Ready to fail over");
    cluster.awaitOutput("lease erp --site dc2", "active at generation 2");
    etcd.wipe();
    assertFrozenWithDc2Running();
  }

  @Test
  @Tag("long")
  void aWipeWhileANodeWaitsForItsOldNameIsNotTakenForAnotherProcess() throws IOException {
    loseTheJournal();
    startN1();
    cluster.awaitOutput("lease erp --site dc1", "active at generation 1");

    etcd.wipe();

    cluster.awaitOutput("status", "leader n1");
  }

  @Test
  @Tag("long")
  void withTheStoreAndEveryJournalLostOnlyABackupKnowsTheGeneration() throws IOException {
    cluster.runLine("failover erp --to dc2").expect(Exit.DONE);
    cluster.runLine("backup " + backup).expect(Exit.DONE);
    loseTheJournal();
    etcd.wipe();

    startN1();

    cluster.awaitOutput("status erp", "PENDING", "NOT_FENCED");
    cluster.runLine("restore " + backup).expect(Exit.DONE);
    assertFrozenWithDc2Running();
    cluster.runLine("recover --all").expect(Exit.DONE);
    cluster.awaitOutput("lease erp --site dc2", "active at generation 1002");
  }

  @Test
  @Tag("long")
  void anotherNodesJournalStandsInForOneThatIsLostWithTheStore() throws IOException {
    cluster.start("witness", "--etcd=" + etcd.endpointList(), "--no-lead");
    cluster.awaitOutput("status", "n1, witness");
    cluster.runLine("failover erp --to dc2").expect(Exit.DONE);
    loseTheJournal();
    cluster.awaitOutput("lease erp --site dc2", "active at generation 2");
    etcd.wipe();

    startN1();

    assertFrozenWithDc2Running();
  }

  private void addCrm() throws Exception {
    cluster.createFlagFile("dc2.crm-db");
    String crm = TestCluster.PLAN.replace("erp", "crm").replaceAll("(db|edge)]", "crm-$1]");
    cluster.commit(TestCluster.PLAN + "---\n" + crm, false);
    cluster.awaitOutput("status crm", "Ready to fail over");
  }

  private void assertFrozenWithDc2Running() {
    cluster.awaitOutput("status erp", "FROZEN");
    cluster.awaitOutput("lease erp --site dc2", "unknown", "frozen");
    assertThat(directory.resolve("dc1.db")).as("dc1's fence").exists();
    assertThat(directory.resolve("dc2.db")).as("dc2's fence").doesNotExist();
  }

  private void loseTheJournal() throws IOException {
    node.close();
    Files.move(directory.resolve("n1"), directory.resolve("n1.lost"));
  }

  private NodeServer startN1() {
    return cluster.start("n1", "--etcd=" + etcd.endpointList());
  }
}
