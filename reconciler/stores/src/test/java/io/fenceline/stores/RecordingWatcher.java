package io.fenceline.stores;

import io.fenceline.engine.port.Store;
import io.fenceline.engine.port.Store.Change;
import java.util.List;
import java.util.concurrent.CopyOnWriteArrayList;

/** Keeps what a watch reports. */
final class RecordingWatcher implements Store.Watcher {
  final List<List<Change>> batches = new CopyOnWriteArrayList<>();
  final List<String> causes = new CopyOnWriteArrayList<>();

  /**
   * Watches until a revision has been seen, starting over if a stalled machine breaks the watch.
   */
  static RecordingWatcher until(Store store, String prefix, long after, long last) {
    return RetryingStoreClient.eventually()
        .until(
            () -> {
              RecordingWatcher watcher = new RecordingWatcher();
              store.watch(prefix, after, watcher);
              watcher.awaitRevisionOrBreak(last);
              return watcher;
            },
            watcher -> watcher.saw(last));
  }

  @Override
  public void changed(List<Change> changes) {
    batches.add(changes);
  }

  @Override
  public void broken(String cause) {
    causes.add(cause);
  }

  List<Change> changes() {
    return batches.stream().flatMap(List::stream).toList();
  }

  boolean saw(long revision) {
    return changes().stream().anyMatch(change -> change.revision() == revision);
  }

  void awaitRevisionOrBreak(long revision) {
    RetryingStoreClient.eventually().until(() -> saw(revision) || !causes.isEmpty());
  }

  String awaitBreak() {
    RetryingStoreClient.eventually().until(() -> !causes.isEmpty());
    return causes.get(0);
  }
}
