package io.fenceline.stores.sqlite;

import io.fenceline.engine.port.Store.Change;
import io.fenceline.engine.port.Store.Entry;
import java.util.List;
import java.util.NavigableMap;
import java.util.TreeMap;
import org.jspecify.annotations.Nullable;

/** The latest revisions: replayed for a watch that starts late, undone for a scan of the past. */
final class RecentRevisions {
  static final int MAX_REVISIONS = 10_000;
  static final long MAX_CHARACTERS = 8L << 20;

  /** What the objects around a change's text are counted as. */
  private static final int OVERHEAD = 200;

  /** A change, and the entry that it replaced. */
  record UndoableChange(Change change, @Nullable Entry before) {
    long characters() {
      return OVERHEAD
          + 2L * change.key().length()
          + (change.value() == null ? 0 : change.value().length())
          + (before == null ? 0 : before.value().length());
    }
  }

  private final NavigableMap<Long, List<UndoableChange>> revisions = new TreeMap<>();
  private long head;
  private long characters;

  long head() {
    return head;
  }

  void restartAt(long revision) {
    revisions.clear();
    characters = 0;
    head = revision;
  }

  void append(List<UndoableChange> revision) {
    revisions.put(++head, revision);
    characters += characters(revision);
    while (revisions.size() > MAX_REVISIONS || characters > MAX_CHARACTERS) {
      characters -= characters(revisions.pollFirstEntry().getValue());
    }
  }

  /** Whether every step after this revision is here. */
  boolean reaches(long revision) {
    return head - revisions.size() <= revision && revision <= head;
  }

  /** Oldest first. */
  List<UndoableChange> after(long revision, String prefix) {
    return revisions.tailMap(revision, false).values().stream()
        .flatMap(List::stream)
        .filter(undoableChange -> undoableChange.change().key().startsWith(prefix))
        .toList();
  }

  private static long characters(List<UndoableChange> revision) {
    return revision.stream().mapToLong(UndoableChange::characters).sum();
  }
}
