package io.fenceline.engine.cluster;

import static java.util.concurrent.CompletableFuture.completedFuture;
import static org.assertj.core.api.Assertions.assertThat;

import io.fenceline.core.plan.NodeName;
import io.fenceline.engine.mirror.Hearing;
import io.fenceline.engine.mirror.Roster;
import io.fenceline.engine.port.CommitResult;
import io.fenceline.engine.port.Store;
import io.fenceline.engine.port.Transaction;
import io.fenceline.engine.records.Codec;
import io.fenceline.engine.records.Keys;
import io.fenceline.engine.records.Member;
import io.fenceline.engine.records.Prompt;
import io.fenceline.engine.records.Report;
import io.fenceline.engine.records.StoreRecord;
import io.fenceline.engine.records.Stored;
import java.lang.reflect.Proxy;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import org.junit.jupiter.api.Test;

/** A rolling upgrade, as the first upgraded node sees it. */
class FormatGateTest {
  private static final Transaction.Write OLD = Codec.put("old", new Member("j", "i"));

  /** Made from what the codec writes, so that the gate is known to recognise its envelope. */
  private static final Transaction.Write NEW =
      new Transaction.Write(
          "new",
          Codec.encode(new Prompt(new NodeName("a")))
              .replace(":" + Codec.FORMAT, ":" + (Codec.FORMAT + 1)));

  private final Map<NodeName, Roster.Sign> reports = new TreeMap<>();
  private final List<Transaction.Write> written = new ArrayList<>();
  private Stored<StoreRecord> store;
  private final Store gate = new FormatGate(recordingStore(), this::roster);

  @Test
  void nothingNewerIsWrittenUntilTheLastNodeReadsIt() {
    report("a", Codec.FORMAT + 1);
    report("b", Codec.FORMAT);
    report("c", Codec.FORMAT);
    assertThat(commit(OLD, NEW)).asString().contains("Unknown", "new is not written", "[b, c]");

    report("b", Codec.FORMAT + 1);
    assertThat(commit(NEW)).asString().contains("[c]");
    assertThat(Formats.holdingBack(roster())).containsExactly(new NodeName("c"));
    assertThat(written).isEmpty();

    report("c", Codec.FORMAT + 1);
    assertThat(commit(NEW)).isInstanceOf(CommitResult.Committed.class);
    assertThat(Formats.holdingBack(roster())).isEmpty();
    assertThat(written).containsExactly(NEW);
  }

  @Test
  void oldRecordsAndDeletionsPassMeanwhile() {
    report("a", Codec.FORMAT + 1);
    report("b", Codec.FORMAT);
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
    report("a", Codec.FORMAT + 1);
    report("b", Codec.FORMAT);
    store = new Stored<>(Keys.STORE, new StoreRecord("x", Codec.FORMAT + 1), 1, null);

    assertThat(commit(NEW)).isInstanceOf(CommitResult.Committed.class);
    assertThat(Formats.holdingBack(roster())).isEmpty();
  }

  private CommitResult commit(Transaction.Write... writes) {
    return gate.commit(new Transaction(List.of(), List.of(writes))).join();
  }

  private void report(String name, int reads) {
    NodeName node = new NodeName(name);
    Report report =
        new Report(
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
    Store.Entry entry = new Store.Entry(Keys.report(node), Codec.encode(report), 1);
    reports.put(
        node, new Roster.Sign(Codec.decode(entry, Report.class), Duration.ZERO, Duration.ZERO));
  }

  private Roster roster() {
    Hearing deaf =
        new Hearing(
            Report.INTERVAL, null, Duration.ZERO, Duration.ZERO, Duration.ZERO, Duration.ZERO);
    return new Roster(store, reports, null, Stored.unchanged(Keys.LEADER, null), deaf);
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
