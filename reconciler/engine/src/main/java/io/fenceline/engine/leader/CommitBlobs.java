package io.fenceline.engine.leader;

import io.fenceline.engine.store.RecordCodec;
import io.fenceline.engine.store.Sha256;
import io.fenceline.engine.store.SourceRecord;
import io.fenceline.model.plan.Plan;
import io.fenceline.model.plan.PlanName;
import java.util.IdentityHashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.TreeMap;

/**
 * Turns a commit's plans into content-addressed blobs, so that one pointer accepts all of them, and
 * a small change to a large repository writes little.
 */
final class CommitBlobs {
  private static final int PAGE_COUNT = 64;

  /** The source hands over the same object for as long as a plan's file is unchanged. */
  private IdentityHashMap<Plan, String> lastHashes = new IdentityHashMap<>();

  /**
   * One commit.
   *
   * @param missing by hash, the blobs that the store must be given
   */
  record Blobs(List<String> pages, Map<String, String> missing) {}

  Blobs of(List<Plan> plans, Set<String> stored) {
    Map<String, String> missing = new TreeMap<>();
    Map<Integer, Map<PlanName, String>> pages = new TreeMap<>();
    IdentityHashMap<Plan, String> hashes = new IdentityHashMap<>(plans.size());
    for (Plan plan : plans) {
      String last = lastHashes.get(plan);
      String hash = last != null && stored.contains(last) ? last : add(missing, plan);
      hashes.put(plan, hash);
      pages
          .computeIfAbsent(
              Math.floorMod(plan.name().value().hashCode(), PAGE_COUNT), page -> new TreeMap<>())
          .put(plan.name(), hash);
    }
    lastHashes = hashes;
    List<String> pageHashes =
        pages.values().stream().map(page -> add(missing, new SourceRecord.Page(page))).toList();
    missing.keySet().removeIf(stored::contains);
    return new Blobs(pageHashes, missing);
  }

  private static String add(Map<String, String> blobs, Object value) {
    String text = RecordCodec.encode(value);
    String hash = Sha256.of(text);
    blobs.put(hash, text);
    return hash;
  }
}
