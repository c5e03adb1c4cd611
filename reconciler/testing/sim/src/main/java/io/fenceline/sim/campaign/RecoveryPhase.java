package io.fenceline.sim.campaign;

import static java.util.Objects.requireNonNull;

import io.fenceline.core.status.PlanStatus;
import io.fenceline.core.status.UnexplainedGap;
import io.fenceline.engine.Node;
import io.fenceline.engine.api.ClusterStatus;
import io.fenceline.engine.store.StoreKeys;
import io.fenceline.model.command.Finding;
import io.fenceline.model.plan.ClientRoute;
import io.fenceline.model.plan.PlanName;
import io.fenceline.model.plan.ReplicationPolicy;
import io.fenceline.model.plan.Site;
import io.fenceline.model.plan.SiteName;
import io.fenceline.model.state.PlanState;
import io.fenceline.model.state.ShieldGuard;
import io.fenceline.sim.Simulation;
import io.fenceline.sim.promises.Promise;
import io.fenceline.sim.scenario.TranscriptFormat;
import io.fenceline.sim.world.SimInstance;
import io.fenceline.sim.world.SimRoutes;
import java.time.Duration;
import java.util.Collections;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/**
 * Checks a seed after its faults are repaired. A second writer must show in the status, and an
 * operator who follows the status must reach full health. Then the writes to the store must stop,
 * and the status must match the world.
 */
final class RecoveryPhase {
  /** Counted when a broken assumption left a second writer, and the status said so. */
  static final String SECOND_WRITER_NOTICED = "a second writer was noticed";

  private static final Duration STATUS_INTERVAL = Duration.ofSeconds(1);
  private static final Duration BETWEEN_COMMANDS = Duration.ofSeconds(4);
  private static final Duration RECOVERY_TIMEOUT = Duration.ofMinutes(3);

  /** For a node to boot and join, the last calls to expire, and a recheck to come round. */
  private static final Duration SECOND_WRITER_TIMEOUT = Duration.ofSeconds(40);

  /** A slow removal of a drill's copy may outlast the faults, and writes nothing to the store. */
  private static final Duration REMOVAL_TIMEOUT = Duration.ofSeconds(40);

  private final Simulation sim;
  private final List<PlanName> plans;
  private final Map<PlanName, Duration> nextCommand = new HashMap<>();
  private final Map<SimInstance, Duration> unnoticedSince = new HashMap<>();

  RecoveryPhase(Simulation sim, List<PlanName> plans) {
    this.sim = sim;
    this.plans = plans;
  }

  /**
   * Runs until every plan is healthy and the store is quiet. A late call can still land within the
   * given time, so quiet counts only after it.
   */
  void awaitHealthy(Duration lateFaultWindow) {
    Duration began = sim.timeline().now();
    Duration quietSince = began.plus(lateFaultWindow);
    long writes = -1;
    boolean healthy = false;
    while (!healthy
        || sim.timeline()
                .now()
                .minus(quietSince)
                .compareTo(RandomDeployment.RECHECK.plus(STATUS_INTERVAL))
            < 0
        || deadmanStopMayBeRetried(sim.timeline().now().minus(began))) {
      sim.timeline().run(STATUS_INTERVAL);
      Duration now = sim.timeline().now();
      if (writes != sim.writesExceptHeartbeats() || !healthy) {
        writes = sim.writesExceptHeartbeats();
        quietSince = Collections.max(List.of(now, quietSince));
        healthy = operateAllPlans();
      }
      if (now.minus(began).compareTo(RECOVERY_TIMEOUT) > 0) {
        throw (healthy ? Promise.NOTHING_SPINS : Promise.A_REMEDY_IS_NAMED)
            .broken("the plans did not become healthy and quiet: " + describe());
      }
    }
    Promise.NO_COPY_IS_FORGOTTEN.require(
        sim.timeline().runUntil(() -> withCopies().isEmpty(), REMOVAL_TIMEOUT),
        () -> "copies remain of " + withCopies());
    plans.forEach(this::compareWithTheWorld);
    Promise.NOTHING_HALTS.require(sim.halts().isEmpty(), sim.halts()::toString);
  }

  private List<SimInstance> withCopies() {
    return plans.stream()
        .flatMap(
            plan -> sim.world().hosts().stream().map(host -> sim.world().at(plan, host.name())))
        .filter(instance -> instance.copy().exists())
        .toList();
  }

  /** A dead-man switch that refused to stop during the faults is asked again after its time-out. */
  private boolean deadmanStopMayBeRetried(Duration sinceFaultsEnded) {
    return plans.stream()
        .flatMap(plan -> stored(plan).plan().sites().values().stream())
        .filter(site -> sim.world().host(site.name()).isDeadmanRunning())
        .filter(site -> plans.stream().noneMatch(any -> isArmed(any, site.name())))
        .flatMap(site -> site.deadman().stream())
        .anyMatch(
            deadman ->
                sinceFaultsEnded.compareTo(deadman.expiresAfter().plus(STATUS_INTERVAL)) < 0);
  }

  private boolean operateAllPlans() {
    Node node = sim.simNode(Simulation.WITNESS).node().orElse(null);
    ClusterStatus cluster = node == null ? null : node.cluster();
    if (node == null || cluster == null || !cluster.quorum()) {
      return false;
    }
    ClusterStatus.SourceStatus source = cluster.source();
    if (source.awaitingApproval()) {
      var unused = node.approveCommit(requireNonNull(source.attempted()), "admin", "");
    }
    // A call that a snapshot brought back keeps its target from being read until it expires.
    boolean healthy =
        sim.repository().isHead(source.accepted())
            && sim.store().scan(StoreKeys.CALLS, null, 1, 0).join().entries().isEmpty();
    healthy &= node.evacuations().stream().noneMatch(each -> each.state().isOpen());
    for (PlanName plan : plans) {
      healthy &= node.status(plan).map(status -> operate(node, status)).orElse(false);
    }
    return healthy;
  }

  private boolean operate(Node node, PlanStatus status) {
    Duration now = sim.timeline().now();
    Promise.A_REMEDY_IS_NAMED.require(
        status.canFailOver() || !status.attention().isEmpty(),
        () -> "no attention item says why " + status.plan() + " cannot fail over");
    for (Finding finding : status.attention()) {
      Promise.A_REMEDY_IS_NAMED.require(!finding.next().isBlank(), finding::message);
    }
    status
        .sites()
        .keySet()
        .forEach(site -> checkSecondWriterIsReported(status, sim.world().at(status.plan(), site)));
    if (SimOperator.isHealthy(status)) {
      return true;
    }
    SimOperator.startStoppedOwner(status, sim.world());
    SimOperator.hostsToSwitchOn(status, sim.world()).forEach(host -> host.setPower(true, false));
    if (now.compareTo(nextCommand.getOrDefault(status.plan(), Duration.ZERO)) >= 0) {
      SimOperator.nextCommand(status, sim.world())
          .ifPresent(
              command -> {
                sim.monitor().trace(() -> "the operator, for " + status.plan() + ": " + command);
                var unused =
                    sim.submit(node, status.plan(), command)
                        .thenAccept(
                            reply ->
                                sim.monitor()
                                    .trace(
                                        () ->
                                            "  "
                                                + status.plan()
                                                + ": "
                                                + reply.kind()
                                                + " "
                                                + reply.message()));
                nextCommand.put(status.plan(), now.plus(BETWEEN_COMMANDS));
              });
    }
    return false;
  }

  private void checkSecondWriterIsReported(PlanStatus status, SimInstance instance) {
    boolean second =
        status.owner() != null
            && !instance.site().equals(status.owner())
            && instance.acceptsWrites();
    boolean named =
        UnexplainedGap.omitFrom(status.attention()).stream()
            .anyMatch(finding -> instance.site().equals(finding.site()));
    if (!second || named) {
      unnoticedSince.remove(instance);
      if (second && !instance.hasNoWaiver()) {
        sim.monitor().coverage().reached(SECOND_WRITER_NOTICED);
      }
      return;
    }
    Duration since = unnoticedSince.computeIfAbsent(instance, first -> sim.timeline().now());
    Promise.A_SECOND_WRITER_IS_NOTICED.require(
        sim.timeline().now().minus(since).compareTo(SECOND_WRITER_TIMEOUT) < 0,
        () -> instance + " accepts writes, and the status is " + describe());
  }

  private void compareWithTheWorld(PlanName plan) {
    PlanState state = stored(plan);
    compareCommits(state);
    compareRoutes(state);
    for (Site site : state.plan().sites().values()) {
      SimInstance instance = sim.world().at(plan, site.name());
      boolean owner = state.isOwner(site.name());
      boolean shielded =
          owner && site.shields().stream().anyMatch(ShieldGuard.NOT_NEEDED::requires);
      boolean armed = plans.stream().anyMatch(any -> isArmed(any, site.name()));
      Promise.A_SECOND_WRITER_IS_NOTICED.require(
          owner || !instance.acceptsWrites(),
          () -> instance + " accepts writes, and the status is " + describe());
      Promise.THE_FINAL_STATUS_IS_TRUE.require(
          !owner || instance.acceptsWrites(),
          () -> instance + " does not serve, and the status is " + describe());
      Promise.THE_FINAL_STATUS_IS_TRUE.require(
          instance.isGated() == site.staysStoppedAfterReboot(),
          () ->
              "the start gate of "
                  + instance
                  + " is "
                  + (instance.isGated() ? "installed" : "missing"));
      Promise.THE_FINAL_STATUS_IS_TRUE.require(
          instance.isShieldUp() == shielded,
          () -> "the shield of " + instance + " is " + (shielded ? "down" : "up"));
      Promise.THE_FINAL_STATUS_IS_TRUE.require(
          site.deadman().isEmpty() || instance.host().isDeadmanRunning() == armed,
          () -> "the switch of " + instance + (armed ? " is stopped" : " runs"));
    }
  }

  private void compareRoutes(PlanState state) {
    SimRoutes routes = sim.world().routes(state.plan().name());
    Promise.A_HOLD_ENDS.require(
        routes.heldSince() == null && state.routing().hold() == null,
        () -> "clients are still held, and the status is " + describe());
    for (ClientRoute route : state.plan().routes()) {
      Set<SiteName> reached =
          route.runsAtEverySite()
              ? routes.withAddress()
              : Stream.ofNullable(routes.poolerPointsAt()).collect(Collectors.toSet());
      Promise.A_ROUTE_FOLLOWS_THE_OWNER.require(
          reached.equals(Set.of(state.upstream())),
          () ->
              route.name() + " sends clients to " + reached + ", and the status is " + describe());
    }
  }

  /** The in-sync set is full again, and commits wait for its members and nobody else. */
  private void compareCommits(PlanState state) {
    ReplicationPolicy policy = state.plan().replication();
    Set<SiteName> inSync = state.replication().inSync();
    SimInstance owner = sim.world().at(state.plan().name(), state.upstream());
    Set<SiteName> setting = owner.database().commits().setting();
    Promise.COMMITS_WAIT_AS_THE_PLAN_SAYS.require(
        policy.isManaged()
            ? inSync.size() == policy.standbys() && inSync.equals(setting)
            : inSync.isEmpty() && setting == null,
        () -> "commits of %s wait for %s, and the set is %s".formatted(owner, setting, inSync));
  }

  /** Any plan's switch is the host's. */
  private boolean isArmed(PlanName plan, SiteName site) {
    PlanState state = stored(plan);
    return state.isOwner(site)
        && state.plan().fencing().selfFence().enabled()
        && state.plan().site(site).deadman().isPresent();
  }

  private PlanState stored(PlanName plan) {
    return sim.store().planState(plan);
  }

  private String describe() {
    return plans.stream()
        .map(
            plan ->
                plan
                    + " "
                    + sim.simNode(Simulation.WITNESS)
                        .node()
                        .flatMap(node -> node.status(plan))
                        .map(status -> String.join("\n", TranscriptFormat.of(status)))
                        .orElse("has no status"))
        .collect(Collectors.joining("\n"));
  }
}
