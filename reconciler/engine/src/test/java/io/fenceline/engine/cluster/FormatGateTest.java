package io.fenceline.engine.cluster;

import static java.util.concurrent.CompletableFuture.completedFuture;
import static org.assertj.core.api.Assertions.assertThat;

import io.fenceline.engine.mirror.ClusterMembers;
import io.fenceline.engine.mirror.StoreConnectivity;
import io.fenceline.engine.port.CommitResult;
import io.fenceline.engine.port.Store;
import io.fenceline.engine.port.Transaction;
import io.fenceline.engine.store.GitRefreshRequest;
import io.fenceline.engine.store.Heartbeat;
import io.fenceline.engine.store.MemberRecord;
import io.fenceline.engine.store.RecordCodec;
import io.fenceline.engine.store.StoreKeys;
import io.fenceline.engine.store.StoreRecord;
import io.fenceline.engine.store.Stored;
import io.fenceline.model.plan.NodeName;
import java.lang.reflect.Proxy;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import org.junit.jupiter.api.Test;

/** A rolling upgrade, as the first upgraded node sees it. */
class FormatGateTest {
  private static final Transaction.Write OLD = RecordCodec.put("old", new MemberRecord("j", "i"));

  /** Made from what the codec writes, so that the gate is known to recognise its envelope. */
  private static final Transaction.Write NEW =
      new Transaction.Write(
          "new",
          RecordCodec.encode(new GitRefreshRequest(new NodeName("a")))
              .replace(":" + RecordCodec.FORMAT, ":" + (RecordCodec.FORMAT + 1)));

  private final Map<NodeName, ClusterMembers.SeenHeartbeat> reports = new TreeMap<>();
  private final List<Transaction.Write> written = new ArrayList<>();
  private Stored<StoreRecord> store;
  private final Store gate = new FormatGate(recordingStore(), this::roster);

  @Test
  void nothingNewerIsWrittenUntilTheLastNodeReadsIt() {
    report("a", RecordCodec.FORMAT + 1);
    report("b", RecordCodec.FORMAT);
    report("c", RecordCodec.FORMAT);
    assertThat(commit(OLD, NEW)).asString().contains("Unknown", "new is not written", "[b, c]");

    report("b", RecordCodec.FORMAT + 1);
    assertThat(commit(NEW)).asString().contains("[c]");
    assertThat(Formats.holdingBack(roster())).containsExactly(new NodeName("c"));
    assertThat(written).isEmpty();

    report("c", RecordCodec.FORMAT + 1);
    assertThat(commit(NEW)).isInstanceOf(CommitResult.Committed.class);
    assertThat(Formats.holdingBack(roster())).isEmpty();
    assertThat(written).containsExactly(NEW);
  }

  @Test
  void oldRecordsAndDeletionsPassMeanwhile() {
    report("a", RecordCodec.FORMAT + 1);
    report("b", RecordCodec.FORMAT);
    Transaction.Write deletion = new Transaction.Write("gone", null);

    commit(OLD, deletion);

    assertThat(written).containsExactly(OLD, deletion);
  }

  @Test
  void aNodeThatHasHeardNoReportWritesNothingNewer() {
    assertThat(commit(NEW)).asString().contains("no node has said that it reads that");
    assertThat(written).isEmpty();
  }

  @Test
  void anOlderNodeHoldsNothingBackOnceTheStoresFormatHasRisen() {
    report("a", RecordCodec.FORMAT + 1);
    report("b", RecordCodec.FORMAT);
    store = new Stored<>(StoreKeys.STORE, new StoreRecord("x", RecordCodec.FORMAT + 1), 1, null);

    assertThat(commit(NEW)).isInstanceOf(CommitResult.Committed.class);
    assertThat(Formats.holdingBack(roster())).isEmpty();
  }

  private CommitResult commit(Transaction.Write... writes) {
    return gate.commit(new Transaction(List.of(), List.of(writes))).join();
  }

  private void report(String name, int reads) {
    NodeName node = new NodeName(name);
    Heartbeat heartbeat =
        new Heartbeat(
            name,
            Duration.ZERO,
            true,
            reads,
            Map.of(),
            Duration.ZERO,
            Map.of(),
            List.of(),
            null,
            null,
            null,
            null);
    Store.Entry entry =
        new Store.Entry(StoreKeys.heartbeat(node), RecordCodec.encode(heartbeat), 1);
    reports.put(
        node,
        new ClusterMembers.SeenHeartbeat(
            RecordCodec.decode(entry, Heartbeat.class), Duration.ZERO, Duration.ZERO));
  }

  private ClusterMembers roster() {
    StoreConnectivity deaf =
        new StoreConnectivity(
            Heartbeat.INTERVAL, null, Duration.ZERO, Duration.ZERO, Duration.ZERO, Duration.ZERO);
    return new ClusterMembers(store, reports, null, Stored.unchanged(StoreKeys.LEADER, null), deaf);
  }

  private Store recordingStore() {
    return (Store)
        Proxy.newProxyInstance(
            Store.class.getClassLoader(),
            new Class<?>[] {Store.class},
            (store, commit, arguments) -> {
              written.addAll(((Transaction) arguments[0]).writes());
              return completedFuture(new CommitResult.Committed(2));
            });
  }
}
