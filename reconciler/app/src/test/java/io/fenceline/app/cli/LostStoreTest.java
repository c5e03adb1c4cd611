package io.fenceline.app.cli;

import static org.assertj.core.api.Assertions.assertThat;

import io.fenceline.app.client.Exit;
import io.fenceline.app.serve.Server;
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
  private Estate estate;
  private Server node;
  private Path backup;

  @BeforeEach
  void adopt() throws Exception {
    etcd = EtcdCluster.startInstalled();
    estate = new Estate(directory);
    backup = directory.resolve("state.backup");
    node = startN1();
    estate.awaitReady();
  }

  @AfterEach
  void stop() {
    try {
      estate.close();
    } finally {
      etcd.close();
    }
  }

  @Test
  void aWipedStoreFreezesThePlanAndABackupBringsBackItsHistory() throws IOException {
    estate.type("failover erp --to dc2 --reason before-the-loss").expect(Exit.DONE);
    estate.type("backup " + backup).expect(Exit.DONE);
    String saved = Files.readString(backup);

    etcd.wipe();

    assertFrozenWithDc2Running();
    assertThat(estate.type("backup " + backup).expect(Exit.NO).out()).contains("another store");
    assertThat(backup).hasContent(saved);
    estate.type("restore --dry-run " + backup).expect(Exit.DONE);
    assertThat(estate.type("history erp").out()).doesNotContain("before-the-loss");

    assertThat(estate.type("restore " + backup).expect(Exit.DONE).out())
        .containsPattern("erp +FROZEN +FROZEN +2 +dc2");
    assertThat(estate.type("history erp --limit 500").out())
        .containsSubsequence("before-the-loss", "the store was lost or restored", "RESTORED");
    assertThat(estate.type("recover --all --dry-run").expect(Exit.DONE).out()).contains("dc2");
    assertFrozenWithDc2Running();

    assertThat(estate.type("recover --all").expect(Exit.DONE).out())
        .contains("dc2 owns it at generation 1002");
    estate.type("lease erp --site dc2").expect(Exit.DONE);
    assertThat(estate.type("recover --all").expect(Exit.DONE).out()).contains("No plan is frozen");
  }

  @Test
  void anOldSnapshotDoesNotGiveThePlanBackToItsOldOwner() {
    etcd.snapshot();
    estate.type("failover erp --to dc2").expect(Exit.DONE);
    estate.type("backup " + backup).expect(Exit.DONE);

    etcd.rewind();

    estate.type("lease erp --site dc1").expect(Exit.COULD_NOT_RUN);
    assertFrozenWithDc2Running();
    assertThat(estate.type("backup " + backup).expect(Exit.NO).out())
        .containsAnyOf("went back to a snapshot", "before erp was frozen");
    estate.type("failover erp --to dc1").expect(Exit.NO);
    assertThat(estate.type("recover erp --owner dc1").expect(Exit.NO).out())
        .contains("dc2 is running", "--accept-data-loss");
    estate.type("recover erp --owner dc2").expect(Exit.DONE);
    estate.awaitOutput("lease erp --site dc2", "active at generation 1002");
  }

  @Test
  void recoveringEveryPlanLeavesFrozenTheOneWhoseOwnerIsNotEvident() throws Exception {
    addCrm();
    etcd.wipe();
    estate.awaitOutput("status crm", "FROZEN");
    estate.awaitOutput("status erp", "FROZEN");
    estate.clear("dc2.crm-db");

    assertThat(estate.type("recover --all").expect(Exit.NO).out())
        .containsPattern("crm +LEFT FROZEN")
        .containsPattern("erp +DONE +dc1 owns it at generation 1001")
        .contains("dc1 and dc2 are running at once");
    estate.type("recover --all --owner dc2").expect(Exit.NO);

    assertThat(estate.type("recover --all --owner dc2 --accept-data-loss").expect(Exit.DONE).out())
        .containsPattern("crm +DONE +dc2 owns it at generation 1001");
    assertThat(directory.resolve("dc1.crm-db")).as("dc1's fence").exists();
    estate.type("lease erp --site dc1").expect(Exit.DONE);
  }

  @Test
  @Tag("long")
  void aBackupIsKeptWhileItHasAPlanThatTheStoreHasLost() throws Exception {
    etcd.snapshot();
    addCrm();
    estate.type("backup " + backup).expect(Exit.DONE);
    Files.move(directory.resolve("repo"), directory.resolve("repo.lost"));

    etcd.rewind();

    estate.awaitOutput("backup " + backup, "before the store lost generation 1 of crm");
  }

  @Test
  @Tag("long")
  void aNodeThatLostItsJournalRejoinsAndItsNewJournalGuardsTheStore() throws IOException {
    estate.type("failover erp --to dc2").expect(Exit.DONE);
    loseTheJournal();

    startN1();

    estate.awaitOutput("status erp", "owner dc2", "Ready to fail over");
    estate.awaitOutput("lease erp --site dc2", "active at generation 2");
    etcd.wipe();
    assertFrozenWithDc2Running();
  }

  @Test
  @Tag("long")
  void aWipeWhileANodeWaitsForItsOldNameIsNotTakenForAnotherProcess() throws IOException {
    loseTheJournal();
    startN1();
    estate.awaitOutput("lease erp --site dc1", "active at generation 1");

    etcd.wipe();

    estate.awaitOutput("status", "leader n1");
  }

  @Test
  @Tag("long")
  void withTheStoreAndEveryJournalLostOnlyABackupKnowsTheGeneration() throws IOException {
    estate.type("failover erp --to dc2").expect(Exit.DONE);
    estate.type("backup " + backup).expect(Exit.DONE);
    loseTheJournal();
    etcd.wipe();

    startN1();

    estate.awaitOutput("status erp", "PENDING", "NOT_FENCED");
    estate.type("restore " + backup).expect(Exit.DONE);
    assertFrozenWithDc2Running();
    estate.type("recover --all").expect(Exit.DONE);
    estate.awaitOutput("lease erp --site dc2", "active at generation 1002");
  }

  @Test
  @Tag("long")
  void anotherNodesJournalStandsInForOneThatIsLostWithTheStore() throws IOException {
    estate.start("witness", "--etcd=" + etcd.endpointList(), "--no-lead");
    estate.awaitOutput("status", "n1, witness");
    estate.type("failover erp --to dc2").expect(Exit.DONE);
    loseTheJournal();
    estate.awaitOutput("lease erp --site dc2", "active at generation 2");
    etcd.wipe();

    startN1();

    assertFrozenWithDc2Running();
  }

  private void addCrm() throws Exception {
    estate.set("dc2.crm-db");
    String crm = Estate.PLAN.replace("erp", "crm").replaceAll("(db|edge)]", "crm-$1]");
    estate.commit(Estate.PLAN + "---\n" + crm, false);
    estate.awaitOutput("status crm", "Ready to fail over");
  }

  private void assertFrozenWithDc2Running() {
    estate.awaitOutput("status erp", "FROZEN");
    estate.awaitOutput("lease erp --site dc2", "unknown", "frozen");
    assertThat(directory.resolve("dc1.db")).as("dc1's fence").exists();
    assertThat(directory.resolve("dc2.db")).as("dc2's fence").doesNotExist();
  }

  private void loseTheJournal() throws IOException {
    node.close();
    Files.move(directory.resolve("n1"), directory.resolve("n1.lost"));
  }

  private Server startN1() {
    return estate.start("n1", "--etcd=" + etcd.endpointList());
  }
}
