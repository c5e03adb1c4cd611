package io.fenceline.lab.sites;

import static io.fenceline.lab.support.Statuses.activeAt;
import static io.fenceline.lab.support.Statuses.site;
import static java.util.stream.Collectors.joining;
import static org.assertj.core.api.Assertions.assertThat;

import io.fenceline.cli.command.Main;
import io.fenceline.core.status.PlanStatus;
import io.fenceline.engine.store.Json;
import io.fenceline.lab.support.Workspace;
import io.fenceline.model.state.HistoryEntry.Event;
import io.fenceline.testkit.netns.IpmiSim;
import io.fenceline.testkit.postgres.PostgresServer;
import io.fenceline.testkit.postgres.WritingClient;
import java.io.PrintWriter;
import java.io.StringWriter;
import java.time.Instant;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.function.Predicate;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Order;
import org.junit.jupiter.api.Test;
import tools.jackson.databind.JsonNode;

/** Three databases to a host and one BMC under them, from a crash to the evacuation back. */
class SharedHostsTest extends LabTestBase {
  /** The first depends on the last, so that neither their names nor their files give the order. */
  private static final List<String> PLANS = List.of("billing", "crm", "ledger");

  private static final String TAG = "way-back";

  private List<Database> databases = List.of();

  /** One plan, with the clients of both sites. */
  private record Database(
      String plan, PostgresServer dc1, PostgresServer dc2, WritingClient clients) {}

  @BeforeAll
  void start() {
    lab.build(2, PLANS.size());
    dc1 = lab.site(1);
    dc2 = lab.site(2);
    lab.workspace.repository().commit("estate", estate());
    lab.startNodes();
    awaitAll("ready at dc1", activeAt("dc1", 1).and(PlanStatus::canFailOver));
    databases =
        IntStream.range(0, PLANS.size())
            .mapToObj(i -> new Database(PLANS.get(i), dc1.db(i), dc2.db(i), lab.writeLocally(i)))
            .toList();
    local = databases.get(0).clients();
    databases.forEach(each -> each.clients().awaitWrites(each.dc1(), 20));
  }

  @Test
  @Order(1)
  void aCrashedHostIsPoweredOffOnceAndAllItsPlansFailOver() {
    dc1.crash();
    awaitAll("active at dc2", activeAt("dc2", 2).and(status -> !site(status, "dc1").owesFence()));

    assertThat(dc1.powerOffs()).isOne();
    for (Database each : databases) {
      each.clients().awaitWrites(each.dc2(), 20);
      assertThat(each.clients().writersInTurn()).containsExactly(each.dc1(), each.dc2());
    }
  }

  @Test
  @Order(2)
  void allPlansAreOnGuardBeforeTheHostIsPoweredOn() {
    nodes.await("no shield at dc2", () -> !dc2.isShielded());
    List<String> guardedAtRelease = new CopyOnWriteArrayList<>();
    dc1.onRelease(() -> PLANS.stream().filter(this::isOnGuard).forEach(guardedAtRelease::add));

    fenceline("standby --all --site dc1 --discard-diverged");

    assertThat(guardedAtRelease).isEqualTo(PLANS);
    assertThat(databases).allMatch(each -> each.dc1().isStandby());

    awaitAll("ready at dc2", activeAt("dc2", 2).and(PlanStatus::canFailOver));
    assertThat(dc1.powerOffs()).isOne();
  }

  @Test
  @Order(3)
  void aPlannedEvacuationBringsThemBackInOrderAndLosesNothing() {
    // Replication is asynchronous, so the crash may have cost a few.
    List<List<WritingClient.Write>> lostInTheCrash =
        databases.stream().map(each -> each.clients().missingFrom(each.dc2())).toList();

    fenceline("evacuate dc2 --to dc1 --planned --tag " + TAG);

    awaitAll("ready at dc1", activeAt("dc1", 3).and(PlanStatus::canFailOver));
    assertThat(when("billing", Event.GRANTED)).isAfterOrEqualTo(when("ledger", Event.COMPLETED));
    for (Database each : databases) {
      each.clients().awaitWrites(each.dc1(), 20);
      assertThat(each.clients().writersInTurn())
          .containsExactly(each.dc1(), each.dc2(), each.dc1());
    }
    assertThat(databases.stream().map(each -> each.clients().missingFrom(each.dc1())).toList())
        .isEqualTo(lostInTheCrash);
    assertThat(dc2.powerOffs()).isZero();
  }

  @Test
  @Order(4)
  void theReportHasTheEvidenceOfEachPlan() {
    JsonNode report = Json.MAPPER.readTree(fenceline("report --output json --tag " + TAG));

    assertThat(report.required("complete").asBoolean()).isTrue();
    assertThat(report.required("plans").valueStream().map(plan -> plan.required("plan").asString()))
        .containsExactlyElementsOf(PLANS);
    for (JsonNode plan : report.required("plans")) {
      assertThat(plan.required("operations")).hasSize(1);
      JsonNode move = plan.requiredAt("/operations/0");
      assertThat(
              Stream.of("/who", "/outcome", "/granted_to", "/data_at_risk/basis")
                  .map(field -> move.requiredAt(field).asString()))
          .containsExactly(Workspace.OPERATOR, "COMPLETED", "dc1", "CAUGHT_UP");
      assertThat(move.requiredAt("/outage/until_active/seconds").asDouble()).isPositive();
      assertThat(move.required("proofs").toString()).contains("dc2", "FENCED");
    }
    assertThat(fenceline("report --since 1h")).contains(PLANS).contains(TAG, "automatic");
  }

  private boolean isOnGuard(String plan) {
    return dc2.firewall().contains("fenceline/" + plan + "/dc2/edge")
        && site(nodes.awaitStatus(plan, "an answer", any -> true), "dc1").owesFence();
  }

  /** Of the evacuation, which is the only operation to have made generation 3. */
  private Instant when(String plan, Event event) {
    return nodes
        .awaitEntry(
            plan, event.name(), entry -> entry.event() == event && entry.generation().value() == 3)
        .at();
  }

  private void awaitAll(String what, Predicate<PlanStatus> condition) {
    PLANS.forEach(plan -> nodes.awaitStatus(plan, what, condition));
  }

  /** Runs a command that must succeed, and returns its standard output. */
  private String fenceline(String line) {
    Map<String, String> environment =
        Map.of(
            "FENCELINE_SERVER", lab.witness().node().api().url().toString(),
            "FENCELINE_TOKEN", lab.workspace.token());
    StringWriter out = new StringWriter();
    StringWriter err = new StringWriter();
    int exit =
        Main.run(environment, new PrintWriter(out), new PrintWriter(err), line.split(" ", -1));
    System.out.printf("$ fenceline %s%n%s%s", line, out, err);
    assertThat(exit).as("fenceline %s%n%s%s", line, out, err).isZero();
    return out.toString();
  }

  private String estate() {
    return """
        apiVersion: fenceline/v1
        kind: PlanTemplate
        name: pair
        initial_owner: dc1
        fencing: {recheck_seconds: 2, retry_seconds: 1}
        failover: {automatic: true, detect_seconds: 2, cooldown_seconds: 1}
        sites:
        """
        + Stream.of(dc1, dc2).map(SharedHostsTest::inTemplate).collect(joining())
        + Stream.of(dc1, dc2).map(SharedHostsTest::bmc).collect(joining())
        + IntStream.range(0, PLANS.size()).mapToObj(this::plan).collect(joining());
  }

  private static String inTemplate(Site site) {
    return """
          %1$s:
            networks: [%2$s]
            replicas: [%3$s]
            probe: {postgres: {host: %3$s, user: postgres}}
            targets:
              - {name: db, driver: postgres}
              - {name: host, device: %1$s-bmc}
              - {name: edge, role: shield, policy: builtin/postgres}
        """
        .formatted(site.name(), site.subnet(), site.host.address());
  }

  private static String bmc(Site site) {
    return """
        ---
        apiVersion: fenceline/v1
        kind: Device
        name: %1$s-bmc
        driver: ipmi
        timeout_seconds: %2$d
        with: {host: %3$s, username: %4$s, password: {secret: %1$s-bmc}, reply_seconds: 1}
        """
        .formatted(site.name(), Site.CALL_SECONDS, site.bmcAddress(), IpmiSim.USER);
  }

  private String plan(int index) {
    return """
        ---
        apiVersion: fenceline/v1
        kind: AvailabilityPlan
        name: %s
        extends: pair
        depends_on: [%s]
        sites:
        """
            .formatted(PLANS.get(index), index == 0 ? PLANS.get(PLANS.size() - 1) : "")
        + Stream.of(dc1, dc2).map(site -> inPlan(site, site.db(index))).collect(joining());
  }

  private static String inPlan(Site site, PostgresServer db) {
    return """
          %1$s:
            probe: {postgres: {port: %2$d}}
            targets: [{name: db, with: %3$s}, {name: edge, ports: [%2$d]}]
        """
        .formatted(site.name(), db.port(), db.settingsYaml());
  }
}
