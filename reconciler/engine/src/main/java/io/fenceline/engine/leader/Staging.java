package io.fenceline.engine.leader;

import io.fenceline.core.plan.Plan;
import io.fenceline.core.plan.PlanName;
import io.fenceline.engine.records.Codec;
import io.fenceline.engine.records.Sha256;
import io.fenceline.engine.records.SourceRecord;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;

/**
 * A commit's plans as content-addressed blobs, so that one pointer accepts all of them, and a small
 * change to a large repository writes little.
 *
 * @param blobs by hash
 */
record Staging(List<String> pages, Map<String, String> blobs) {
  private static final int PAGES = 64;

  static Staging of(List<Plan> plans) {
    Map<String, String> blobs = new TreeMap<>();
    Map<Integer, Map<PlanName, String>> pages = new TreeMap<>();
    for (Plan plan : plans) {
      pages
          .computeIfAbsent(
              Math.floorMod(plan.name().value().hashCode(), PAGES), page -> new TreeMap<>())
          .put(plan.name(), add(blobs, plan));
    }
    return new Staging(
        pages.values().stream().map(page -> add(blobs, new SourceRecord.Page(page))).toList(),
        blobs);
  }

  private static String add(Map<String, String> blobs, Object value) {
    String text = Codec.encode(value);
    String hash = Sha256.of(text);
    blobs.put(hash, text);
    return hash;
  }
}
