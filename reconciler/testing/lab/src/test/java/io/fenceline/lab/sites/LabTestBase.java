package io.fenceline.lab.sites;

import static io.fenceline.lab.sites.Lab.PLAN;
import static io.fenceline.lab.support.Statuses.activeAt;
import static io.fenceline.lab.support.Statuses.site;
import static org.assertj.core.api.Assertions.assertThat;

import io.fenceline.core.status.PlanStatus;
import io.fenceline.lab.support.Api;
import io.fenceline.lab.support.ClusterWaits;
import io.fenceline.lab.support.Nodes;
import io.fenceline.lab.support.TestFiles;
import io.fenceline.model.state.HistoryEntry;
import io.fenceline.model.state.HistoryEntry.Event;
import io.fenceline.testkit.postgres.WritingClient;
import java.nio.file.Path;
import java.time.Duration;
import java.time.Instant;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.concurrent.Callable;
import java.util.function.Predicate;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.MethodOrderer;
import org.junit.jupiter.api.TestInstance;
import org.junit.jupiter.api.TestMethodOrder;
import org.junit.jupiter.api.extension.RegisterExtension;
import org.junit.jupiter.api.extension.TestExecutionExceptionHandler;

/** Tests that share one lab and run in order, each starting where the last one ended. */
@TestInstance(TestInstance.Lifecycle.PER_CLASS)
@TestMethodOrder(MethodOrderer.OrderAnnotation.class)
abstract class LabTestBase {
  final Lab lab = new Lab();
  final Nodes nodes = lab.nodes;
  Site dc1;
  Site dc2;

  /** Every site's clients, writing to their own site's database from first to last. */
  WritingClient local;

  private String failed = "";

  @RegisterExtension
  final TestExecutionExceptionHandler explanation =
      (context, thrown) -> {
        failed = context.getDisplayName();
        if (!(thrown instanceof ClusterWaits.Unmet)) {
          thrown.addSuppressed(new AssertionError(nodes.report()));
        }
        throw thrown;
      };

  void start(int sites, String settings, String... postgresConfiguration) {
    lab.build(sites, postgresConfiguration);
    dc1 = lab.site(1);
    dc2 = lab.site(2);
    lab.serve(settings);
    // A node counts an outage within 5 s of its start as part of the time for which it was down,
    // and then trusts no earlier readiness.
    Instant settled = Instant.now().plusSeconds(6);
    awaitReady(dc1, 1);
    local = lab.writeLocally();
    local.awaitWrites(dc1.db(), 20);
    nodes.await("the nodes' start to be long enough ago", () -> Instant.now().isAfter(settled));
  }

  @BeforeEach
  void requireEarlierTestsPassed() {
    assertThat(failed).as("an earlier step that failed").isEmpty();
  }

  @AfterAll
  void stop() {
    try (lab) {
      if (local != null) {
        TestFiles.write(
            Path.of("target", "lab", getClass().getSimpleName() + ".txt"), nodes.report());
      }
    }
  }

  boolean hasFailed() {
    return !failed.isEmpty();
  }

  PlanStatus status() {
    return await("an answer", status -> true);
  }

  PlanStatus await(String what, Predicate<PlanStatus> condition) {
    return nodes.awaitStatus(PLAN, what, condition);
  }

  PlanStatus awaitActive(Site owner, long generation) {
    return await(owner.name() + " active at " + generation, activeAt(owner.name(), generation));
  }

  void awaitReady(Site owner, long generation) {
    await(
        owner.name() + " active at " + generation + ", and able to fail over",
        activeAt(owner.name(), generation).and(PlanStatus::canFailOver));
  }

  /** A 503 changes nothing or is safe to repeat, and is a right answer during an election. */
  Api.Answer post(String route, Map<String, ?> body) {
    return nodes.await(
        "an answer to " + route,
        () -> nodes.api().post(PLAN, route, body),
        answer -> answer.status() != 503);
  }

  /** Starts an operation, and returns the entry that ends it. Each step gets a wait of its own. */
  HistoryEntry operate(String route, Map<String, ?> body) {
    String id = post(route, body).expect(202).json().required("operation").asString();
    List<HistoryEntry> steps = List.of();
    while (steps.stream().noneMatch(LabTestBase::isEnd)) {
      int seen = steps.size();
      steps = nodes.await("the next step of " + route, () -> stepsOf(id), all -> all.size() > seen);
    }
    return steps.stream().filter(LabTestBase::isEnd).findFirst().orElseThrow();
  }

  private List<HistoryEntry> stepsOf(String operation) {
    return nodes.api().history(PLAN).stream()
        .filter(entry -> operation.equals(Objects.toString(entry.operation())))
        .toList();
  }

  private static boolean isEnd(HistoryEntry entry) {
    return entry.event() == Event.COMPLETED || entry.event() == Event.FAILED;
  }

  void complete(String route, Map<String, ?> body) {
    HistoryEntry end = operate(route, body);
    assertThat(end.event()).as(end.message()).isEqualTo(Event.COMPLETED);
  }

  /** Brings a site back with one command, at the cost of whatever it alone has. */
  void returnToStandby(Site site) {
    complete("sites/" + site.name() + "/standby", Map.of("discard_diverged", true));
    assertThat(site.db().isStandby()).isTrue();
    await(site.name() + " ready", status -> site(status, site.name()).standbyReady());
  }

  void bringBack(Site site, Site owner, long generation) {
    returnToStandby(site);
    awaitReady(owner, generation);
  }

  /** The standby stops receiving WAL, and its node still reaches the owner, dc1. */
  void stallReplicationTo(Site standby) {
    String address = standby.db().address();
    String port =
        dc1.db()
            .query(
                "select client_port from pg_stat_replication where state = 'streaming'"
                    + (" and client_addr = '" + address + "'"));
    lab.network.stall(address, Integer.parseInt(port));
  }

  List<HistoryEntry> history(Event event) {
    return nodes.await("the history", () -> nodes.api().history(PLAN), any -> true).stream()
        .filter(entry -> entry.event() == event)
        .toList();
  }

  /** Waits for a condition, and returns the time since a reading of {@link System#nanoTime}. */
  Duration timeUntil(long sinceNanos, String what, Callable<Boolean> condition) {
    nodes.await(what, condition);
    return Duration.ofNanos(System.nanoTime() - sinceNanos);
  }

  /** Gives something that must not happen the time to, while the clients' writes go on. */
  void keepsWriting(Site site, Duration window) {
    long began = System.nanoTime();
    do {
      local.awaitWrites(site.db(), 20);
    } while (System.nanoTime() - began < window.toNanos());
  }

  /** Fails if any site acknowledged a write after its successor's first. */
  void assertWritersInTurn(Site... sites) {
    local.awaitWrites(sites[sites.length - 1].db(), 20);
    assertThat(local.writersInTurn().stream().map(db -> db.address()))
        .containsExactlyElementsOf(List.of(sites).stream().map(s -> s.db().address()).toList());
  }
}
