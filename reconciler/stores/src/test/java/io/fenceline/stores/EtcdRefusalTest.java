package io.fenceline.stores;

import static io.fenceline.stores.RetryingStoreClient.eventually;
import static io.fenceline.stores.RetryingStoreClient.putting;
import static org.assertj.core.api.Assertions.assertThat;

import io.fenceline.engine.port.CommitResult;
import io.fenceline.engine.port.Store;
import io.fenceline.stores.etcd.EtcdStore;
import io.fenceline.testkit.etcd.EtcdCluster;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;

/** An etcd that works, and says no. */
class EtcdRefusalTest {
  @Test
  void aFullQuotaIsNamedWithItsRemedyAndReadsGoOn() {
    try (EtcdCluster etcd = EtcdCluster.start(1, "--quota-backend-bytes=1000000");
        Store store = new EtcdStore(etcd.endpoints(), "/p")) {
      new RetryingStoreClient(store).put("k", "v");
      eventually()
          .untilAsserted(
              () ->
                  assertThat(store.commit(putting("large", "x".repeat(200_000))).join())
                      .asString()
                      .contains("Unknown", "NOSPACE", "alarm disarm"));
      List<CompletableFuture<CommitResult>> flood =
          IntStream.range(0, 200).mapToObj(i -> store.commit(putting("more" + i, "v"))).toList();
      assertThat(flood).allMatch(result -> result.join() instanceof CommitResult.Unknown);
      assertThat(new RetryingStoreClient(store).get("k")).isPresent();
    }
  }
}
