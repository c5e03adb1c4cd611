package io.fenceline.engine.backup;

import io.fenceline.engine.api.BackupLines;
import io.fenceline.engine.port.Store;
import io.fenceline.engine.store.Json;
import io.fenceline.engine.store.PlanStateRecord;
import io.fenceline.engine.store.RecordCodec;
import io.fenceline.engine.store.StoreKeys;
import io.fenceline.engine.store.StoreRecord;
import io.fenceline.engine.support.Loop;
import io.fenceline.model.plan.PlanName;
import io.fenceline.model.state.PlanState;
import io.fenceline.model.state.Tick;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Deque;
import java.util.List;
import java.util.Map;
import java.util.NavigableMap;
import java.util.Optional;
import java.util.TreeMap;
import java.util.concurrent.CompletableFuture;
import org.jspecify.annotations.Nullable;

/**
 * Produces the lines of a backup, reading the store as the client asks for them. It writes nothing
 * to the store, so it works when etcd is full or there is no leader.
 */
public final class BackupWriter implements BackupLines {
  private static final int LINES_PER_BATCH = 128;

  private final StoreJob job;
  private final LineChecksum checksum = new LineChecksum();
  private final Deque<Store.Entry> live = new ArrayDeque<>();
  private final NavigableMap<PlanName, Tick> histories = new TreeMap<>();
  private volatile CompletableFuture<List<String>> nextBatch = new CompletableFuture<>();
  private Stage stage = Stage.HEADER;
  private @Nullable String lastKey;
  private long records;

  private enum Stage {
    HEADER,
    RECORDS,
    ENDED
  }

  public BackupWriter(Store store, Loop loop) {
    this.job = new StoreJob(store, loop, failure -> nextBatch.completeExceptionally(failure));
  }

  @Override
  public CompletableFuture<List<String>> next() {
    CompletableFuture<List<String>> batch = new CompletableFuture<>();
    nextBatch = batch;
    job.run(this::advance);
    return batch;
  }

  private void advance() {
    job.progressed();
    if (stage == Stage.HEADER) {
      // The live keys are read in one go, since their revision could be compacted while a slow
      // client downloads.
      job.scanAtOneRevision(StoreKeys.LIVE, this::begin);
    } else if (stage == Stage.ENDED) {
      nextBatch.complete(List.of());
    } else if (!live.isEmpty()) {
      List<Store.Entry> batch = new ArrayList<>();
      while (!live.isEmpty() && batch.size() < LINES_PER_BATCH) {
        batch.add(live.remove());
      }
      send(batch);
    } else if (!histories.isEmpty()) {
      readHistory(histories.firstKey(), histories.firstEntry().getValue());
    } else {
      stage = Stage.ENDED;
      nextBatch.complete(
          List.of(
              Json.MAPPER.writeValueAsString(
                  new BackupFormat.Trailer(records, checksum.finish()))));
    }
  }

  private void begin(Store.Page all) {
    Map<String, Store.Entry> found = new TreeMap<>();
    all.entries().forEach(entry -> found.put(entry.key(), entry));

    Store.Entry source = found.get(StoreKeys.SOURCE);
    if (source != null) {
      live.add(source);
    }
    for (Store.Entry entry : found.values()) {
      if (entry.key().startsWith(StoreKeys.PLAN_STATES)) {
        Store.Entry definition = found.get(StoreKeys.definition(StoreKeys.planOf(entry.key())));
        PlanState state = PlanStateRecord.read(entry, definition);
        Optional.ofNullable(definition).ifPresent(live::add);
        histories.put(state.plan().name(), state.tick());
        live.add(entry);
      } else if (source != null && entry.key().startsWith(StoreKeys.BLOBS)) {
        live.add(entry);
      } else if (entry.key().startsWith(StoreKeys.REVOCATIONS)) {
        // The tokens are left out. Restoring one could bring back a token that was revoked later.
        live.add(entry);
      }
    }
    String id =
        Optional.ofNullable(found.get(StoreKeys.STORE))
            .map(entry -> RecordCodec.decode(entry, StoreRecord.class).value().id())
            .orElse("");
    String header =
        Json.MAPPER.writeValueAsString(
            new BackupFormat.Header(
                BackupFormat.KIND, BackupFormat.FORMAT, id, all.revision(), job.wallClock()));
    checksum.add(header);
    stage = Stage.RECORDS;
    nextBatch.complete(List.of(header));
  }

  /**
   * Reads a page of history up to the tick of the saved state. It need not be read at the backup's
   * revision, because history records are never changed.
   */
  private void readHistory(PlanName plan, Tick upTo) {
    job.page(
        StoreKeys.history(plan),
        lastKey == null ? StoreKeys.history(plan, upTo.next()) : lastKey,
        0,
        page -> {
          lastKey = page.more() ? page.lastKey() : null;
          if (!page.more()) {
            histories.remove(plan);
          }
          if (page.entries().isEmpty()) {
            advance();
          } else {
            send(page.entries());
          }
        });
  }

  private void send(List<Store.Entry> entries) {
    List<String> lines =
        entries.stream()
            .map(entry -> BackupFormat.Item.of(entry.key(), entry.value()))
            .map(Json.MAPPER::writeValueAsString)
            .toList();
    lines.forEach(checksum::add);
    records += lines.size();
    nextBatch.complete(lines);
  }
}
