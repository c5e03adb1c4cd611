package io.fenceline.stores.sqlite;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.fenceline.engine.port.CommitResult;
import io.fenceline.engine.port.Store.Change;
import io.fenceline.engine.port.Store.Entry;
import io.fenceline.engine.port.Store.Page;
import io.fenceline.engine.port.Transaction;
import java.io.IOException;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Comparator;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** Guarded commits and reads of the recent past, over a database that holds only the present. */
final class RevisionedDatabase {
  private static final int MAX_PAGE = 128;
  private static final Comparator<String> BYTE_ORDER =
      (a, b) -> Arrays.compareUnsigned(a.getBytes(UTF_8), b.getBytes(UTF_8));

  private final SqliteDatabase database;
  private final RecentRevisions recent = new RecentRevisions();

  RevisionedDatabase(SqliteDatabase database) {
    this.database = database;
  }

  /**
   * Reads the revision from the file, because a write that reported an error may have been applied
   * all the same.
   */
  long head() throws SQLException {
    long stored = database.revision();
    if (stored != recent.head()) {
      recent.restartAt(stored);
    }
    return stored;
  }

  List<Change> changesAfter(long revision, String prefix) throws SQLException {
    return undoableChangesAfter(revision, prefix).stream()
        .map(RecentRevisions.UndoableChange::change)
        .toList();
  }

  Page scan(String prefix, @Nullable String afterKey, int limit, long revision)
      throws SQLException {
    long asOf = revision == 0 ? head() : revision;
    Map<String, Optional<Entry>> then = new HashMap<>();
    for (RecentRevisions.UndoableChange undoableChange : undoableChangesAfter(asOf, prefix)) {
      String key = undoableChange.change().key();
      if (afterKey == null || BYTE_ORDER.compare(key, afterKey) > 0) {
        then.putIfAbsent(key, Optional.ofNullable(undoableChange.before()));
      }
    }
    int size = Math.min(limit, MAX_PAGE);
    // Enough rows to fill the page and see past it, even if every changed key is among them.
    Stream<Entry> unchanged =
        database.range(prefix, afterKey, size + 1 + then.size()).stream()
            .filter(entry -> !then.containsKey(entry.key()));
    List<Entry> entries =
        Stream.concat(unchanged, then.values().stream().flatMap(Optional::stream))
            .sorted(Comparator.comparing(Entry::key, BYTE_ORDER))
            .toList();
    return new Page(entries.stream().limit(size).toList(), entries.size() > size, asOf);
  }

  /** Commits each transaction in turn, at a revision of its own, under one sync. */
  List<CommitResult> commit(List<Transaction> group) throws SQLException, IOException {
    long start = head();
    List<CommitResult> results = new ArrayList<>();
    List<List<RecentRevisions.UndoableChange>> written = new ArrayList<>();
    database.transact(
        () -> {
          results.clear();
          written.clear();
          for (Transaction transaction : group) {
            if (!guardsHold(transaction)) {
              results.add(new CommitResult.Conflict());
              continue;
            }
            List<RecentRevisions.UndoableChange> steps =
                apply(transaction, start + written.size() + 1);
            if (!steps.isEmpty()) {
              written.add(steps);
            }
            results.add(new CommitResult.Committed(start + written.size()));
          }
          return start + written.size();
        });
    written.forEach(recent::append);
    return results;
  }

  private List<RecentRevisions.UndoableChange> undoableChangesAfter(long revision, String prefix)
      throws SQLException {
    long head = head();
    if (!recent.reaches(revision)) {
      throw new SQLException(
          "revision " + revision + (revision > head ? " is in the future" : " is compacted"));
    }
    return recent.after(revision, prefix);
  }

  private boolean guardsHold(Transaction transaction) throws SQLException {
    for (Transaction.Guard guard : transaction.guards()) {
      Optional<Entry> entry = database.get(guard.key());
      boolean holds =
          guard instanceof Transaction.RevisionIs is
              ? entry.map(Entry::revision).orElse(0L) == is.revision()
              : entry.map(Entry::value).equals(Optional.of(((Transaction.ValueIs) guard).value()));
      if (!holds) {
        return false;
      }
    }
    return true;
  }

  private List<RecentRevisions.UndoableChange> apply(Transaction transaction, long revision)
      throws SQLException {
    List<RecentRevisions.UndoableChange> steps = new ArrayList<>();
    for (Transaction.Write write : transaction.writes()) {
      Entry before = database.get(write.key()).orElse(null);
      if (before != null || write.value() != null) {
        database.apply(write, revision);
        steps.add(
            new RecentRevisions.UndoableChange(
                new Change(write.key(), write.value(), revision), before));
      }
    }
    return steps;
  }
}
