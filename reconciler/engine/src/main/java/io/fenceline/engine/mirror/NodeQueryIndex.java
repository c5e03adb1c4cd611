package io.fenceline.engine.mirror;

import io.fenceline.engine.port.Store;
import io.fenceline.engine.store.NodeQuery;
import io.fenceline.engine.store.StoreKeys;
import java.time.Duration;
import java.util.Collections;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.ConcurrentSkipListMap;
import java.util.stream.Stream;

/** The open node queries, and the answers that nobody has collected yet, by id. */
public final class NodeQueryIndex {
  private final Map<String, Seen<NodeQuery>> open = new ConcurrentSkipListMap<>();
  private final Map<String, Seen<NodeQuery.Answer>> answers = new ConcurrentSkipListMap<>();

  static boolean covers(String key) {
    return key.startsWith(StoreKeys.QUERIES) || key.startsWith(StoreKeys.ANSWERS);
  }

  public Map<String, Seen<NodeQuery>> open() {
    return Collections.unmodifiableMap(open);
  }

  public Optional<Seen<NodeQuery.Answer>> answer(String id) {
    return Optional.ofNullable(answers.get(id));
  }

  public Stream<Seen<?>> all() {
    return Stream.concat(open.values().stream(), answers.values().stream());
  }

  void apply(Store.Change change, Duration now) {
    String id = StoreKeys.lastSegment(change.key());
    if (change.key().startsWith(StoreKeys.QUERIES)) {
      open.compute(id, (same, old) -> PlanEntry.seen(change, NodeQuery.class, now));
    } else {
      answers.compute(id, (same, old) -> PlanEntry.seen(change, NodeQuery.Answer.class, now));
    }
  }
}
