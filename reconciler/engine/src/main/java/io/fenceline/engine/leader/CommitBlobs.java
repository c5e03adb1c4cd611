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
 * Turns a Git commit's plans into blobs that are named by their hashes, and pages that list those.
 * A commit too large for one transaction can then be accepted by writing one record, and a small
 * change to a large repository writes only a few blobs.
 */
final class CommitBlobs {
  private static final int PAGE_COUNT = 64;

  /**
   * Saves encoding every plan for each commit. The plan source returns the same object for as long
   * as a plan's file is unchanged.
   */
  private IdentityHashMap<Plan, String> lastHashes = new IdentityHashMap<>();

  /**
   * The blobs of one commit.
   *
   * @param pages the hashes of its pages
   * @param missing by hash, the text of the blobs that still have to be written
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
