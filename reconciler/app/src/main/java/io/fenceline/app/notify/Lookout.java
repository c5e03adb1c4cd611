package io.fenceline.app.notify;

import static java.util.stream.Collectors.joining;

import io.fenceline.app.notify.Notice.Change;
import io.fenceline.app.support.EachPlan;
import io.fenceline.core.command.Finding;
import io.fenceline.core.plan.NodeName;
import io.fenceline.core.plan.PlanName;
import io.fenceline.core.state.Phase;
import io.fenceline.core.view.PlanStatus;
import io.fenceline.engine.api.ClusterStatus;
import io.fenceline.engine.port.Scheduler;
import java.time.Duration;
import java.util.Collections;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.function.Consumer;
import java.util.function.Supplier;

/**
 * Finds the changes that are in no history, by looking at the mirror. Each node speaks of its own
 * quorum; of the rest only the leader does, and a new one tells again what is still wrong.
 */
final class Lookout {
  private static final Duration INTERVAL = Duration.ofSeconds(1);
  private static final Duration BLIP = Duration.ofSeconds(5);
  private static final Duration PATIENCE = Duration.ofSeconds(30);
  private static final Duration LEAST_REST = Duration.ofSeconds(10);
  private static final int REST_PER_WORK = 49;

  private final Supplier<ClusterStatus> cluster;
  private final EachPlan eachPlan;
  private final Scheduler loop;
  private final Consumer<Notice> tell;
  private final Settled quorum = new Settled(true, BLIP);
  private Settled source = new Settled(true, PATIENCE);
  private Map<NodeName, Settled> nodes = Map.of();
  private Map<PlanName, Settled> plans = Map.of();
  private Duration plansDue = Duration.ZERO;
  private boolean leading;

  Lookout(
      Supplier<ClusterStatus> cluster, EachPlan eachPlan, Scheduler loop, Consumer<Notice> tell) {
    this.cluster = cluster;
    this.eachPlan = eachPlan;
    this.loop = loop;
    this.tell = tell;
  }

  void start() {
    loop.execute(
        () -> {
          say(Change.NODE_STARTED, "node " + cluster.get().node() + " has started");
          look();
        });
  }

  private void look() {
    loop.after(INTERVAL, this::look);
    ClusterStatus now = cluster.get();
    lookAtQuorum(now);
    if (!now.quorum()) {
      return;
    }
    if (now.leads() && !leading) {
      say(Change.LEADER_ELECTED, "node " + now.node() + " leads");
      source = new Settled(true, PATIENCE);
      nodes = Map.of();
      plans = Map.of();
    }
    leading = now.leads();
    if (leading) {
      lookAtNodes(now.nodes());
      lookAtSource(now.source());
      lookAtPlans();
    }
  }

  private void lookAtQuorum(ClusterStatus now) {
    if (!quorum.turns(now.quorum(), loop.now())) {
      return;
    }
    if (now.quorum()) {
      say(Change.QUORUM_REGAINED, "node " + now.node() + " reaches the store again");
    } else {
      String cause = Objects.requireNonNullElse(now.storeTrouble(), "no answer");
      say(Change.QUORUM_LOST, "node " + now.node() + " does not reach the store: " + cause);
    }
  }

  private void lookAtNodes(List<ClusterStatus.NodeStatus> all) {
    Map<NodeName, Settled> seen = new HashMap<>();
    for (ClusterStatus.NodeStatus node : all) {
      Settled live = nodes.getOrDefault(node.name(), new Settled(true, BLIP));
      seen.put(node.name(), live);
      if (live.turns(node.live(), loop.now())) {
        say(
            node.live() ? Change.NODE_BACK : Change.NODE_SILENT,
            "node " + node.name() + (node.live() ? " reports again" : " has stopped reporting"));
      }
    }
    nodes = seen;
  }

  private void lookAtSource(ClusterStatus.SourceStatus git) {
    if (!source.turns(git.inStep(), loop.now())) {
      return;
    }
    if (git.inStep()) {
      say(Change.SOURCE_CURRENT, "Git's head, " + git.accepted() + ", is accepted");
    } else {
      say(
          Change.SOURCE_STALE,
          (git.reachable() ? "Git's head is not accepted" : "Git cannot be read")
              + git.errors().stream().findFirst().map(error -> ": " + error).orElse(""));
    }
  }

  private void lookAtPlans() {
    Duration began = loop.now();
    if (began.compareTo(plansDue) < 0) {
      return;
    }
    Map<PlanName, Settled> seen = new HashMap<>();
    eachPlan.visit(
        plan -> {
          Settled ready = plans.getOrDefault(plan.plan(), new Settled(true, PATIENCE));
          seen.put(plan.plan(), ready);
          // In any other state it never could, and its history has said so.
          if (plan.state() != Phase.ACTIVE) {
            ready.interrupt();
          } else if (ready.turns(plan.canFailOver(), began)) {
            tell.accept(readiness(plan).about(plan.plan(), null));
          }
        });
    plans = seen;
    Duration rest = loop.now().minus(began).multipliedBy(REST_PER_WORK);
    plansDue = began.plus(Collections.max(List.of(rest, LEAST_REST)));
  }

  private Notice readiness(PlanStatus plan) {
    return plan.canFailOver()
        ? Notice.of(Change.CAN_FAIL_OVER, loop.wallClock(), "it could fail over again")
        : Notice.of(
            Change.CANNOT_FAIL_OVER,
            loop.wallClock(),
            plan.cannotFailOver().stream().map(Finding::message).collect(joining("; ")));
  }

  private void say(Change change, String message) {
    tell.accept(Notice.of(change, loop.wallClock(), message));
  }
}
