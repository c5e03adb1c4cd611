package io.fenceline.lab.sites;

import static io.fenceline.lab.sites.Lab.PLAN;
import static io.fenceline.lab.support.Statuses.site;
import static org.assertj.core.api.Assertions.assertThat;

import io.fenceline.core.status.PlanStatus;
import io.fenceline.model.state.HistoryEntry.Event;
import io.fenceline.model.state.Phase;
import io.fenceline.testkit.postgres.WritingClient.Write;
import java.time.Duration;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeAll;

/** A pair of sites whose failover is backed by self-fencing, each with a {@link PowerTimer}. */
abstract class SelfFenceTestBase extends LabTestBase {
  static final Duration AFTER = Duration.ofSeconds(7);
  static final Duration EXPIRY = Duration.ofSeconds(6);

  /** (7 + 2 x 6) x 1.05 + 1. */
  static final Duration WAIT = Duration.ofMillis(20_950);

  /** The wait runs from the last report, which on a loaded machine is this long before a cut. */
  private static final Duration HEARTBEAT_AGE = Duration.ofSeconds(2);

  private static final String DATABASE = "driver: postgres, with: {";
  private static final String PLAN_TEXT =
      """
      apiVersion: fenceline/v1
      kind: AvailabilityPlan
      name: %s
      initial_owner: dc1
      failover: {automatic: %s, detect_seconds: 2, cooldown_seconds: 1}
      fencing:
        recheck_seconds: 2
        retry_seconds: 1
        self_fence: {enabled: true, after_seconds: %d, backs_failover: true}
      sites:
      """;

  Site owner;
  Site standby;
  private final Map<Site, PowerTimer> timers = new LinkedHashMap<>();
  private final List<Site> writers = new ArrayList<>();
  private long generation = 1;
  private Duration plannedAfter = AFTER;

  /** A site that is cut off together with its BMC. */
  record Cut(long atNanos, Network.Fault site, Network.Fault bmc) {
    void heal() {
      site.heal();
      bmc.heal();
    }

    Duration age() {
      return Duration.ofNanos(System.nanoTime() - atNanos);
    }
  }

  @BeforeAll
  void startAndArm() {
    start(2, "fencing: {recheck_seconds: 2, retry_seconds: 1}\n");
    owner = dc1;
    standby = dc2;
    writers.add(owner);
    List.of(dc1, dc2).forEach(site -> timers.put(site, new PowerTimer(site, lab.workspace)));
    commit(AFTER, false);
    awaitHealthy();
  }

  @AfterAll
  void stopTheTimers() {
    timers.values().forEach(PowerTimer::close);
  }

  PowerTimer timer(Site site) {
    return timers.get(site);
  }

  /** Returns once the commit is in force. */
  void commit(Duration after, boolean automatic) {
    String id = push(after, automatic);
    await("the commit applied", status -> status.commit().equals(id));
  }

  String push(Duration after, boolean automatic) {
    plannedAfter = after;
    StringBuilder plan = new StringBuilder(PLAN_TEXT.formatted(PLAN, automatic, after.toSeconds()));
    timers.forEach((site, timer) -> plan.append(site.yaml()).append(timer.yaml(EXPIRY)));
    // A fast stop waits for the unreachable standby, by default for longer than the switch does.
    String brisk = plan.toString().replace(DATABASE, DATABASE + "fast_stop_seconds: 0.5, ");
    return lab.workspace.repository().commit(PLAN, brisk);
  }

  Cut cutOff(Site site) {
    long now = System.nanoTime();
    return new Cut(now, lab.network.isolate(site.subnet()), lab.network.isolate(site.bmcAddress()));
  }

  void awaitArmed(Duration after) {
    await(
        "an armed switch",
        status ->
            status.selfFence() != null
                && after.equals(status.selfFence().afterSeconds())
                && EXPIRY.equals(status.selfFence().expiresSeconds()));
  }

  /** The owner is armed and writing, the standby is ready, and the two never wrote at once. */
  void awaitHealthy() {
    nodes.awaitLeader();
    awaitReady(owner, generation);
    awaitArmed(plannedAfter);
    assertThat(timer(owner).isRunning()).isTrue();
    assertOneWriterAtATime();
  }

  void assertOneWriterAtATime() {
    assertWritersInTurn(writers.toArray(Site[]::new));
  }

  /** Asks for a failover once the owner's node is missed, as an operator would. */
  void beginFailover() {
    nodes.await(
        "the owner's node to be missed",
        () ->
            nodes.api().cluster().nodes().stream()
                .anyMatch(node -> node.name().value().equals(owner.name()) && !node.live()));
    post("failover", Map.of("to", standby.name())).expect(202);
  }

  PlanStatus.SelfFenceStatus awaitCountdown() {
    return await("a countdown", status -> status.selfFence().remainingSeconds() != null)
        .selfFence();
  }

  /** The sites then change roles. */
  PlanStatus awaitTakeover() {
    Site old = owner;
    owner = standby;
    standby = old;
    writers.add(owner);
    PlanStatus status = awaitActive(owner, ++generation);
    assertOneWriterAtATime();
    return status;
  }

  /** With no proof and nobody's word: only after the wait, behind a shield, and leaving a debt. */
  void awaitBackedTakeover(Cut cut) {
    PlanStatus status = awaitTakeover();
    assertThat(
            Duration.ofNanos(
                writesSince(cut.atNanos(), owner).get(0).acknowledgedNanos() - cut.atNanos()))
        .as("from the cut to the new owner's first write")
        .isGreaterThan(WAIT.minus(HEARTBEAT_AGE));
    assertThat(site(status, standby.name()).owesFence()).isTrue();
    assertThat(owner.isShielded()).isTrue();
    assertThat(history(Event.ATTESTED)).isEmpty();
  }

  List<Write> writesSince(long nanos, Site site) {
    return local.acknowledged().stream()
        .filter(write -> write.server() == site.db() && write.sentNanos() - nanos > 0)
        .toList();
  }

  void healAndRejoin(Cut cut) {
    cut.heal();
    await("the debt paid", status -> !site(status, standby.name()).owesFence());
    // The timer counts on while its host is off, and would cut the power again.
    nodes.await("the old owner's switch to stop", () -> !timer(standby).isRunning());
    bringBack(standby, owner, generation);
    awaitHealthy();
  }

  /** The way on that the status names for an owner that stopped with nobody taking over. */
  void restartStoppedOwner() {
    PlanStatus stopped = await("a stopped owner", status -> status.state() == Phase.STOPPED);
    assertThat(stopped.attention())
        .anyMatch(finding -> finding.next().contains("failover " + PLAN + " --to " + owner.name()));
    nodes.awaitLeader();
    complete("failover", Map.of("to", owner.name()));
    awaitPromotedAgain();
  }

  void awaitPromotedAgain() {
    generation++;
    awaitHealthy();
  }
}
