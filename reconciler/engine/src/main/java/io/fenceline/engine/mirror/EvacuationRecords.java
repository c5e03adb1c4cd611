package io.fenceline.engine.mirror;

import io.fenceline.core.evacuation.Evacuation;
import io.fenceline.core.evacuation.EvacuationManifest;
import io.fenceline.core.evacuation.EvacuationStatus;
import io.fenceline.core.evacuation.PlanResult;
import io.fenceline.engine.port.Store;
import io.fenceline.engine.store.StoreKeys;
import io.fenceline.engine.store.Stored;
import io.fenceline.model.command.OperationId;
import io.fenceline.model.plan.PlanName;
import java.time.Duration;
import java.util.Collections;
import java.util.Comparator;
import java.util.HashMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.ConcurrentNavigableMap;
import java.util.concurrent.ConcurrentSkipListMap;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * The evacuations in the mirror. Each has a head record, the pages of its manifest, and a result
 * for each plan. The site loop writes, and any thread may read.
 */
public final class EvacuationRecords {
  private static final int MAX_ENDED_REMEMBERED = 1000;

  private final Map<String, Seen<Evacuation>> heads = new ConcurrentSkipListMap<>();
  private final ConcurrentNavigableMap<String, Seen<EvacuationManifest>> pages =
      new ConcurrentSkipListMap<>();
  private final Map<OperationId, Map<PlanName, Seen<PlanResult>>> results =
      new ConcurrentHashMap<>();
  private final Set<OperationId> ended = new LinkedHashSet<>();
  private final Set<OperationId> reopenedByRollback = ConcurrentHashMap.newKeySet();

  /** The newest first. */
  public List<Seen<Evacuation>> all() {
    return heads.values().stream()
        .sorted(Comparator.comparing((Seen<Evacuation> head) -> head.value().began()).reversed())
        .toList();
  }

  public Optional<Seen<Evacuation>> find(OperationId id) {
    return Optional.ofNullable(heads.get(id.value()));
  }

  public EvacuationManifest manifest(OperationId id) {
    String prefix = StoreKeys.manifest(id);
    return new EvacuationManifest(
        pages.subMap(prefix, prefix + Character.MAX_VALUE).values().stream()
            .flatMap(page -> page.value().lines().stream())
            .toList());
  }

  public Map<PlanName, Seen<PlanResult>> results(OperationId id) {
    return Collections.unmodifiableMap(results.getOrDefault(id, Map.of()));
  }

  /**
   * Whether this node saw an evacuation end that is open again, because the store was restored from
   * an earlier snapshot.
   */
  public boolean wasReopenedByRollback(OperationId id) {
    return reopenedByRollback.contains(id);
  }

  /** The manifest pages and plan results whose evacuation has been deleted. */
  public Stream<Stored<?>> orphans() {
    return Stream.<Seen<?>>concat(
            pages.values().stream(),
            results.values().stream().flatMap(records -> records.values().stream()))
        .<Stored<?>>map(Seen::stored)
        .filter(record -> find(StoreKeys.evacuationOf(record.key())).isEmpty());
  }

  /** The status of every evacuation, with its counts but without its list of plans. */
  public List<EvacuationStatus> summaries(long revision) {
    return all().stream().map(head -> status(head.value(), Long.MAX_VALUE, revision)).toList();
  }

  /**
   * The status of one evacuation, listing the plans whose results changed after a revision.
   * Revision 0 lists all plans.
   */
  public EvacuationStatus status(Evacuation evacuation, long changedAfter, long revision) {
    Map<PlanName, Seen<PlanResult>> records = new HashMap<>(results(evacuation.id()));
    return EvacuationStatus.of(
        evacuation,
        manifest(evacuation.id()),
        plan ->
            Optional.ofNullable(records.get(plan)).map(Seen::value).orElse(PlanResult.NOT_STARTED),
        plan -> {
          Seen<PlanResult> record = records.get(plan);
          return changedAfter == 0 || (record != null && record.stored().revision() > changedAfter);
        },
        revision);
  }

  /**
   * Applies the head records last, so that a reader on another thread who finds a head also finds
   * its manifest.
   */
  void apply(List<Store.Change> changes, Duration now) {
    for (Store.Change change : changes) {
      if (change.key().startsWith(StoreKeys.MANIFESTS)) {
        pages.compute(
            change.key(), (key, old) -> PlanEntry.seen(change, EvacuationManifest.class, now));
      } else if (change.key().startsWith(StoreKeys.EVACUATION_RESULTS)) {
        results.compute(StoreKeys.evacuationOf(change.key()), (id, old) -> with(old, change, now));
      }
    }
    changes.stream()
        .filter(change -> change.key().startsWith(StoreKeys.EVACUATIONS))
        .forEach(change -> applyHead(change, now));
  }

  private static @Nullable Map<PlanName, Seen<PlanResult>> with(
      @Nullable Map<PlanName, Seen<PlanResult>> old, Store.Change change, Duration now) {
    Map<PlanName, Seen<PlanResult>> records = old == null ? new ConcurrentHashMap<>() : old;
    records.compute(
        new PlanName(StoreKeys.lastSegment(change.key())),
        (plan, before) -> PlanEntry.seen(change, PlanResult.class, now));
    return records.isEmpty() ? null : records;
  }

  private void applyHead(Store.Change change, Duration now) {
    OperationId id = new OperationId(StoreKeys.lastSegment(change.key()));
    Seen<Evacuation> head = PlanEntry.seen(change, Evacuation.class, now);
    if (head == null || !head.value().state().isOpen()) {
      reopenedByRollback.remove(id);
      if (ended.add(id) && ended.size() > MAX_ENDED_REMEMBERED) {
        ended.remove(ended.iterator().next());
      }
    } else if (ended.contains(id)) {
      reopenedByRollback.add(id);
    }
    heads.compute(id.value(), (same, old) -> head);
  }
}
