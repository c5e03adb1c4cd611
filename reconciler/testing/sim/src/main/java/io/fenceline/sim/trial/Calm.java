package io.fenceline.sim.trial;

import static java.util.Objects.requireNonNull;

import io.fenceline.core.command.Finding;
import io.fenceline.core.plan.PlanName;
import io.fenceline.core.plan.Site;
import io.fenceline.core.plan.SiteName;
import io.fenceline.core.state.PlanState;
import io.fenceline.core.state.ShieldGuard;
import io.fenceline.core.view.PlanStatus;
import io.fenceline.engine.Node;
import io.fenceline.engine.api.ClusterStatus;
import io.fenceline.engine.records.Codec;
import io.fenceline.engine.records.Keys;
import io.fenceline.sim.Simulation;
import io.fenceline.sim.promises.Promise;
import io.fenceline.sim.scenario.Wording;
import io.fenceline.sim.world.Instance;
import java.time.Duration;
import java.util.Collections;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.stream.Collectors;

/**
 * The time after the faults. A second writer must be noticed, an operator who follows the status
 * must reach full health, and then the store must fall quiet with the world as the status says.
 */
final class Calm {
  /** What is counted when a fault past the limits left a second writer, and the status said so. */
  static final String NOTICED = "a second writer was noticed";

  private static final Duration LOOK_EVERY = Duration.ofSeconds(1);
  private static final Duration BETWEEN_COMMANDS = Duration.ofSeconds(4);
  private static final Duration PATIENCE = Duration.ofMinutes(3);

  /** For a node to boot and join, the last calls to expire, and a recheck to come round. */
  private static final Duration TO_NOTICE = Duration.ofSeconds(40);

  private final Simulation sim;
  private final List<PlanName> plans;
  private final Map<PlanName, Duration> nextCommand = new HashMap<>();
  private final Map<Instance, Duration> unnoticedSince = new HashMap<>();

  Calm(Simulation sim, List<PlanName> plans) {
    this.sim = sim;
    this.plans = plans;
  }

  /** Rest counts only once no fault can still be on its way, which is after the given time. */
  void awaitRest(Duration aftershocks) {
    Duration began = sim.timeline().now();
    Duration quietSince = began.plus(aftershocks);
    long writes = -1;
    boolean content = false;
    while (!content
        || sim.timeline().now().minus(quietSince).compareTo(Estate.RECHECK.plus(LOOK_EVERY)) < 0
        || aStopMayYetBeRetried(sim.timeline().now().minus(began))) {
      sim.timeline().run(LOOK_EVERY);
      Duration now = sim.timeline().now();
      if (writes != sim.writesBesideReports() || !content) {
        writes = sim.writesBesideReports();
        quietSince = Collections.max(List.of(now, quietSince));
        content = look();
      }
      if (now.minus(began).compareTo(PATIENCE) > 0) {
        throw (content ? Promise.NOTHING_SPINS : Promise.A_WAY_OUT_IS_NAMED)
            .broken("no rest came: " + describe());
      }
    }
    plans.forEach(this::compareWithTheWorld);
    Promise.NOTHING_HALTS.require(sim.halts().isEmpty(), sim.halts()::toString);
  }

  /** A switch that refused to stop during the storm is asked again after its own time-out. */
  private boolean aStopMayYetBeRetried(Duration sinceStorm) {
    return plans.stream()
        .flatMap(plan -> stored(plan).plan().sites().values().stream())
        .filter(site -> sim.world().host(site.name()).isSwitchRunning())
        .filter(site -> plans.stream().noneMatch(any -> isArmed(any, site.name())))
        .flatMap(site -> site.deadman().stream())
        .anyMatch(deadman -> sinceStorm.compareTo(deadman.expiresAfter().plus(LOOK_EVERY)) < 0);
  }

  private boolean look() {
    Node node = sim.seat(Simulation.WITNESS).node().orElse(null);
    ClusterStatus cluster = node == null ? null : node.cluster();
    if (node == null || cluster == null || !cluster.quorum()) {
      return false;
    }
    ClusterStatus.SourceStatus source = cluster.source();
    if (source.awaitingApproval()) {
      var unused = node.approveCommit(requireNonNull(source.attempted()), "admin", "");
    }
    // A call that a snapshot brought back keeps its target from being read until it expires.
    boolean content =
        sim.repository().isHead(source.accepted())
            && sim.store().scan(Keys.CALLS, null, 1, 0).join().entries().isEmpty();
    content &= node.evacuations().stream().noneMatch(each -> each.state().isOpen());
    for (PlanName plan : plans) {
      content &= node.status(plan).map(status -> attend(node, status)).orElse(false);
    }
    return content;
  }

  private boolean attend(Node node, PlanStatus status) {
    Duration now = sim.timeline().now();
    for (Finding finding : status.attention()) {
      Promise.A_WAY_OUT_IS_NAMED.require(!finding.next().isBlank(), finding::message);
    }
    status.sites().keySet().forEach(site -> notice(status, sim.world().at(status.plan(), site)));
    if (Operator.isContent(status)) {
      return true;
    }
    Operator.hostsToSwitchOn(status, sim.world()).forEach(host -> host.setPower(true, false));
    if (now.compareTo(nextCommand.getOrDefault(status.plan(), Duration.ZERO)) >= 0) {
      Operator.next(status, sim.world())
          .ifPresent(
              command -> {
                sim.chronicle().trace(() -> "the operator, for " + status.plan() + ": " + command);
                var unused =
                    sim.submit(node, status.plan(), command)
                        .thenAccept(
                            reply ->
                                sim.chronicle()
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

  private void notice(PlanStatus status, Instance instance) {
    boolean second =
        status.owner() != null
            && !instance.site().equals(status.owner())
            && instance.acceptsWrites();
    boolean named =
        status.attention().stream().anyMatch(finding -> instance.site().equals(finding.site()));
    if (!second || named) {
      unnoticedSince.remove(instance);
      if (second && !instance.isWithinLimits()) {
        sim.chronicle().coverage().reached(NOTICED);
      }
      return;
    }
    Duration since = unnoticedSince.computeIfAbsent(instance, first -> sim.timeline().now());
    Promise.A_SECOND_WRITER_IS_NOTICED.require(
        sim.timeline().now().minus(since).compareTo(TO_NOTICE) < 0,
        () -> instance + " accepts writes, and the status is " + describe());
  }

  private void compareWithTheWorld(PlanName plan) {
    PlanState state = stored(plan);
    for (Site site : state.plan().sites().values()) {
      Instance instance = sim.world().at(plan, site.name());
      boolean owner = state.isOwner(site.name());
      boolean shielded = owner && site.shields().stream().anyMatch(ShieldGuard.AT_EASE::requires);
      boolean armed = plans.stream().anyMatch(any -> isArmed(any, site.name()));
      Promise.A_SECOND_WRITER_IS_NOTICED.require(
          owner || !instance.acceptsWrites(),
          () -> instance + " accepts writes, and the status is " + describe());
      Promise.REST_IS_TRUE.require(
          !owner || instance.acceptsWrites(),
          () -> instance + " does not serve, and the status is " + describe());
      Promise.REST_IS_TRUE.require(
          instance.isGated() == site.bootsSafely(),
          () ->
              "the start gate of "
                  + instance
                  + " is "
                  + (instance.isGated() ? "installed" : "missing"));
      Promise.REST_IS_TRUE.require(
          instance.isShieldUp() == shielded,
          () -> "the shield of " + instance + " is " + (shielded ? "down" : "up"));
      Promise.REST_IS_TRUE.require(
          site.deadman().isEmpty() || instance.host().isSwitchRunning() == armed,
          () -> "the switch of " + instance + (armed ? " is stopped" : " runs"));
    }
  }

  /** Any plan's switch is the host's. */
  private boolean isArmed(PlanName plan, SiteName site) {
    PlanState state = stored(plan);
    return state.isOwner(site)
        && state.plan().fencing().selfFence().enabled()
        && state.plan().site(site).deadman().isPresent();
  }

  private PlanState stored(PlanName plan) {
    return Codec.decode(sim.store().entry(Keys.plan(plan)).orElseThrow(), PlanState.class).value();
  }

  private String describe() {
    return plans.stream()
        .map(
            plan ->
                plan
                    + " "
                    + sim.seat(Simulation.WITNESS)
                        .node()
                        .flatMap(node -> node.status(plan))
                        .map(status -> String.join("\n", Wording.of(status)))
                        .orElse("has no status"))
        .collect(Collectors.joining("\n"));
  }
}
