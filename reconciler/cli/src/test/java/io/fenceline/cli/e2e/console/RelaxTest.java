package io.fenceline.cli.e2e.console;

import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import io.fenceline.cli.command.CommandRun;
import io.fenceline.cli.view.Exit;
import io.fenceline.model.access.TokenRole;
import io.fenceline.testkit.postgres.PostgresPair;
import io.fenceline.testkit.postgres.PostgresServer;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import org.junit.jupiter.api.Test;

/** {@code fenceline relax} on real PostgreSQL servers, judged by whether a commit returns. */
class RelaxTest extends ConsoleFixture {
  private static final String IN_SYNC = "a failover would lose nothing (in sync: dc2)";
  private static final Duration PATIENCE = Duration.ofMinutes(2);

  @Test
  void anAdminReleasesTheCommitsOfAStrictPlan() throws Exception {
    try (PostgresPair pair = PostgresPair.start()) {
      startInSync(pair, "strict");
      assertThat(cluster.metrics(node))
          .contains("fenceline_lossless{mode=\"strict\",plan=\"erp\"} 1");
      pair.dc2().stop("fast");
      CompletableFuture<String> commit = waitingCommit(pair.dc1(), "first");
      cluster.awaitOutput("status erp", "COMMITS ARE BLOCKED", "DEGRADED", "fenceline relax erp");

      signIn(token(TokenRole.ADMIN), "/#/plans/erp");
      see("main", "COMMITS ARE BLOCKED", "A failover would lose nothing (in sync: dc2)");
      press("Relax…");
      type("to confirm", "erp");
      see("dialog", "Give a reason.");
      type("Reason", "dc2 is down");
      assertThat(commit).isNotDone();
      press("Relax");
      assertThat(commit).succeedsWithin(PATIENCE);
      see("main", "min left): dc2 is down", "A failover could lose the latest writes");

      cluster.runLine("relax erp --seconds 0").expect(Exit.DONE);
      cluster.awaitOutput("status erp", "COMMITS ARE BLOCKED");
      pair.dc1().awaitAnswer("select current_setting('synchronous_standby_names') <> ''", "t");
      commit = waitingCommit(pair.dc1(), "second");

      // The node runs, so it reports a local relax at once, and the plan stays relaxed.
      relaxLocally("erp", "600").expect(Exit.DONE);
      assertThat(commit).succeedsWithin(PATIENCE);
      cluster.awaitOutput("status erp", "(10 min left): no etcd");
      await().atMost(PATIENCE).until(() -> Files.notExists(record()));
      node.close();
    }
  }

  @Test
  void aLocalRelaxVoidsTheSetEvenIfItsTimeIsOverAndTheDatabaseIsDown() throws Exception {
    try (PostgresPair pair = PostgresPair.start()) {
      startInSync(pair, "sync");
      node.close();
      pair.dc2().stop("fast");
      CompletableFuture<String> commit = waitingCommit(pair.dc1(), "alone");
      assertThat(relaxLocally("crm", "600").expect(Exit.COULD_NOT_RUN).err())
          .contains("does not show this host as the owner of crm");
      assertThat(relaxLocally("erp", "86401").expect(Exit.COULD_NOT_RUN).err())
          .contains("--seconds must be 0 or a number from 0.001 to 86400");
      assertThat(commit).isNotDone();
      assertThat(relaxLocally("erp", "600").expect(Exit.DONE).out())
          .contains("commits at dc1/db wait for no standby", "WARNING");
      assertThat(commit).succeedsWithin(PATIENCE);
      relaxLocally("erp", "0").expect(Exit.DONE);

      pair.dc1().kill();
      pair.dc2().start();
      node = cluster.start("n1");
      cluster.awaitOutput("history erp", "RELAXED", "no etcd", "alice");
      await().atMost(PATIENCE).until(() -> Files.notExists(record()));
      assertThat(cluster.runLine("status erp -o json").json().at("/replication/in_sync")).isEmpty();
      assertThat(cluster.runLine("history erp").out())
          .as("the heartbeat has voided the set before the request is handled")
          .contains("dc2 is no longer in sync, because commits were released on the owner's host");
      node.close();
    }
  }

  private void startInSync(PostgresPair pair, String mode) throws Exception {
    cluster.commitPlanOf(pair, mode);
    start();
    cluster.awaitOutput("status erp", "replication " + mode + ": " + IN_SYNC);
  }

  private static CompletableFuture<String> waitingCommit(PostgresServer primary, String table) {
    String sql = "create table " + table + " ()";
    CompletableFuture<String> commit =
        CompletableFuture.supplyAsync(
            () -> primary.query("set synchronous_commit = on; " + sql),
            task -> new Thread(task).start());
    primary.awaitAnswer(
        "select count(*) from pg_stat_activity where wait_event = 'SyncRep' and query like '%"
            + sql
            + "'",
        "1");
    return commit;
  }

  private CommandRun relaxLocally(String plan, String seconds) {
    return CommandRun.of(
        Map.of("SUDO_USER", "alice"),
        "relax",
        plan,
        "--local",
        "--seconds=" + seconds,
        "--reason=no etcd",
        "--data-dir=" + directory.resolve("n1"));
  }

  private Path record() {
    return directory.resolve("n1/relaxed/erp");
  }
}
