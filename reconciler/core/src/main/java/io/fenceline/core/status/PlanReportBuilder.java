package io.fenceline.core.status;

import io.fenceline.core.drill.DrillFindings;
import io.fenceline.core.status.OperationReport.Debt;
import io.fenceline.core.status.OperationReport.Entry;
import io.fenceline.core.status.OperationReport.Outcome;
import io.fenceline.core.status.PlanReport.Gap;
import io.fenceline.model.command.OperationId;
import io.fenceline.model.plan.PlanName;
import io.fenceline.model.state.HistoryEntry;
import io.fenceline.model.state.HistoryEntry.Event;
import java.time.Instant;
import java.util.ArrayList;
import java.util.Collections;
import java.util.EnumSet;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.Set;
import java.util.function.Predicate;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * Builds one plan's part of an audit report. The report route adds the plan's history page by page,
 * newest first as the store gives it, and then calls {@link #build}.
 */
public final class PlanReportBuilder {
  /** These are most of a history and no report shows them, so they are not kept in memory. */
  private static final Set<Event> ROUTINE_EVENTS =
      EnumSet.of(
          Event.PROGRESS, Event.SHIELD_RAISED, Event.SHIELD_LOWERED, Event.ARMED, Event.DISARMED);

  private final PlanName plan;
  private final ReportScope scope;
  private final List<HistoryEntry> history = new ArrayList<>();
  private @Nullable HistoryEntry oldest;
  private @Nullable String unreadable;

  public PlanReportBuilder(PlanName plan, ReportScope scope) {
    this.plan = plan;
    this.scope = scope;
  }

  public void addOlder(List<HistoryEntry> newestFirst) {
    for (HistoryEntry entry : newestFirst) {
      oldest = entry;
      if (!ROUTINE_EVENTS.contains(entry.event())) {
        history.add(entry);
      }
    }
  }

  /** Records that the rest of the history could not be read. */
  public void markUnreadable(String cause) {
    unreadable = cause;
  }

  /** Builds the report. Call it only once. */
  public PlanReport build() {
    Collections.reverse(history);
    List<OperationReport> operations =
        operations().stream().map(this::operation).filter(scope::includes).toList();
    List<Entry> events =
        history.stream()
            .filter(entry -> scope.coversOnlyAPeriod() && entry.operation() == null)
            .filter(entry -> scope.overlaps(entry.at(), entry.at()))
            .map(Entry::of)
            .toList();
    return new PlanReport(plan, operations, events, gaps(operations));
  }

  /**
   * The indexes of each operation's entries. An evacuation that retries a plan uses its id again,
   * so each STARTED entry begins a new operation.
   */
  private List<List<Integer>> operations() {
    List<List<Integer>> all = new ArrayList<>();
    Map<OperationId, List<Integer>> latest = new HashMap<>();
    for (int index = 0; index < history.size(); index++) {
      OperationId id = history.get(index).operation();
      if (id != null && (scope.operation() == null || id.equals(scope.operation()))) {
        List<Integer> indexes = latest.get(id);
        if (indexes == null || history.get(index).event() == Event.STARTED) {
          indexes = new ArrayList<>();
          latest.put(id, indexes);
          all.add(indexes);
        }
        indexes.add(index);
      }
    }
    return all;
  }

  private OperationReport operation(List<Integer> indexes) {
    List<HistoryEntry> own = indexes.stream().map(history::get).toList();
    HistoryEntry first = own.get(0);
    Optional<HistoryEntry> end = own.stream().filter(is(Event.COMPLETED, Event.FAILED)).findFirst();
    HistoryEntry last = end.orElse(own.get(own.size() - 1));
    Optional<HistoryEntry> grant = own.stream().filter(is(Event.GRANTED)).findFirst();
    return new OperationReport(
        Objects.requireNonNull(first.operation()),
        first.message(),
        first.who(),
        first.why(),
        own.stream().map(HistoryEntry::tag).filter(tag -> !tag.isEmpty()).distinct().toList(),
        own.stream().map(HistoryEntry::commit).distinct().toList(),
        first.at(),
        end.map(HistoryEntry::at).orElse(null),
        reachesCreation() || beginsAnOperation(first),
        end.map(PlanReportBuilder::outcome).orElse(Outcome.UNFINISHED),
        last.message(),
        grant.map(HistoryEntry::site).orElse(null),
        grant.orElse(last).generation(),
        indexesOf(Event.REVOKED, indexes)
            .findFirst()
            .map(index -> Outage.around(history, index))
            .orElse(null),
        grant.map(HistoryEntry::milestone).map(mark -> mark.dataAtRisk()).orElse(null),
        steps(own, PlanReportBuilder::containsProof),
        steps(own, is(Event.ATTESTED, Event.DECOMMISSIONED)),
        steps(own, is(Event.DATA_LOSS_ACCEPTED, Event.RELAXED)),
        indexesOf(Event.DEBT_RECORDED, indexes).map(this::debt).toList(),
        steps(own, is(Event.BLOCKED, Event.PROMOTION_STUCK)),
        end.map(HistoryEntry::drill).orElse(null));
  }

  private static Outcome outcome(HistoryEntry end) {
    if (DrillFindings.isCancellation(end)) {
      return Outcome.CANCELLED;
    }
    return end.event() == Event.COMPLETED ? Outcome.COMPLETED : Outcome.FAILED;
  }

  /**
   * Whether this can be an operation's first entry, so that its start was not trimmed. A command
   * that ends at once, such as a pause, has only a COMPLETED entry. That of a longer operation
   * differs from it by having readings or a milestone.
   */
  private static boolean beginsAnOperation(HistoryEntry entry) {
    return is(Event.STARTED, Event.DECOMMISSIONED, Event.RELAXED).test(entry)
        || (entry.event() == Event.COMPLETED
            && entry.evidence().isEmpty()
            && entry.drill() == null
            && entry.milestone() == null);
  }

  private static boolean containsProof(HistoryEntry entry) {
    return is(Event.FENCED, Event.GRANTED).test(entry)
        || (is(Event.COMPLETED, Event.FAILED, Event.DEBT_CLEARED).test(entry)
            && !entry.evidence().isEmpty());
  }

  private Debt debt(int index) {
    HistoryEntry recorded = history.get(index);
    return new Debt(
        Entry.of(recorded),
        history.subList(index, history.size()).stream()
            .filter(is(Event.DEBT_CLEARED))
            .filter(entry -> Objects.equals(entry.site(), recorded.site()))
            .findFirst()
            .map(Entry::of)
            .orElse(null));
  }

  private List<Gap> gaps(List<OperationReport> operations) {
    List<Gap> gaps = new ArrayList<>();
    if (unreadable != null) {
      gaps.add(new Gap(Gap.Kind.UNREADABLE, null, "its history could not be read: " + unreadable));
    } else if (oldest == null) {
      gaps.add(new Gap(Gap.Kind.UNREADABLE, null, "the store has no history of it"));
    } else if (!reachesCreation()
        && (periodStartsBy(oldest.at())
            || operations.stream().anyMatch(operation -> !operation.fromItsStart()))) {
      gaps.add(new Gap(Gap.Kind.TRIMMED, oldest.at(), "its older history was trimmed"));
    }
    history.stream()
        .filter(is(Event.FROZEN))
        .map(HistoryEntry::at)
        .reduce((earlier, later) -> later)
        .filter(this::periodStartsBy)
        .map(at -> new Gap(Gap.Kind.STORE_LOST, at, "the store was lost or restored"))
        .ifPresent(gaps::add);
    return gaps;
  }

  private boolean reachesCreation() {
    return oldest != null && oldest.event() == Event.CREATED;
  }

  private boolean periodStartsBy(Instant moment) {
    return scope.since() == null || !moment.isBefore(scope.since());
  }

  private Stream<Integer> indexesOf(Event event, List<Integer> indexes) {
    return indexes.stream().filter(index -> history.get(index).event() == event);
  }

  private static List<Entry> steps(List<HistoryEntry> entries, Predicate<HistoryEntry> wanted) {
    return entries.stream().filter(wanted).map(Entry::of).toList();
  }

  private static Predicate<HistoryEntry> is(Event... events) {
    return entry -> List.of(events).contains(entry.event());
  }
}
