package io.fenceline.stores;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatIllegalArgumentException;

import io.fenceline.engine.port.CommitResult;
import io.fenceline.engine.port.Store;
import io.fenceline.engine.port.Transaction.Write;
import io.fenceline.stores.etcd.EtcdStore;
import io.fenceline.testkit.etcd.EtcdCluster;
import java.net.URI;
import java.util.List;
import java.util.UUID;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

class EtcdStoreTest extends StoreContract {
  private static EtcdCluster etcd;
  private final String prefix = "/" + UUID.randomUUID();

  @BeforeAll
  static void startEtcd() {
    etcd = EtcdCluster.start(1);
  }

  @AfterAll
  static void stopEtcd() {
    if (etcd != null) {
      etcd.close();
    }
  }

  @Override
  Store open() {
    return new EtcdStore(etcd.endpoints(), prefix);
  }

  @Override
  void compact(long revision) {
    etcd.compact(revision);
  }

  @Test
  void aPrefixDoesNotSeeALongerOne() {
    try (Store neighbour = new EtcdStore(etcd.endpoints(), prefix + "2")) {
      new RetryingStoreClient(neighbour).put("k", "v");
    }
    assertThat(client.scan("", null, 10, 0).entries()).isEmpty();
  }

  @Test
  void aClosedStoreSaysSo() {
    RecordingWatcher watcher = new RecordingWatcher();
    store.watch("", client.put("k", "v"), watcher);
    store.close();
    assertThat(watcher.awaitBreak()).contains("etcd");
    RetryingStoreClient.awaitFailure(() -> store.get("k"), "closed");
    assertThat(store.commit(RetryingStoreClient.putting("k", "v")).join())
        .isEqualTo(new CommitResult.Unknown("the etcd store is closed"));
  }

  @ParameterizedTest
  @ValueSource(
      strings = {
        "localhost:1",
        "http://127.0.0.1",
        "http://127.0.0.1:99999",
        "http://127.0.0.1:1/v3",
        "http://user:secret@127.0.0.1:1"
      })
  void aMalformedEndpointIsRefusedWithoutBeingRepeated(String endpoint) {
    List<URI> endpoints = List.of(etcd.endpoints().get(0), URI.create(endpoint));
    assertThatIllegalArgumentException()
        .isThrownBy(() -> new EtcdStore(endpoints, prefix))
        .withMessageStartingWith("etcd endpoint 2 must be")
        .withMessageNotContaining("secret");
  }

  @Test
  void aWatchThatIsFarBehindGetsMoreThanOneReplyHoldsInWholeRevisions() {
    String large = "x".repeat(100_000);
    long start = client.put("other", "v");
    long last = start;
    for (int i = 0; i < 60; i++) {
      last =
          client.write(new Write("p/a", large), new Write("p/b", large), new Write("p/c", large));
    }
    RecordingWatcher watcher = RecordingWatcher.until(store, "p/", start, last);
    assertThat(watcher.changes()).hasSize(180);
    assertThat(watcher.batches).hasSizeGreaterThan(1).allMatch(batch -> batch.size() % 3 == 0);
  }
}
