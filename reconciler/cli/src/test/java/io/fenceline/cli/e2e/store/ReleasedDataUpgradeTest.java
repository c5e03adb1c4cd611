package io.fenceline.cli.e2e.store;

import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import io.fenceline.cli.command.TestCluster;
import io.fenceline.cli.view.Exit;
import io.fenceline.engine.port.CommitResult;
import io.fenceline.engine.port.Store;
import io.fenceline.engine.port.Transaction;
import io.fenceline.engine.store.StoreKeys;
import io.fenceline.stores.etcd.EtcdStore;
import io.fenceline.testkit.etcd.EtcdCluster;
import java.io.IOException;
import java.io.InputStream;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import java.util.regex.Pattern;
import org.eclipse.jgit.api.Git;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;
import org.junit.jupiter.api.io.TempDir;

/**
 * Upgrades what the last release of format 1 left behind. That release's own jar wrote the
 * fixtures, so they are never written again. Each has three plans, which dc1 owned at first:
 *
 * <ul>
 *   <li>{@code armed}: dc1 still owns it, with self-fencing and a dead-man switch.
 *   <li>{@code indebt}: dc2 owns it. dc1 was attested down, and owes a fence.
 *   <li>{@code moving}: a failover to dc2 is blocked, because dc1 cannot be fenced.
 * </ul>
 *
 * <p>The two nodes on etcd were stopped cleanly. The node with the embedded store was killed, and
 * so was left armed.
 */
@Timeout(300)
class ReleasedDataUpgradeTest {
  private static final List<String> PLANS = List.of("armed", "indebt", "moving");

  private static final Duration TIMEOUT = Duration.ofMinutes(1);
  private static final Pattern DEFINITION =
      Pattern.compile(StoreKeys.DEFINITIONS + "(\\w+).*?on_drift\\W+(\\w+)");

  @TempDir Path directory;
  private TestCluster cluster;

  @BeforeEach
  void setDevicesAsTheyWere() throws Exception {
    cluster = new TestCluster(directory);
    for (String flag :
        List.of(
            "armed-dc2.db",
            "indebt-dc1.dark",
            "indebt-dc2.edge",
            "moving-dc1.dark",
            "moving-dc2.db",
            "moving-dc2.edge")) {
      cluster.createFlagFile(flag);
    }
    Path program = directory.resolve("switch");
    Files.writeString(
        program, Files.readString(program).replace("case $1", "echo \"$*\" >>calls\ncase $1"));
  }

  @Test
  void twoNodesGoOnFromEtcdAndTheirJournals() throws Exception {
    copyNodes("etcd", "n1/journal.db", "n2/journal.db");
    try (EtcdCluster etcd = EtcdCluster.start(1);
        Store store = new EtcdStore(etcd.endpoints(), EtcdStore.DEFAULT_PREFIX);
        TestCluster nodes = cluster) {
      Transaction load =
          new Transaction(
              List.of(),
              Files.readAllLines(copy("etcd", "keys.txt")).stream()
                  .map(line -> line.split(" ", 2))
                  .map(parts -> new Transaction.Write(parts[0], parts[1]))
                  .toList());
      await().until(() -> store.commit(load).join() instanceof CommitResult.Committed);

      start(nodes, "n1", "--etcd=" + etcd.endpointList());
      start(nodes, "n2", "--etcd=" + etcd.endpointList());

      assertUpgradedWithNoDatabaseTouched();
      assertTheFailoverAndTheDebtAreFinished();
    }
  }

  @Test
  void anArmedNodeGoesOnFromTheEmbeddedStoreAndItsJournal() throws Exception {
    copyNodes("embedded", "n1/journal.db", "n1/store.db");
    cluster.createFlagFile("armed-dc1.dog");
    try (TestCluster nodes = cluster) {
      start(nodes, "n1");

      assertUpgradedWithNoDatabaseTouched();
      assertTheFailoverAndTheDebtAreFinished();
    }
  }

  @Test
  void aBackupIsRestoredAndItsPlansAreRecovered() throws Exception {
    copyNodes("embedded", "n1/journal.db");
    cluster.createFlagFile("armed-dc1.dog");
    try (TestCluster nodes = cluster) {
      start(nodes, "n1");
      for (String plan : PLANS) {
        cluster.awaitOutput("status " + plan, "FROZEN");
      }

      cluster.runLine("restore " + copy("embedded", "state.backup")).expect(Exit.DONE);

      cluster.awaitOutput("status indebt", "FROZEN", "dc1 owes a fence");
      assertThat(cluster.runLine("history indebt --limit 500").out()).contains("flooded");
      assertThat(cluster.runLine("history moving --limit 500").out()).contains("smoke");
      cluster.runLine("recover armed --owner dc1").expect(Exit.DONE);
      cluster.awaitOutput("status armed", "ACTIVE, owner dc1, generation 1001");
      assertThat(calls()).doesNotContain("fence armed-dc1 db");
    }
  }

  private void assertUpgradedWithNoDatabaseTouched() throws IOException {
    awaitDefinitions("armed DEMOTE", "indebt DEMOTE", "moving ALERT");
    await().atMost(TIMEOUT).until(() -> calls().contains("renew armed-dc1 dog"));

    cluster.awaitOutput("status armed", "ACTIVE, owner dc1, generation 1");
    cluster.awaitOutput("status indebt", "ACTIVE, owner dc2, generation 2", "dc1 owes a fence");
    cluster.awaitOutput("status moving", "BLOCKED");
    assertThat(cluster.runLine("history indebt --limit 500").out()).contains("flooded");
    // A starting node raises its shields again, which changes nothing. No other fence is touched.
    assertThat(calls()).noneMatch(call -> call.matches("fence .* db|unfence .*"));
  }

  private void assertTheFailoverAndTheDebtAreFinished() throws IOException {
    cluster.deleteFlagFile("moving-dc1.dark");
    cluster.deleteFlagFile("indebt-dc1.dark");
    cluster.awaitOutput("history moving", " fence dc1/db: done");
    // No node watched the standby while all were stopped, so what it may lack needs consent.
    cluster.awaitOutput("status moving", "BLOCKED", "--accept-unknown-loss");
    cluster.runLine("failover moving --to dc2 --accept-unknown-loss").expect(Exit.DONE);
    cluster.awaitOutput("status moving", "ACTIVE, owner dc2, generation 2");
    cluster.awaitOutput("history indebt", "dc1 is durably fenced, and no longer owes a fence");
    awaitDefinitions("armed DEMOTE", "indebt DEMOTE", "moving DEMOTE");
    assertThat(calls()).noneMatch(call -> call.matches("(un)?fence (armed-dc1|indebt-dc2) db"));
  }

  /**
   * Waits until each plan has a definition in the store, with the given {@code on_drift}. Its
   * default has changed from ALERT to DEMOTE, which shows whether the plan has been read from Git
   * again. That waits for a failover to end.
   */
  private void awaitDefinitions(String... plansAndOnDrift) {
    Path backup = directory.resolve("upgraded.backup");
    await()
        .atMost(TIMEOUT)
        .ignoreExceptions()
        .untilAsserted(
            () -> {
              Files.deleteIfExists(backup);
              cluster.run("backup", backup.toString()).expect(Exit.DONE);
              assertThat(DEFINITION.matcher(Files.readString(backup)).results())
                  .map(found -> found.group(1) + " " + found.group(2))
                  .containsExactly(plansAndOnDrift);
            });
  }

  private List<String> calls() throws IOException {
    return Files.readAllLines(directory.resolve("calls"));
  }

  private void start(TestCluster nodes, String node, String... flags) {
    List<String> arguments = nodes.serveArguments(node, flags);
    arguments.replaceAll(
        flag -> flag.startsWith("--repo=") ? "--repo=" + directory.resolve("released") : flag);
    nodes.start(TestCluster.config(arguments));
  }

  /** Also clones the repository that those nodes read. */
  private void copyNodes(String fixture, String... files) throws Exception {
    for (String file : files) {
      copy(fixture, file);
    }
    Git.cloneRepository()
        .setURI(copy(fixture, "repo.bundle").toString())
        .setBranch("main")
        .setDirectory(directory.resolve("released").toFile())
        .call()
        .close();
  }

  private Path copy(String fixture, String file) throws IOException {
    Path copy = directory.resolve(file);
    Files.createDirectories(copy.getParent());
    try (InputStream in = getClass().getResourceAsStream("/formats/v1/" + fixture + "/" + file)) {
      Files.copy(in, copy);
    }
    return copy;
  }
}
