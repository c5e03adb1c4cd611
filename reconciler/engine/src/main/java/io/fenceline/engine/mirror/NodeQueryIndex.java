package io.fenceline.engine.mirror;

import io.fenceline.engine.port.Store;
import io.fenceline.engine.store.Exam;
import io.fenceline.engine.store.NodeQuery;
import io.fenceline.engine.store.StoreKeys;
import io.fenceline.engine.store.Stored;
import java.time.Duration;
import java.util.Collections;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.ConcurrentSkipListMap;
import java.util.stream.Stream;

/** The open surveys and exams, and the results of the recent ones, by id. */
public final class NodeQueryIndex {
  private final Map<String, Seen<NodeQuery>> open = new ConcurrentSkipListMap<>();
  private final Map<String, Seen<NodeQuery.Result>> results = new ConcurrentSkipListMap<>();
  private final Map<String, Seen<Exam>> exams = new ConcurrentSkipListMap<>();
  private final Map<String, Seen<Exam.Result>> examResults = new ConcurrentSkipListMap<>();

  static boolean holds(String key) {
    return key.startsWith(StoreKeys.SURVEYS)
        || key.startsWith(StoreKeys.SURVEY_RESULTS)
        || key.startsWith(StoreKeys.EXAMS)
        || key.startsWith(StoreKeys.EXAM_RESULTS);
  }

  public Map<String, Seen<NodeQuery>> open() {
    return Collections.unmodifiableMap(open);
  }

  public Optional<NodeQuery.Result> result(String id) {
    return Optional.ofNullable(results.get(id)).map(Seen::value);
  }

  public Map<String, Seen<Exam>> exams() {
    return Collections.unmodifiableMap(exams);
  }

  public Optional<Seen<Exam.Result>> examResult(String id) {
    return Optional.ofNullable(examResults.get(id));
  }

  public Stream<Seen<?>> all() {
    return Stream.of(open, results, exams, examResults).flatMap(kind -> kind.values().stream());
  }

  void apply(Store.Change change, Duration now) {
    if (change.key().startsWith(StoreKeys.SURVEYS)) {
      put(open, change, NodeQuery.class, now);
    } else if (change.key().startsWith(StoreKeys.EXAMS)) {
      put(exams, change, Exam.class, now);
    } else if (change.key().startsWith(StoreKeys.EXAM_RESULTS)) {
      put(examResults, change, Exam.Result.class, now);
    } else {
      put(results, change, NodeQuery.Result.class, now);
    }
  }

  private static <T> void put(
      Map<String, Seen<T>> into, Store.Change change, Class<T> type, Duration now) {
    Stored<T> stored = Mirror.decode(change, type);
    into.compute(
        StoreKeys.lastSegment(change.key()),
        (id, old) -> stored == null ? null : new Seen<>(stored, now));
  }
}
