package io.fenceline.stores;

import static org.assertj.core.api.Assertions.assertThat;

import io.fenceline.engine.port.Store;
import io.fenceline.sim.store.MemoryStore;
import java.util.ArrayList;
import java.util.List;
import org.junit.jupiter.api.Test;

class MemoryStoreTest extends StoreContract {
  private final MemoryStore memory = new MemoryStore();

  @Override
  Store open() {
    return memory;
  }

  @Override
  void compact(long revision) {
    memory.compact(revision).join();
  }

  @Test
  void aWatcherThatCommitsIsStillCalledInOrder() {
    List<String> seen = new ArrayList<>();
    memory.watch(
        "",
        memory.revision(),
        new Store.Watcher() {
          @Override
          public void changed(List<Store.Change> changes) {
            if (changes.get(0).key().equals("first")) {
              client.resend(RetryingStoreClient.putting("second", "v"));
            }
            seen.add(changes.get(0).key());
          }

          @Override
          public void broken(String cause) {
            seen.add(cause);
          }
        });
    client.resend(RetryingStoreClient.putting("first", "v"));
    assertThat(seen).containsExactly("first", "second");
    assertThat(memory.entries()).map(Store.Entry::key).containsExactly("first", "second");
  }
}
