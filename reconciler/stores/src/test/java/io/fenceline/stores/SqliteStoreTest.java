package io.fenceline.stores;

import static org.assertj.core.api.Assertions.assertThat;

import io.fenceline.engine.port.CommitResult;
import io.fenceline.engine.port.Store;
import io.fenceline.stores.sqlite.SqliteStore;
import java.io.IOException;
import java.nio.file.Path;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.TimeUnit;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

class SqliteStoreTest extends StoreContract {
  @TempDir Path directory;

  @Override
  Store open() throws IOException {
    return SqliteStore.open(directory.resolve("new dir?a=b#%20/store.db"));
  }

  /** Its history is in memory only. */
  @Override
  void compact(long revision) throws IOException {
    store.close();
    use(open());
  }

  @Test
  void revisionsSurviveARestartEvenWhenTheLastWriteWasADeletion() throws IOException {
    long kept = client.put("kept", "v");
    client.put("gone", "v");
    client.resend(RetryingStoreClient.putting("gone", null));
    store.close();
    use(open());
    assertThat(client.get("kept")).contains(new Store.Entry("kept", "v", kept));
    assertThat(client.put("next", "v")).isEqualTo(kept + 3);
  }

  @Test
  void historyIsBounded() {
    long old = client.put("k", "v");
    IntStream.range(0, 20).forEach(i -> client.put("k", "x".repeat(256 * 1024)));
    RetryingStoreClient.awaitFailure(() -> store.scan("", null, 10, old), "compacted");
  }

  @Test
  void callsEndWithACauseWhileItsThreadIsStuck() throws Exception {
    CompletableFuture<Void> stuck = new CompletableFuture<>();
    CompletableFuture<Void> release = new CompletableFuture<>();
    store.watch(
        "",
        client.put("k", "v") + 1000,
        new Store.Watcher() {
          @Override
          public void changed(List<Store.Change> changes) {}

          @Override
          public void broken(String cause) {
            stuck.complete(null);
            release.join();
          }
        });
    try {
      stuck.get(60, TimeUnit.SECONDS);
      CompletableFuture<CommitResult> commit =
          store.commit(RetryingStoreClient.putting("k", "late"));
      RetryingStoreClient.awaitFailure(() -> store.get("k"), "no answer in time");
      assertThat(commit.get(60, TimeUnit.SECONDS)).isInstanceOf(CommitResult.Unknown.class);
    } finally {
      release.complete(null);
    }
  }

  @Test
  void aClosedStoreSaysSo() {
    RecordingWatcher watcher = new RecordingWatcher();
    store.watch("", client.put("k", "v"), watcher);
    store.close();
    assertThat(watcher.awaitBreak()).contains("closed");
    RetryingStoreClient.awaitFailure(() -> store.get("k"), "closed");
    assertThat(store.commit(RetryingStoreClient.putting("k", "v")).join())
        .isInstanceOf(CommitResult.Unknown.class);
  }
}
