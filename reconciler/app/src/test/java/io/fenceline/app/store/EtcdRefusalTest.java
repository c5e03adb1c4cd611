package io.fenceline.app.store;

import static io.fenceline.app.store.Client.patiently;
import static io.fenceline.app.store.Client.putting;
import static org.assertj.core.api.Assertions.assertThat;

import io.fenceline.app.etcd.EtcdStore;
import io.fenceline.engine.port.CommitResult;
import io.fenceline.engine.port.Store;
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
      new Client(store).put("k", "v");
      patiently()
          .untilAsserted(
              () ->
                  assertThat(store.commit(putting("large", "x".repeat(200_000))).join())
                      .asString()
                      .contains("Unknown", "NOSPACE", "alarm disarm"));
      List<CompletableFuture<CommitResult>> flood =
          IntStream.range(0, 200).mapToObj(i -> store.commit(putting("more" + i, "v"))).toList();
      assertThat(flood).allMatch(result -> result.join() instanceof CommitResult.Unknown);
      assertThat(new Client(store).get("k")).isPresent();
    }
  }
}
