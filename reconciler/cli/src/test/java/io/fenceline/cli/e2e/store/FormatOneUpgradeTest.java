package io.fenceline.cli.e2e.store;

import static org.assertj.core.api.Assertions.assertThat;

import io.fenceline.cli.command.TestCluster;
import io.fenceline.cli.e2e.operation.SelfFenceStatusTest;
import io.fenceline.cli.view.Exit;
import java.io.IOException;
import java.io.InputStream;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.function.UnaryOperator;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;
import org.junit.jupiter.api.io.TempDir;

/**
 * Files that a node wrote in format 1, which are never written again. In them dc2 owns the plan at
 * generation 2 and is armed, and dc1, which was attested down, owes a fence.
 */
@Timeout(300)
class FormatOneUpgradeTest {
  @TempDir Path directory;
  private TestCluster cluster;

  @BeforeEach
  void sitesAsTheyWere() throws Exception {
    cluster = new TestCluster(directory);
    cluster.commit(SelfFenceStatusTest.BACKED, false);
    cluster.deleteFlagFile("dc2.db");
    cluster.createFlagFile("dc1.dark");
    Files.createDirectory(directory.resolve("n1"));
  }

  @AfterEach
  void stop() throws IOException {
    // A node takes a minute to stop while it cannot disarm a switch.
    Files.deleteIfExists(directory.resolve("dc1.dark"));
    cluster.close();
  }

  @Test
  void aNodeGoesOnFromTheEmbeddedStoreAndItsJournal() throws IOException {
    fixture("store.db");
    fixture("journal.db");

    cluster.start("n1");

    cluster.awaitOutput("status erp", "ACTIVE, owner dc2, generation 2", "dc1 owes a fence");
    assertThat(cluster.runLine("history erp").out()).contains("flooded");
    cluster.deleteFlagFile("dc1.dark");
    cluster.awaitOutput("history erp", "dc1 is durably fenced, and no longer owes a fence");
  }

  @Test
  void theJournalAloneFreezesThePlanAndTheBackupBringsBackItsDebt() throws IOException {
    fixture("journal.db");
    Path backup = fixture("state.backup");
    cluster.start("n1");
    cluster.awaitOutput("status erp", "FROZEN, owner none, generation 2");

    assertRefused(backup, text -> text.substring(0, text.length() / 2), "it is cut short");
    assertRefused(backup, text -> text.replaceFirst("(?m)^.*sha256.*\n", ""), "it has no trailer");
    assertRefused(backup, text -> text.replaceFirst("flooded", "flouded"), "has been altered");
    assertThat(cluster.runLine("history erp").out()).doesNotContain("RESTORED");

    Path fromWindows = edited(backup, text -> "\uFEFF" + text.replace("\n", "\r\n") + "\r\n");
    cluster.runLine("restore " + fromWindows).expect(Exit.DONE);

    assertThat(cluster.runLine("history erp --limit 500").out()).contains("flooded", "RESTORED");
    assertThat(cluster.runLine("status erp").out()).contains("FROZEN", "owes a fence");
    assertThat(cluster.runLine("restore " + backup).expect(Exit.DONE).out())
        .contains("it was restored already");
  }

  private void assertRefused(Path backup, UnaryOperator<String> damage, String cause)
      throws IOException {
    assertThat(cluster.runLine("restore " + edited(backup, damage)).expect(Exit.NO).out())
        .containsPattern("nothing was changed: .*edited, line \\d+: .*" + cause);
  }

  private Path edited(Path backup, UnaryOperator<String> edit) throws IOException {
    return Files.writeString(directory.resolve("edited"), edit.apply(Files.readString(backup)));
  }

  private Path fixture(String name) throws IOException {
    Path copy = directory.resolve("n1").resolve(name);
    try (InputStream in = getClass().getResourceAsStream("/formats/v1/" + name)) {
      Files.copy(in, copy);
    }
    return copy;
  }
}
