package io.fenceline.app.cli;

import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import io.fenceline.app.client.Exit;
import io.fenceline.core.command.OperationId;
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
    try (Estate estate = new Estate(directory)) {
      String commit = estate.commit(Estate.PLAN + "labels: {tier: gold}\n", false);
      estate.start("n1");
      estate.awaitReady();
      estate.set("dc1.dark");
      String id =
          estate
              .type("failover erp --to dc2 --tag drill --reason exercise -o json")
              .expect(Exit.BLOCKED)
              .json()
              .path("operation")
              .asString();
      assertThat(estate.type("report --operation " + id).expect(Exit.DONE).out())
          .contains("1 unfinished", "**it has not ended**");
      estate.run("attest", "erp", "--site", "dc1", "--reason", REASON).expect(Exit.DONE);
      assertThat(estate.type("report --tag drill").out()).contains("**Not cleared.**");
      estate.clear("dc1.dark");
      estate.type("fence erp --site dc1").expect(Exit.DONE);
      estate.type("failover erp --to dc1 --planned --tag drill").expect(Exit.DONE);

      String markdown = estate.type("report --tag drill -l tier=gold").expect(Exit.DONE).out();

      assertThat(markdown)
          .containsSubsequence(
              "Nothing that it covers is missing",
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

      JsonNode report = estate.type("report --operation " + id + " -o json").json();
      JsonNode operation = report.at("/plans/0/operations/0");
      assertThat(report.path("complete").asBoolean()).isTrue();
      assertThat(report.at("/plans/0/operations")).hasSize(1);
      assertThat(operation.at("/attestations/0/why").asString()).isEqualTo(REASON);
      assertThat(operation.at("/outage/until_granted/seconds").asDouble()).isPositive();
      assertThat(operation.at("/data_at_risk/basis").asString()).isEqualTo("UNCONFIRMED");
      assertThat(
              estate
                  .type("history erp --operation " + id + " -o json")
                  .json()
                  .findValuesAsString("tag"))
          .containsOnly("drill");

      assertThat(estate.type("report erp --since 1h").expect(Exit.DONE).out())
          .contains("fencing dc1", "outside any operation");
      assertThat(estate.type("report --until 2020-01-01").expect(Exit.DONE).out())
          .contains("No operation was found");
      assertThat(estate.type("report --tag dril").expect(Exit.COULD_NOT_RUN).err())
          .contains("the tag dril is not in the history");
      assertThat(estate.type("report crm --since 1h").expect(Exit.COULD_NOT_RUN).err())
          .contains("no plan named crm");
    }
  }

  @Test
  @Tag("long")
  void aTrimmedHistoryNeverPassesForAWholeOne() throws Exception {
    try (Estate estate = new Estate(directory)) {
      estate.start("n1", "--history-records=50", "--upkeep-seconds=0.5");
      estate.awaitReady();
      String gone = operation(estate, "resume erp --tag old");
      for (int i = 0; i < 60; i++) {
        estate.type("resume erp --no-wait").expect(Exit.DONE);
      }
      await()
          .atMost(Duration.ofMinutes(1))
          .until(() -> !estate.type("history erp --limit 500 -o json").out().contains(gone));
      Instant since = Instant.now();
      String kept = operation(estate, "pause erp");

      assertThat(estate.type("report --tag old").expect(Exit.UNKNOWN).out())
          .contains("**This report is incomplete.**", "`erp`: its older history was trimmed");
      JsonNode lost = estate.type("report -o json --operation " + gone).expect(Exit.UNKNOWN).json();
      assertThat(lost.path("complete").asBoolean()).isFalse();
      estate.type("report --operation " + kept).expect(Exit.DONE);
      assertThat(estate.type("report --since " + since).expect(Exit.DONE).out()).contains(kept);
    }
  }

  @Test
  void anEvacuationIsFoundInEveryPlanAndNamesThoseThatStayed() throws Exception {
    try (Estate estate = new Estate(directory)) {
      estate.commit(
          String.join(
              "---\n",
              estate.planOfItsOwn("crm", "{}"),
              estate.planOfItsOwn("erp", "{}"),
              estate.planOfItsOwn("hr", "{}")),
          false);
      estate.start("n1");
      for (String plan : List.of("crm", "erp", "hr")) {
        estate.awaitOutput("status " + plan, "Ready to fail over");
      }
      estate.set("hr-dc2.db.ready-fails");
      estate.awaitOutput("status hr", "dc2 is not ready");
      String id =
          estate
              .type("evacuate dc1 --to dc2 --tag drill -o json")
              .json()
              .path("operation")
              .asString();

      for (String scope : List.of("--operation " + id, "--tag drill")) {
        assertThat(estate.type("report " + scope).expect(Exit.DONE).out())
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

  private static String operation(Estate estate, String line) {
    return estate.type(line + " -o json").expect(Exit.DONE).json().path("operation").asString();
  }
}
