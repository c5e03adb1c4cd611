package io.fenceline.engine.front;

import static java.util.Objects.requireNonNull;

import io.fenceline.core.plan.Generation;
import io.fenceline.core.plan.NodeName;
import io.fenceline.core.plan.PlanName;
import io.fenceline.core.state.Ownership;
import io.fenceline.core.state.Phase;
import io.fenceline.core.state.PlanState;
import io.fenceline.core.state.Waymark;
import io.fenceline.core.view.PlanStatus;
import io.fenceline.core.view.Statuses;
import io.fenceline.engine.api.ClusterStatus;
import io.fenceline.engine.api.NodeApi;
import io.fenceline.engine.cluster.Formats;
import io.fenceline.engine.mirror.Mirror;
import io.fenceline.engine.mirror.PlanEntry;
import io.fenceline.engine.mirror.Roster;
import io.fenceline.engine.records.Keys;
import io.fenceline.engine.records.Leadership;
import io.fenceline.engine.records.SourceRecord;
import io.fenceline.engine.records.Stored;
import io.fenceline.engine.support.Loop;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.TreeMap;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** Status, from the mirror. Any thread may ask. */
public final class Views {
  private final Mirror mirror;
  private final Loop clock;

  public Views(Mirror mirror, Loop clock) {
    this.mirror = mirror;
    this.clock = clock;
  }

  public ClusterStatus cluster(NodeName self, boolean highlyAvailable, Optional<String> trouble) {
    Roster roster = mirror.roster();
    Duration now = clock.now();
    Leadership leader = roster.leader();
    List<ClusterStatus.NodeStatus> nodes = new ArrayList<>();
    roster
        .nodes(now)
        .forEach(
            (name, node) ->
                nodes.add(
                    new ClusterStatus.NodeStatus(
                        name,
                        node.isLive(),
                        requireNonNull(roster.reports().get(name)).value().mayLead(),
                        node.silence(),
                        requireNonNull(roster.reports().get(name)).value().reads())));
    SourceRecord source = mirror.content().source();
    SourceRecord.Look look = source.look();
    String approvedBy =
        Optional.ofNullable(source.accepted())
            .map(SourceRecord.Accepted::approval)
            .map(SourceRecord.Approval::who)
            .orElse(null);
    return new ClusterStatus(
        self,
        leader != null && roster.isRunning(leader.node(), leader.incarnation(), now)
            ? leader.node()
            : null,
        mirror.isLoaded(),
        roster.hearing().isCurrent(now),
        roster.hearing().viewAge(now),
        trouble.filter(cause -> !roster.hearing().isCurrent(now)).orElse(null),
        highlyAvailable,
        mirror.plans().countInForce()
            + (int)
                mirror.plans().unreadable().stream()
                    .filter(mirror.content().plans()::containsKey)
                    .count(),
        nodes,
        Formats.common(roster),
        Formats.holdingBack(roster),
        lostPlans(roster),
        retiredPlans(),
        new ClusterStatus.SourceStatus(
            source.acceptedCommit(),
            look.attempted(),
            look.errors(),
            look.reachable(),
            look.awaitingApproval(),
            approvedBy));
  }

  private List<ClusterStatus.LostPlan> lostPlans(Roster roster) {
    Map<PlanName, List<NodeName>> lost = new TreeMap<>();
    roster
        .reports()
        .forEach(
            (node, report) ->
                report.value().remembered().keySet().stream()
                    .filter(plan -> shown(mirror.plan(plan)).isEmpty())
                    .filter(plan -> !mirror.content().plans().containsKey(plan))
                    .forEach(
                        plan -> lost.computeIfAbsent(plan, key -> new ArrayList<>()).add(node)));
    return lost.entrySet().stream()
        .map(
            plan ->
                new ClusterStatus.LostPlan(
                    plan.getKey(),
                    roster.remembered(plan.getKey()).stream()
                        .map(Waymark::generation)
                        .reduce(Generation.NONE, Generation::max),
                    plan.getValue()))
        .toList();
  }

  private List<PlanName> retiredPlans() {
    return mirror.plans().retired().stream().filter(mirror.content().plans()::containsKey).toList();
  }

  public Optional<PlanStatus> status(PlanName plan) {
    return status(mirror.plan(plan));
  }

  public List<PlanStatus> statuses(@Nullable PlanName after, int limit) {
    return mirror.plansAfter(after).stream()
        .filter(this::isListed)
        .limit(limit)
        .flatMap(entry -> status(entry).stream())
        .toList();
  }

  public Stream<NodeApi.Listed> listing(@Nullable PlanName after) {
    return mirror.plansAfter(after).stream()
        .flatMap(entry -> shown(entry).stream())
        .map(
            state ->
                new NodeApi.Listed(
                    state.plan().name(), state.plan().labels(), state.phase() == Phase.RETIRED));
  }

  private boolean isListed(PlanEntry entry) {
    return shown(entry).filter(state -> state.phase() != Phase.RETIRED).isPresent();
  }

  private Optional<PlanStatus> status(PlanEntry entry) {
    String halted = mirror.halted(entry).orElse(null);
    return shown(entry).map(state -> Statuses.of(state, mirror.facts(entry, clock), halted));
  }

  /**
   * A plan whose state cannot be read is shown as Git has it, with no owner, rather than left out.
   */
  private Optional<PlanState> shown(PlanEntry entry) {
    if (entry.faults().containsKey(Keys.plan(entry.name()))) {
      return Optional.ofNullable(mirror.content().plans().get(entry.name()))
          .map(
              spec ->
                  PlanState.pending(spec.plan(), "")
                      .withOwnership(Ownership.PENDING.withPhase(Phase.FROZEN)));
    }
    return Optional.ofNullable(entry.stored()).map(Stored::value);
  }
}
