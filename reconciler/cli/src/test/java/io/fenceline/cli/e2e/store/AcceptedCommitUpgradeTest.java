package io.fenceline.cli.e2e.store;

import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import io.fenceline.cli.command.TestCluster;
import io.fenceline.cli.view.Exit;
import io.fenceline.engine.port.Store;
import io.fenceline.engine.port.Transaction;
import io.fenceline.engine.store.PlanStateRecord;
import io.fenceline.engine.store.RecordCodec;
import io.fenceline.engine.store.SourceRecord;
import io.fenceline.engine.store.StoreKeys;
import io.fenceline.model.plan.PlanName;
import io.fenceline.model.state.PlanState;
import io.fenceline.server.wiring.NodeServer;
import io.fenceline.stores.sqlite.SqliteStore;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;
import org.junit.jupiter.api.io.TempDir;

/** The first leader of a newer build reads the accepted commit from Git again. */
@Timeout(300)
class AcceptedCommitUpgradeTest {
  private static final String MOVED = TestCluster.PLAN + "move: {to: dc2, from_generation: 1}\n";

  private static final PlanName ERP = new PlanName("erp");

  @TempDir Path directory;

  @Test
  void newDefaultsApplyWithNoCommitNoApprovalAndNoSecondMove() throws Exception {
    try (TestCluster cluster = new TestCluster(directory)) {
      NodeServer node = cluster.start("n1");
      cluster.awaitReady();
      String accepted = cluster.commit(MOVED, true);
      cluster.awaitOutput("status", accepted + " does not descend");
      cluster.runLine("approve --commit " + accepted + " --reason rewritten").expect(Exit.DONE);
      cluster.awaitOutput("status erp", "ACTIVE, owner dc2, generation 2");
      node.close();
      // The head is no use, so only the accepted commit itself can bring the new default.
      cluster.commit("not a plan", false);
      rewriteStoreInFormatOne();

      node = cluster.start("n1");
      await()
          .atMost(Duration.ofMinutes(1))
          .ignoreExceptions()
          .untilAsserted(
              () -> {
                String backup = directory.resolve("backup").toString();
                Files.deleteIfExists(Path.of(backup));
                cluster.run("backup", backup).expect(Exit.DONE);
                assertThat(Files.readAllLines(Path.of(backup)))
                    .filteredOn(line -> line.contains(StoreKeys.definition(ERP)))
                    .singleElement()
                    .asString()
                    .contains("DEMOTE");
              });
      node.close();
    }

    try (Store store = SqliteStore.open(directory.resolve("n1/store.db"))) {
      SourceRecord source = read(store, StoreKeys.SOURCE, SourceRecord.class);
      assertThat(source.wasReadByOlderBuild()).isFalse();
      assertThat(source.accepted().approval().why()).isEqualTo("rewritten");
      assertThat(source.headStatus().awaitingApproval()).isFalse();
      PlanState state = readState(store);
      assertThat(state.generation().value()).isEqualTo(2);
      assertThat(state.sync().held()).isEmpty();
      assertThat(state.sync().refusedMove()).isNull();
    }
  }

  private void rewriteStoreInFormatOne() throws IOException {
    try (Store store = SqliteStore.open(directory.resolve("n1/store.db"))) {
      List<Transaction.Write> writes = new ArrayList<>();
      for (Store.Entry entry : store.scan(StoreKeys.LIVE, null, 1000, 0).join().entries()) {
        if (entry.key().equals(StoreKeys.definition(ERP))) {
          writes.add(new Transaction.Write(entry.key(), null));
          continue;
        }
        String text =
            entry.key().equals(StoreKeys.planState(ERP))
                ? RecordCodec.encode(readState(store))
                : entry.value();
        String old =
            text.replaceFirst("[0-9]+", "1")
                .replaceAll(",\"format\":[0-9]+", "")
                .replaceAll("\"reads\":[0-9]+", "\"reads\":1")
                .replace("\"DEMOTE\"", "\"ALERT\"");
        writes.add(new Transaction.Write(withOtherHashes(entry.key()), withOtherHashes(old)));
        if (entry.key().startsWith(StoreKeys.BLOBS)) {
          writes.add(new Transaction.Write(entry.key(), null));
        }
      }
      store.commit(new Transaction(List.of(), writes)).join();
      assertThat(read(store, StoreKeys.SOURCE, SourceRecord.class).wasReadByOlderBuild()).isTrue();
    }
  }

  /** A blob is named by the hash of its text, so one with another text needs another name. */
  private static String withOtherHashes(String text) {
    return text.replaceAll("([0-9a-f]{32})([0-9a-f]{32})", "$2$1");
  }

  private static <T> T read(Store store, String key, Class<T> type) {
    return RecordCodec.decode(store.get(key).join().orElseThrow(), type).value();
  }

  private static PlanState readState(Store store) {
    return PlanStateRecord.read(
        store.get(StoreKeys.planState(ERP)).join().orElseThrow(),
        store.get(StoreKeys.definition(ERP)).join().orElseThrow());
  }
}
