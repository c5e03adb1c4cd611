package io.fenceline.stores;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.awaitility.Awaitility.await;

import io.fenceline.engine.port.Store;
import io.fenceline.stores.etcd.EtcdStore;
import io.fenceline.testkit.etcd.EtcdCluster;
import java.time.Duration;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** Compaction of a real etcd, with and without another program's keys in it. */
class EtcdCompactionTest {
  @AutoClose private final EtcdCluster etcd = EtcdCluster.start(1, "--quota-backend-bytes=8000000");
  @AutoClose private final Store store = new EtcdStore(etcd.endpoints(), "/fenceline/");
  private final RetryingStoreClient client = new RetryingStoreClient(store);

  @Test
  void aDedicatedEtcdIsCompacted() {
    long old = client.put("k", "old");
    store.compact(client.put("k", "new")).join();
    assertCompacted(old);
  }

  @ParameterizedTest
  @ValueSource(strings = {"/a/", "/service/"})
  void aSharedEtcdKeepsItsRevisionsUntilItIsHalfFull(String otherPrefix) {
    try (Store other = new EtcdStore(etcd.endpoints(), otherPrefix)) {
      RetryingStoreClient neighbour = new RetryingStoreClient(other);
      long old = neighbour.put("k", "old");
      neighbour.put("k", "new");
      long recent = client.put("k", "v");

      assertThatThrownBy(() -> store.compact(recent).join())
          .hasMessageContaining("keys outside --etcd-prefix");
      assertThat(neighbour.scan("", null, 1, old).entries().get(0).value()).isEqualTo("old");

      for (int i = 0; i < 22; i++) {
        client.put("k", "x".repeat(200_000));
      }
      // etcd counts a write towards its size only once its batch is on disk.
      await()
          .atMost(Duration.ofMinutes(1))
          .until(() -> store.compact(recent).handle((done, error) -> error == null).join());
      assertCompacted(old);
    }
  }

  private void assertCompacted(long revision) {
    RetryingStoreClient.awaitFailure(() -> store.scan("", null, 1, revision), "compacted");
  }
}
