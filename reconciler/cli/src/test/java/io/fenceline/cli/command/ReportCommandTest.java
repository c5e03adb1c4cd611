package io.fenceline.cli.command;

import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import io.fenceline.cli.view.Exit;
import io.fenceline.model.command.OperationId;
import java.nio.file.Path;
import java.time.Duration;
import java.time.Instant;
import java.util.List;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;
import org.junit.jupiter.api.io.TempDir;
import tools.jackson.databind.JsonNode;

/** Reports from a real node. */
@Timeout(120)
class ReportCommandTest {
  private static final String REASON = "<img src=x> | [smoke](http://x) @all";

  @TempDir Path directory;

  @Test
  void aDrillIsReportedWithItsEvidence() throws Exception {
    try (TestCluster cluster = new TestCluster(directory)) {
      String commit = cluster.commit(TestCluster.PLAN + "labels: {tier: gold}\n", false);
      cluster.start("n1");
      cluster.awaitReady();
      cluster.createFlagFile("dc1.dark");
      String id =
          cluster
              .runLine("failover erp --to dc2 --tag drill --reason exercise -o json")
              .expect(Exit.BLOCKED)
              .json()
              .path("operation")
              .asString();
      assertThat(cluster.runLine("report --operation " + id).expect(Exit.DONE).out())
          .contains("1 unfinished", "**it has not ended**");
      cluster.run("attest", "erp", "--site", "dc1", "--reason", REASON).expect(Exit.DONE);
      assertThat(cluster.runLine("report --tag drill").out()).contains("**Not cleared.**");
      cluster.deleteFlagFile("dc1.dark");
      cluster.runLine("fence erp --site dc1").expect(Exit.DONE);
      cluster.runLine("failover erp --to dc1 --planned --tag drill").expect(Exit.DONE);

      String markdown = cluster.runLine("report --tag drill -l tier=gold").expect(Exit.DONE).out();

      assertThat(markdown)
          .containsSubsequence(
              "The history is complete for everything that this report covers",
              "2 operations: 2 completed",
              "- Who: oncall",
              "- Why: exercise",
              commit,
              "by the monotonic clock of node `n1`",
              "Nothing confirmed that the new owner has all that `dc1` wrote",
              "### Attestations",
              "Why: `<img` `src=x>` \\| `[smoke](http://x`) `@all`",
              "### Debts",
              "- Cleared",
              "planned failover to dc1",
              "`dc2/db FENCED (durable)")
          .doesNotContain("fencing dc1", "Doubtful");

      JsonNode report = cluster.runLine("report --operation " + id + " -o json").json();
      JsonNode operation = report.at("/plans/0/operations/0");
      assertThat(report.path("complete").asBoolean()).isTrue();
      assertThat(report.at("/plans/0/operations")).hasSize(1);
      assertThat(operation.at("/attestations/0/why").asString()).isEqualTo(REASON);
      assertThat(operation.at("/outage/until_granted/seconds").asDouble()).isPositive();
      assertThat(operation.at("/data_at_risk/basis").asString()).isEqualTo("UNCONFIRMED");
      assertThat(
              cluster
                  .runLine("history erp --operation " + id + " -o json")
                  .json()
                  .findValuesAsString("tag"))
          .containsOnly("drill");

      assertThat(cluster.runLine("report erp --since 1h").expect(Exit.DONE).out())
          .contains("fencing dc1", "outside any operation");
      assertThat(cluster.runLine("report --until 2020-01-01").expect(Exit.DONE).out())
          .contains("No operation was found");
      assertThat(cluster.runLine("report --tag dril").expect(Exit.COULD_NOT_RUN).err())
          .contains("the tag dril is not in the history");
      assertThat(cluster.runLine("report crm --since 1h").expect(Exit.COULD_NOT_RUN).err())
          .contains("no plan named crm");
    }
  }

  @Test
  @Tag("long")
  void aReportFromATrimmedHistoryIsMarkedIncomplete() throws Exception {
    try (TestCluster cluster = new TestCluster(directory)) {
      cluster.start("n1", "--history-records=50", "--upkeep-seconds=0.5");
      cluster.awaitReady();
      String gone = operation(cluster, "resume erp --tag old");
      for (int i = 0; i < 60; i++) {
        cluster.runLine("resume erp --no-wait").expect(Exit.DONE);
      }
      await()
          .atMost(Duration.ofMinutes(1))
          .until(() -> !cluster.runLine("history erp --limit 500 -o json").out().contains(gone));
      Instant since = Instant.now();
      String kept = operation(cluster, "pause erp");

      assertThat(cluster.runLine("report --tag old").expect(Exit.UNKNOWN).out())
          .contains("**This report is incomplete.**", "`erp`: its older history was trimmed");
      JsonNode lost =
          cluster.runLine("report -o json --operation " + gone).expect(Exit.UNKNOWN).json();
      assertThat(lost.path("complete").asBoolean()).isFalse();
      cluster.runLine("report --operation " + kept).expect(Exit.DONE);
      assertThat(cluster.runLine("report --since " + since).expect(Exit.DONE).out()).contains(kept);
    }
  }

  @Test
  void anEvacuationIsFoundInEveryPlanAndNamesThoseThatStayed() throws Exception {
    try (TestCluster cluster = new TestCluster(directory)) {
      cluster.commit(
          String.join(
              "---\n",
              cluster.planWithOwnDevices("crm", "{}"),
              cluster.planWithOwnDevices("erp", "{}"),
              cluster.planWithOwnDevices("hr", "{}")),
          false);
      cluster.start("n1");
      for (String plan : List.of("crm", "erp", "hr")) {
        cluster.awaitOutput("status " + plan, "Ready to fail over");
      }
      cluster.createFlagFile("hr-dc2.db.ready-fails");
      cluster.awaitOutput("status hr", "dc2 is not ready");
      String id =
          cluster
              .runLine("evacuate dc1 --to dc2 --tag drill -o json")
              .json()
              .path("operation")
              .asString();

      for (String scope : List.of("--operation " + id, "--tag drill")) {
        assertThat(cluster.runLine("report " + scope).expect(Exit.DONE).out())
            .containsSubsequence(
                "2 operations: 2 completed",
                "## Evacuation of `dc1` to `dc2`",
                "- Outcome: incomplete",
                "- Moved: 2 of 3 plans",
                "- `hr`: refused; dc2 is not ready",
                "## `crm`: failover to dc2",
                "## `erp`: failover to dc2");
      }
      assertThat(new OperationId(id).isEvacuation()).isTrue();
    }
  }

  private static String operation(TestCluster cluster, String line) {
    return cluster.runLine(line + " -o json").expect(Exit.DONE).json().path("operation").asString();
  }
}
