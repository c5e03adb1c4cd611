package io.fenceline.engine.store;

import io.fenceline.model.plan.Plan;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;
import org.jspecify.annotations.Nullable;

/**
 * The version of each plan that was read last, with its text. A plan is half of its state's record
 * and hardly ever changes, so it is neither parsed nor written out again; and as Git's copy and the
 * state's are one object, comparing them costs nothing.
 */
final class KnownPlans {
  private static final String NAME = "{\"name\":\"";

  /** Twice what a repository may hold. */
  private static final int MOST_KEPT = 40_000;

  /** A plan, and the part of a record that reads as it. The mirror keeps Git's records anyway. */
  record Known(Plan plan, String record, int offset, int length) {}

  private final Map<String, Known> byName = new ConcurrentHashMap<>();

  /** The plan whose text stands at an offset of a record, if it is a known one. */
  @Nullable Known at(String record, int offset) {
    int name = offset + NAME.length();
    int end = record.startsWith(NAME, offset) ? record.indexOf('"', name) : -1;
    Known known = end < 0 ? null : byName.get(record.substring(name, end));
    return known != null
            && record.regionMatches(offset, known.record(), known.offset(), known.length())
        ? known
        : null;
  }

  /** Remembers a plan that was read from an offset, if this build would have written it so. */
  void learn(Plan plan, String record, int offset) {
    String text = PlainRecords.TERSE.writeValueAsString(plan);
    if (record.startsWith(text, offset)) {
      if (byName.size() >= MOST_KEPT) {
        byName.clear();
      }
      keep(new Known(plan, record, offset, text.length()));
    }
  }

  void keep(Known known) {
    byName.put(known.plan().name().value(), known);
  }

  @SuppressWarnings("ReferenceEquality") // Comparing values would cost as much as writing them.
  String textOf(Plan plan) {
    Known known = byName.get(plan.name().value());
    return known != null && known.plan() == plan
        ? known.record().substring(known.offset(), known.offset() + known.length())
        : PlainRecords.TERSE.writeValueAsString(plan);
  }
}
