package io.fenceline.cli.e2e.operation;

import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import io.fenceline.cli.command.TestCluster;
import io.fenceline.cli.view.Exit;
import io.fenceline.server.wiring.NodeServer;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;
import org.junit.jupiter.api.io.TempDir;

/** Drills from the command line, on a real node whose sites and copies are files. */
@Timeout(300)
class DrillCommandTest {
  private static final Duration WAIT = Duration.ofMinutes(1);
  private static final String PLAN =
      TestCluster.PLAN.replace("args: [dc2, db]", "args: [dc2, db], drill: true")
          + """
          drill:
            checks: [{name: orders, command: switch, args: [dc2, db]}]
          objectives: {rto_seconds: 60, rpo_seconds: 1}
          """;

  @TempDir Path directory;
  private TestCluster cluster;
  private NodeServer node;
  private Path copy;

  @BeforeEach
  void adopt() throws Exception {
    cluster = new TestCluster(directory);
    copy = directory.resolve("dc2.db.copy");
    cluster.commit(PLAN, false);
    node = cluster.start("n1");
    cluster.awaitReady();
  }

  @AfterEach
  void stop() {
    cluster.close();
  }

  @Test
  void aDrillIsReportedAgainstTheObjectivesAndItsFailureIsShownUntilOnePasses() throws Exception {
    assertThat(cluster.runLine("drill erp --site dc1").expect(Exit.NO).out())
        .contains("dc1 is the primary");
    assertThat(cluster.runLine("drill erp --site dc2 --tag q1").expect(Exit.DONE).out())
        .containsSubsequence(
            "promoted the copy",
            "the check orders passed",
            "the drill of dc2 passed",
            "data lag 0.25 s",
            "generation 1");
    assertThat(copy).doesNotExist();
    assertThat(cluster.runLine("status erp").out())
        .containsPattern("last drill: dc2 passed [0-9]+ s ago");
    assertThat(cluster.runLine("report --tag q1").expect(Exit.DONE).out())
        .contains(
            "| data lag (RPO) | 0.25 s | 1 s | yes |",
            "orders: passed",
            "the shield dc1/edge: passed, `reads",
            "No fence was fired");

    cluster.createFlagFile("dc2.db.drill-check-fails");
    cluster.createFlagFile("dc1.edge.check-fails");
    assertThat(cluster.runLine("drill --all").expect(Exit.FAILED).out())
        .contains("the check orders failed", "the shield dc1/edge cannot be read");
    assertThat(copy).doesNotExist();
    assertThat(cluster.metrics(node))
        .contains("fenceline_drill_passed{plan=\"erp\"} 0", "code=\"DRILL_FAILED\"");
    cluster.deleteFlagFile("dc2.db.drill-check-fails");
    cluster.deleteFlagFile("dc1.edge.check-fails");

    cluster.commit(PLAN.replace("rpo_seconds: 1", "rpo_seconds: 0.1"), false);
    cluster.awaitOutput("history erp", "applied the accepted commit");
    assertThat(cluster.runLine("drill erp").expect(Exit.FAILED).out())
        .contains("the data lag was 0.25 s, and rpo_seconds is 0.1 s");

    String lenient = cluster.commit(PLAN, false);
    cluster.awaitOutput("status erp", lenient.substring(0, 7));
    cluster.runLine("drill erp").expect(Exit.DONE);
    assertThat(cluster.runLine("status erp").out()).doesNotContain("Attention");
  }

  @Test
  void aKeptCopyEndsByCommandOrByTimeAndARealFailoverCancelsADrill() throws Exception {
    assertThat(cluster.runLine("drill erp --keep 3600").expect(Exit.DONE).out())
        .contains("On the host of dc2: open dc2.db.copy");
    assertThat(copy).exists();
    assertThat(cluster.runLine("drill erp").expect(Exit.NO).out())
        .contains("fenceline drill erp --cancel");
    assertThat(cluster.runLine("drill erp --cancel").expect(Exit.DONE).out())
        .contains("the drill's result stands");
    awaitNoCopy();

    cluster.runLine("drill erp --keep 0.5").expect(Exit.DONE);
    cluster.awaitOutput("history erp", "the drill's copy is removed");
    assertThat(copy).doesNotExist();

    cluster.createFlagFile("dc2.db.copy-hangs");
    cluster.runLine("drill erp --no-wait --tag cut").expect(Exit.DONE);
    await().atMost(WAIT).until(() -> Files.exists(copy));
    cluster.runLine("failover erp --to dc2").expect(Exit.DONE);
    awaitNoCopy();
    assertThat(cluster.runLine("history erp --limit 100").out())
        .contains("the drill was cancelled by a real failover");
    assertThat(cluster.runLine("report --tag cut").out())
        .contains("0 failed, 1 cancelled", "| cancelled |");
    assertThat(cluster.runLine("status erp").out()).contains("last drill: dc2 passed");
  }

  @Test
  void aCopyThatCannotBeRemovedIsShownAndRemovedByTheNextProcess() throws Exception {
    cluster.createFlagFile("dc2.db.drill-remove-fails");
    assertThat(cluster.runLine("drill erp").expect(Exit.FAILED).out())
        .contains("the copy could not be removed");
    assertThat(cluster.runLine("drill erp").expect(Exit.FAILED).out())
        .contains("the copy of an earlier drill is in the way");
    assertThat(cluster.runLine("status erp").out())
        .contains("the copy of a drill is still on the host of dc2");

    node.close();
    cluster.deleteFlagFile("dc2.db.drill-remove-fails");
    cluster.start("n1");
    awaitNoCopy();
    await()
        .atMost(WAIT)
        .untilAsserted(
            () ->
                assertThat(cluster.runLine("status erp").out())
                    .contains("Ready to fail over")
                    .doesNotContain("still on the host"));
  }

  private void awaitNoCopy() {
    await().atMost(WAIT).untilAsserted(() -> assertThat(copy).doesNotExist());
  }
}
