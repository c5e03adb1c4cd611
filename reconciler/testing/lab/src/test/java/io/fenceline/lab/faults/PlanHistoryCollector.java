package io.fenceline.lab.faults;

import static io.fenceline.lab.sites.Lab.PLAN;

import io.fenceline.engine.api.NodeApi.HistoryPage;
import io.fenceline.lab.faults.Event.Grant;
import io.fenceline.lab.faults.Event.Grant.Basis;
import io.fenceline.lab.faults.Event.Intervention;
import io.fenceline.lab.support.Api;
import io.fenceline.model.state.HistoryEntry;
import io.fenceline.model.state.Tick;
import java.io.UncheckedIOException;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.Objects;
import java.util.Optional;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.Stream;

/** The plan's own history, kept whole however little of it the store retains. */
final class PlanHistoryCollector {
  private static final Duration TIMEOUT = Duration.ofSeconds(5);
  private static final Pattern AUTOMATIC = Pattern.compile("automatic failover from (\\w+)");

  private final StatusPollers pollers;
  private final List<HistoryEntry> entries = new ArrayList<>();

  PlanHistoryCollector(StatusPollers pollers) {
    this.pollers = pollers;
  }

  /** Returns whether a node answered. */
  boolean catchUp() {
    Optional<Api> api = pollers.latest().map(view -> view.node().api().within(TIMEOUT));
    try {
      return api.isPresent() && read(api.get());
    } catch (UncheckedIOException silent) {
      return false;
    }
  }

  /** The oldest first. */
  List<HistoryEntry> entries() {
    return List.copyOf(entries);
  }

  /** What the command line would print, had it waited for an operation that failed. */
  Optional<String> failureOf(String operation) {
    return of(HistoryEntry.Event.FAILED)
        .filter(entry -> operation.equals(Objects.toString(entry.operation())))
        .map(HistoryEntry::message)
        .findFirst();
  }

  List<Grant> grants() {
    return of(HistoryEntry.Event.GRANTED)
        .map(it -> new Grant(it.generation().value(), String.valueOf(it.site()), basis(it)))
        .toList();
  }

  /** Those that only the nodes see. The lab sees each power cut for itself. */
  List<Intervention> interventions(Recorder recorder) {
    List<Intervention> found = new ArrayList<>();
    for (HistoryEntry entry : entries) {
      long at = recorder.timeOf(entry.at());
      Matcher automatic = AUTOMATIC.matcher(entry.message());
      if (entry.event() == HistoryEntry.Event.STARTED && automatic.lookingAt()) {
        found.add(new Intervention(Intervention.Kind.AUTOMATIC_FAILOVER, automatic.group(1), at));
      } else if (entry.event() == HistoryEntry.Event.SELF_FENCED) {
        found.add(new Intervention(Intervention.Kind.SELF_FENCE, String.valueOf(entry.site()), at));
      }
    }
    return found;
  }

  private Basis basis(HistoryEntry grant) {
    if (within(grant, HistoryEntry.Event.STARTED)
        .anyMatch(start -> start.message().equals("planned failover to " + grant.site()))) {
      return Basis.PLANNED;
    }
    if (within(grant, HistoryEntry.Event.ATTESTED)
        .anyMatch(it -> !it.site().equals(grant.site()))) {
      return Basis.ATTESTED;
    }
    return within(grant, HistoryEntry.Event.DEBT_RECORDED)
            .anyMatch(debt -> debt.message().contains("self-fence"))
        ? Basis.BACKED
        : Basis.PROVEN;
  }

  private Stream<HistoryEntry> within(HistoryEntry grant, HistoryEntry.Event event) {
    return of(event)
        .filter(entry -> Objects.equals(entry.operation(), grant.operation()))
        .filter(entry -> grant.tick().isAtLeast(entry.tick()));
  }

  private Stream<HistoryEntry> of(HistoryEntry.Event event) {
    return entries.stream().filter(entry -> entry.event() == event);
  }

  private boolean read(Api api) {
    Tick known = entries.isEmpty() ? Tick.ZERO : entries.get(entries.size() - 1).tick();
    List<HistoryEntry> newestFirst = new ArrayList<>();
    for (String before = ""; ; ) {
      Api.Answer answer = api.get(Api.PLANS + PLAN + "/history?limit=50" + before);
      if (answer.status() != 200) {
        return false;
      }
      HistoryPage page = answer.as(HistoryPage.class);
      page.items().stream().filter(entry -> known.isBefore(entry.tick())).forEach(newestFirst::add);
      if (page.next() == null || !known.isBefore(page.next())) {
        Collections.reverse(newestFirst);
        entries.addAll(newestFirst);
        return true;
      }
      before = "&before=" + page.next();
    }
  }
}
