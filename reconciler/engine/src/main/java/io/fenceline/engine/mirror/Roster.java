package io.fenceline.engine.mirror;

import static java.util.Objects.requireNonNull;

import io.fenceline.core.evidence.Facts;
import io.fenceline.core.evidence.Toolkit;
import io.fenceline.core.plan.NodeName;
import io.fenceline.core.plan.PlanName;
import io.fenceline.core.state.Waymark;
import io.fenceline.engine.port.Store;
import io.fenceline.engine.port.Transaction;
import io.fenceline.engine.records.Keys;
import io.fenceline.engine.records.Leadership;
import io.fenceline.engine.records.Report;
import io.fenceline.engine.records.StoreRecord;
import io.fenceline.engine.records.Stored;
import io.fenceline.engine.support.Identity;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.Set;
import java.util.TreeMap;
import org.jspecify.annotations.Nullable;

/**
 * The nodes and their leader.
 *
 * @param store null until the first election
 * @param term holds for as long as that leadership does
 */
public record Roster(
    @Nullable Stored<StoreRecord> store,
    Map<NodeName, Sign> reports,
    @Nullable Stored<Leadership> leadership,
    Transaction.Guard term,
    Hearing hearing) {

  /** At the usual interval, these take {@link Facts#SILENT_AFTER}. */
  private static final int REPORTS_OF_SILENCE = 6;

  /** Lateness is passed on to the plans in steps of this, and not with every report. */
  private static final long LATENESS_STEP_SECONDS = 5;

  /**
   * A node's last report, and when it was first seen.
   *
   * @param heardAt on the {@link Hearing#clock}
   */
  public record Sign(Stored<Report> stored, Duration seenAt, Duration heardAt) {
    public Report value() {
      return stored.value();
    }
  }

  static Roster startingAt(Duration now, Duration reportEvery) {
    return new Roster(
        null,
        Map.of(),
        null,
        Stored.unchanged(Keys.LEADER, null),
        Hearing.startingAt(now, reportEvery));
  }

  /** Empty until the first election. */
  public String storeId() {
    return store == null ? "" : store.value().id();
  }

  public @Nullable Leadership leader() {
    return leadership == null ? null : leadership.value();
  }

  public Map<NodeName, Facts.NodeFacts> nodes(Duration now) {
    Map<NodeName, Facts.NodeFacts> nodes = new TreeMap<>();
    Duration heard = hearing.clock(now);
    reports.forEach(
        (name, seen) -> {
          Report report = seen.value();
          Duration silence = heard.minus(seen.heardAt());
          // The slower of the two decides, since this node's clock runs in steps of its own.
          Duration silentAfter =
              Collections.max(List.of(report.interval(), hearing.interval()))
                  .multipliedBy(REPORTS_OF_SILENCE);
          boolean mayLead = report.mayLead() && silence.compareTo(silentAfter) < 0;
          Set<String> drivers = report.drivers();
          nodes.put(
              name,
              new Facts.NodeFacts(
                  report.incarnation(),
                  silence,
                  silentAfter,
                  now.minus(seen.seenAt()),
                  report.checksLate(),
                  drivers == null ? null : new Toolkit(mayLead, drivers),
                  report.machine(),
                  Objects.requireNonNullElse(report.gateProblems(), Map.of())));
        });
    return nodes;
  }

  /** Whether one process of a node is still reporting. */
  public boolean isRunning(NodeName node, String incarnation, Duration now) {
    Facts.NodeFacts seen = nodes(now).get(node);
    return seen != null && seen.isLive() && seen.incarnation().equals(incarnation);
  }

  /** What the nodes have reported of a plan whose state they found behind their journals. */
  public List<Waymark> remembered(PlanName plan) {
    List<Waymark> marks = new ArrayList<>();
    for (Sign seen : reports.values()) {
      Optional.ofNullable(seen.value().remembered().get(plan)).ifPresent(marks::add);
    }
    return marks;
  }

  public Optional<String> halted(PlanName plan) {
    return Optional.ofNullable(leader())
        .map(leader -> reports.get(leader.node()))
        .map(seen -> seen.value().halted().get(plan));
  }

  /** Equal at two moments if no plan could decide differently because of the nodes. */
  List<Object> outlook(Duration now) {
    List<Object> outlook = new ArrayList<>(List.of(hearing.isCurrent(now), hearing.steadySince()));
    nodes(now)
        .forEach(
            (name, node) ->
                outlook.add(
                    List.of(
                        name,
                        node.incarnation(),
                        node.isLive(),
                        node.checksLate().toSeconds() / LATENESS_STEP_SECONDS,
                        requireNonNull(reports.get(name)).value().remembered())));
    return outlook;
  }

  Roster heardAs(Hearing other) {
    return new Roster(store, reports, leadership, term, other);
  }

  Roster afterStoreChange(Store.Change change) {
    return new Roster(Mirror.decode(change, StoreRecord.class), reports, leadership, term, hearing);
  }

  Roster afterLeaderChange(Store.Change change) {
    String value = change.value();
    return new Roster(
        store,
        reports,
        Mirror.decode(change, Leadership.class),
        value == null
            ? Stored.unchanged(Keys.LEADER, null)
            : new Transaction.ValueIs(Keys.LEADER, value),
        hearing);
  }

  Roster afterReport(Store.Change change, Identity self, Duration now) {
    NodeName node = new NodeName(Keys.lastPart(change.key()));
    Stored<Report> report = Mirror.decode(change, Report.class);
    Map<NodeName, Sign> all = new TreeMap<>(reports);
    Hearing next = hearing;
    if (report == null) {
      all.remove(node);
    } else {
      String incarnation = report.value().incarnation();
      Leadership leader = leader();
      if (incarnation.equals(self.incarnation())) {
        next = hearing.echoed(report.value().sent(), now);
      } else if (hearing.steadyFor(now).compareTo(Duration.ZERO) > 0
          && leader != null
          && leader.incarnation().equals(incarnation)) {
        next = hearing.underAnotherLeader();
      }
      all.put(node, new Sign(report, now, next.clock(now)));
    }
    return new Roster(store, Collections.unmodifiableMap(all), leadership, term, next);
  }
}
