package io.fenceline.lab.loopback;

import static io.fenceline.lab.support.Statuses.activeAt;
import static io.fenceline.lab.support.Statuses.site;
import static org.assertj.core.api.Assertions.assertThat;

import io.fenceline.driver.FenceState;
import io.fenceline.lab.support.NodeProcess;
import io.fenceline.lab.support.ScriptedDevice;
import io.fenceline.lab.support.ScriptedPlan;
import io.fenceline.model.command.OperationId;
import io.fenceline.model.state.HistoryEntry;
import io.fenceline.model.state.HistoryEntry.Event;
import io.fenceline.model.state.Phase;
import io.fenceline.testkit.postgres.PostgresPair;
import io.fenceline.testkit.postgres.WritingClient;
import java.time.Instant;
import java.util.EnumMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.stream.Stream;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** kill -9 of the leader at each step of a failover loses nothing: the next one finishes it. */
class LeaderCrashTest extends LoopbackTestBase {
  /** Where a failover stands when the leader dies, and the plan's state there. */
  private enum Step {
    RAISE(Phase.ACTIVE),
    FENCE_WORKLOAD(Phase.FENCING),
    FENCE_POWER(Phase.FENCING),
    BLOCKED(Phase.BLOCKED),
    CONFIRM(Phase.FENCING),
    UNFENCE_POWER(Phase.PROMOTING),
    UNFENCE_WORKLOAD(Phase.PROMOTING);

    private final Phase phase;

    Step(Phase phase) {
      this.phase = phase;
    }
  }

  private record Stopped(String operation, Runnable release) {}

  @Test
  @Tag("long")
  void theNextLeaderFinishesFromEveryStep() {
    killAtEveryStep("dc1");
  }

  @ParameterizedTest(name = "when {0} leads")
  @ValueSource(strings = {"dc2", "witness"})
  @Tag("long")
  void itDoesSoWhicheverNodeLed(String leader) {
    killAtEveryStep(leader);
  }

  /** One plan stands at each step, so that one kill meets them all. */
  private void killAtEveryStep(String leader) {
    startEtcd(3);
    Map<Step, ScriptedPlan> plans = new EnumMap<>(Step.class);
    for (Step step : Step.values()) {
      String name = step.name().toLowerCase(Locale.ROOT).replace('_', '-');
      ScriptedPlan plan = ScriptedPlan.of(workspace, name);
      plans.put(step, plan);
      workspace.repository().commit(name, plan.yaml("dc1", "dc2") + "fencing: {retry_seconds: 1}");
    }
    lab.start(leader, THREE_NODES);
    plans.values().forEach(plan -> awaitReadyToFailOver(plan.name(), "dc1", 1));
    Map<Step, Stopped> stopped = new EnumMap<>(Step.class);
    plans.forEach((step, plan) -> stopped.put(step, failOverAsFarAs(step, plan)));

    NodeProcess killed = killLeader();
    // The old owner's node stays dead. The new owner cannot be promoted without its own.
    if (killed.name().equals("dc2")) {
      // Nor can its shield rise, which ends a failover that has revoked nothing yet.
      assertEndedHarmlessly(plans.remove(Step.RAISE));
      killed.start();
      nodes.awaitLeader();
    }
    stopped.values().forEach(each -> each.release().run());

    plans.forEach((step, plan) -> assertFinishedOnce(plan, stopped.get(step).operation()));
  }

  private void assertEndedHarmlessly(ScriptedPlan plan) {
    assertThat(nodes.awaitEntry(plan.name(), "the end", e -> e.event() == Event.FAILED).message())
        .contains("node dc2 is silent");
    assertLeases(plan.name(), "dc1", 1);
    assertThat(plan.dc1().db().isFenced()).isFalse();
  }

  private Stopped failOverAsFarAs(Step step, ScriptedPlan plan) {
    Stopped stopped =
        switch (step) {
          case RAISE -> holding(plan, plan.dc2().edge(), "fence");
          case FENCE_WORKLOAD -> holding(plan, plan.dc1().db(), "fence");
          case FENCE_POWER -> {
            plan.dc1().db().goDark();
            yield holding(plan, plan.dc1().host(), "fence");
          }
          case BLOCKED -> {
            plan.dc1().devices().forEach(ScriptedDevice::goDark);
            yield new Stopped(failOverToDc2(plan.name()), plan.dc1().host()::comeBack);
          }
          case CONFIRM -> confirming(plan);
          case UNFENCE_POWER -> holding(plan, plan.dc2().host(), "unfence");
          case UNFENCE_WORKLOAD -> holding(plan, plan.dc2().db(), "unfence");
        };
    nodes.awaitStatus(plan.name(), "at " + step, status -> status.state() == step.phase);
    return stopped;
  }

  private Stopped holding(ScriptedPlan plan, ScriptedDevice device, String action) {
    device.hold(action);
    String operation = failOverToDc2(plan.name());
    nodes.await(plan.name() + " to call " + action, () -> device.isHolding(action));
    return new Stopped(operation, () -> device.release(action));
  }

  /** The shield is checked when it is raised too, so the hold goes on only after that. */
  private Stopped confirming(ScriptedPlan plan) {
    Stopped fencing = holding(plan, plan.dc1().db(), "fence");
    ScriptedDevice shield = plan.dc2().edge();
    shield.hold("check");
    // A shield that was raised within the last half second is not read again.
    Instant stale = Instant.now().plusSeconds(1);
    nodes.await("the raise to be too old to count", () -> Instant.now().isAfter(stale));
    fencing.release().run();
    nodes.awaitStatus(
        plan.name(),
        "the shield being confirmed",
        status -> site(status, "dc1").verdict() == FenceState.FENCED && shield.isHolding("check"));
    return new Stopped(fencing.operation(), () -> shield.release("check"));
  }

  private void assertFinishedOnce(ScriptedPlan plan, String operation) {
    nodes.awaitStatus(plan.name(), "dc2 active", activeAt("dc2", 2));
    assertLeases(plan.name(), "dc2", 2);
    assertThat(nodes.api().history(plan.name()))
        .as(plan.name())
        .filteredOn(entry -> new OperationId(operation).equals(entry.operation()))
        .map(HistoryEntry::event)
        .containsOnlyOnce(Event.STARTED, Event.REVOKED, Event.GRANTED, Event.COMPLETED)
        .doesNotContain(Event.FAILED);

    assertThat(plan.dc2().db().isFenced()).isFalse();
    assertThat(plan.dc2().host().done("fence")).isEmpty();
    assertThat(plan.dc1().db().isFenced() || plan.dc1().host().isFenced()).isTrue();
    Instant promoted = plan.dc2().db().done("unfence").get(0).began();
    assertThat(Stream.of(plan.dc1().db(), plan.dc1().host()).flatMap(d -> d.done("fence").stream()))
        .as("fences of %s before its promotion at %s", plan.name(), promoted)
        .anyMatch(fence -> fence.ended().isBefore(promoted));
  }

  /** Only a workload with positions has this step. A standby that receives nothing holds it. */
  @Test
  void theNextLeaderFinishesTheCatchUpAndLosesNoWrite() {
    startEtcd(1);
    try (PostgresPair pair = PostgresPair.start();
        WritingClient client = pair.startWriting()) {
      workspace.repository().commit("erp", postgresPlan(pair));
      lab.start("witness", List.of("sites", "witness"));
      awaitReadyToFailOver("erp", "dc1", 1);
      String receiver = pair.dc2().query("select pid from pg_stat_wal_receiver");
      pair.dc2().run("/bin/sh", "-c", "kill -STOP " + receiver);
      client.awaitWrites(pair.dc1(), 20);
      failOverToDc2("erp");
      nodes.awaitStatus("erp", "dc1 fenced", status -> site(status, "dc1").durable());

      if (killLeader().name().equals("sites")) {
        nodes.named("sites").start();
      }
      assertLeases("erp", null, 2);
      assertThat(client.missingFrom(pair.dc2())).isNotEmpty();
      pair.dc2().run("/bin/sh", "-c", "kill -CONT " + receiver);

      awaitReadyToFailOver("erp", "dc2", 2);
      client.awaitWrites(pair.dc2(), 20);
      assertThat(client.missingFrom(pair.dc2())).isEmpty();
      assertThat(client.writersInTurn()).containsExactly(pair.dc1(), pair.dc2());
    }
  }

  private static String postgresPlan(PostgresPair pair) {
    return """
        apiVersion: fenceline/v1
        kind: AvailabilityPlan
        name: erp
        initial_owner: dc1
        sites:
          dc1: {node: sites, targets: [{name: db, driver: postgres, timeout_seconds: 90, with: %s}]}
          dc2: {node: sites, targets: [{name: db, driver: postgres, timeout_seconds: 90, with: %s}]}
        """
        .formatted(pair.dc1().settingsYaml(), pair.dc2().settingsYaml());
  }
}
