package io.fenceline.server.notify;

import static java.util.stream.Collectors.joining;

import io.fenceline.core.status.PlanStatus;
import io.fenceline.core.status.Serving;
import io.fenceline.engine.api.ClusterStatus;
import io.fenceline.engine.api.PlanStatusPager;
import io.fenceline.engine.port.Scheduler;
import io.fenceline.model.command.Finding;
import io.fenceline.model.plan.NodeName;
import io.fenceline.model.plan.PlanName;
import io.fenceline.model.state.Phase;
import io.fenceline.server.notify.Notification.Change;
import java.time.Duration;
import java.util.Collections;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.function.Consumer;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/**
 * Polls the node's mirror for the changes that no plan's history records, such as a lost quorum or
 * a silent node, and hands them to {@link Notifier}.
 *
 * <p>Each node reports its own quorum. Only the leader reports on nodes, Git and plans, so that a
 * receiver gets each change once. A new leader reports again whatever is still wrong.
 */
final class ChangeDetector {
  private static final Duration INTERVAL = Duration.ofSeconds(1);
  private static final Duration CONNECTIVITY_DEBOUNCE = Duration.ofSeconds(5);
  private static final Duration READINESS_DEBOUNCE = Duration.ofSeconds(30);
  private static final Duration MIN_PLAN_SCAN_INTERVAL = Duration.ofSeconds(10);

  /** With thousands of plans, scanning their statuses takes at most about 2 % of one core. */
  private static final int SCAN_INTERVAL_PER_SCAN_TIME = 49;

  private final Supplier<ClusterStatus> cluster;
  private final PlanStatusPager statuses;
  private final Scheduler loop;
  private final Consumer<Notification> listener;
  private final Debouncer quorum = new Debouncer(CONNECTIVITY_DEBOUNCE);
  private Debouncer source = new Debouncer(READINESS_DEBOUNCE);
  private Map<NodeName, Debouncer> nodes = Map.of();
  private Map<PlanName, Debouncer> plans = Map.of();
  private Map<PlanName, Debouncer> commits = Map.of();
  private Duration plansDue = Duration.ZERO;
  private boolean leading;

  ChangeDetector(
      Supplier<ClusterStatus> cluster,
      PlanStatusPager statuses,
      Scheduler loop,
      Consumer<Notification> listener) {
    this.cluster = cluster;
    this.statuses = statuses;
    this.loop = loop;
    this.listener = listener;
  }

  void start() {
    loop.execute(
        () -> {
          publish(Change.NODE_STARTED, "node " + cluster.get().node() + " has started");
          poll();
        });
  }

  private void poll() {
    loop.after(INTERVAL, this::poll);
    ClusterStatus now = cluster.get();
    checkQuorum(now);
    if (!now.quorum()) {
      return;
    }
    if (now.leads() && !leading) {
      publish(Change.LEADER_ELECTED, "node " + now.node() + " is now the leader");
      source = new Debouncer(READINESS_DEBOUNCE);
      nodes = Map.of();
      plans = Map.of();
      commits = Map.of();
    }
    leading = now.leads();
    if (leading) {
      checkNodes(now.nodes());
      checkSource(now.source());
      checkPlans();
    }
  }

  private void checkQuorum(ClusterStatus now) {
    if (!quorum.hasChanged(now.quorum(), loop.now())) {
      return;
    }
    if (now.quorum()) {
      publish(Change.QUORUM_REGAINED, "node " + now.node() + " can reach the store again");
    } else {
      String cause = Objects.requireNonNullElse(now.storeTrouble(), "no answer");
      publish(Change.QUORUM_LOST, "node " + now.node() + " cannot reach the store: " + cause);
    }
  }

  private void checkNodes(List<ClusterStatus.NodeStatus> all) {
    Map<NodeName, Debouncer> seen = new HashMap<>();
    for (ClusterStatus.NodeStatus node : all) {
      Debouncer live = nodes.getOrDefault(node.name(), new Debouncer(CONNECTIVITY_DEBOUNCE));
      seen.put(node.name(), live);
      if (live.hasChanged(node.live(), loop.now())) {
        publish(
            node.live() ? Change.NODE_BACK : Change.NODE_SILENT,
            "node "
                + node.name()
                + (node.live()
                    ? " is sending heartbeats again"
                    : " has stopped sending heartbeats"));
      }
    }
    nodes = seen;
  }

  private void checkSource(ClusterStatus.SourceStatus git) {
    if (!source.hasChanged(git.inStep(), loop.now())) {
      return;
    }
    if (git.inStep()) {
      publish(
          Change.SOURCE_CURRENT, "the newest commit in Git, " + git.accepted() + ", is accepted");
    } else {
      publish(
          Change.SOURCE_STALE,
          (git.reachable() ? "the newest commit in Git is not accepted" : "Git cannot be read")
              + git.errors().stream().findFirst().map(error -> ": " + error).orElse(""));
    }
  }

  private void checkPlans() {
    Duration began = loop.now();
    if (began.compareTo(plansDue) < 0) {
      return;
    }
    Map<PlanName, Debouncer> seen = new HashMap<>();
    Map<PlanName, Debouncer> seenCommits = new HashMap<>();
    statuses.forEach(
        plan -> {
          Debouncer ready = plans.getOrDefault(plan.plan(), new Debouncer(READINESS_DEBOUNCE));
          seen.put(plan.plan(), ready);
          Debouncer flowing =
              commits.getOrDefault(plan.plan(), new Debouncer(CONNECTIVITY_DEBOUNCE));
          seenCommits.put(plan.plan(), flowing);
          checkCommits(plan, flowing, began);
          // A plan that is not ACTIVE can never fail over, and its history has reported why.
          if (plan.state() != Phase.ACTIVE) {
            ready.restartDelay();
          } else if (ready.hasChanged(plan.canFailOver(), began)) {
            listener.accept(readiness(plan).about(plan.plan(), null));
          }
        });
    plans = seen;
    commits = seenCommits;
    Duration interval = loop.now().minus(began).multipliedBy(SCAN_INTERVAL_PER_SCAN_TIME);
    plansDue = began.plus(Collections.max(List.of(interval, MIN_PLAN_SCAN_INTERVAL)));
  }

  private void checkCommits(PlanStatus plan, Debouncer flowing, Duration now) {
    Finding blocked =
        plan.attention().stream()
            .filter(finding -> finding.code() == Finding.Code.COMMITS_BLOCKED)
            .findFirst()
            .orElse(null);
    if (blocked == null && plan.serving().answer() != Serving.Answer.YES) {
      // A primary that is down has no blocked commits, but they have not resumed either.
      flowing.restartDelay();
    } else if (flowing.hasChanged(blocked == null, now)) {
      Notification change =
          blocked == null
              ? Notification.of(Change.COMMITS_RESUMED, loop.wallClock(), "commits no longer wait")
              : Notification.of(Change.COMMITS_BLOCKED, loop.wallClock(), blocked.text());
      listener.accept(change.about(plan.plan(), plan.owner()));
    }
  }

  private Notification readiness(PlanStatus plan) {
    return plan.canFailOver()
        ? Notification.of(
            Change.CAN_FAIL_OVER, loop.wallClock(), "the plan is ready to fail over again")
        : Notification.of(
            Change.CANNOT_FAIL_OVER,
            loop.wallClock(),
            plan.cannotFailOver().stream().map(Finding::message).collect(joining("; ")));
  }

  private void publish(Change change, String message) {
    listener.accept(Notification.of(change, loop.wallClock(), message));
  }

  /**
   * Whether something was last reported as healthy, which it is at first. A change is reported only
   * once it has lasted for the delay.
   */
  private static final class Debouncer {
    private final Duration delay;
    private boolean healthy = true;
    private @Nullable Duration differentSince;

    Debouncer(Duration delay) {
      this.delay = delay;
    }

    void restartDelay() {
      differentSince = null;
    }

    /** Takes a sample, and returns whether a change should be reported now. */
    boolean hasChanged(boolean sample, Duration now) {
      if (sample == healthy) {
        differentSince = null;
        return false;
      }
      if (differentSince == null) {
        differentSince = now;
      }
      if (now.minus(differentSince).compareTo(delay) < 0) {
        return false;
      }
      healthy = sample;
      differentSince = null;
      return true;
    }
  }
}
