package io.fenceline.engine.request;

import static java.util.Objects.requireNonNull;

import io.fenceline.core.planchange.PlanVersions;
import io.fenceline.core.status.PlanStatus;
import io.fenceline.core.status.PlanStatuses;
import io.fenceline.engine.api.ClusterStatus;
import io.fenceline.engine.api.NodeApi;
import io.fenceline.engine.mirror.ClusterMembers;
import io.fenceline.engine.mirror.Mirror;
import io.fenceline.engine.mirror.PlanEntry;
import io.fenceline.engine.store.Heartbeat;
import io.fenceline.engine.store.LeaderRecord;
import io.fenceline.engine.store.SourceRecord;
import io.fenceline.engine.store.StoreKeys;
import io.fenceline.engine.store.Stored;
import io.fenceline.engine.support.Loop;
import io.fenceline.model.plan.Generation;
import io.fenceline.model.plan.NodeName;
import io.fenceline.model.plan.PlanName;
import io.fenceline.model.state.HighWaterMark;
import io.fenceline.model.state.Ownership;
import io.fenceline.model.state.Phase;
import io.fenceline.model.state.PlanState;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.TreeMap;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** Builds the status of the cluster and of its plans from the mirror. Any thread may call it. */
public final class StatusReader {
  private final Mirror mirror;
  private final Loop clock;

  public StatusReader(Mirror mirror, Loop clock) {
    this.mirror = mirror;
    this.clock = clock;
  }

  public ClusterStatus cluster(
      NodeName self,
      boolean highlyAvailable,
      Optional<String> storeError,
      ClusterStatus.@Nullable StoreSpace storeSpace,
      List<NodeName> upgradeWaitsFor) {
    ClusterMembers members = mirror.members();
    Duration now = clock.now();
    LeaderRecord leader = members.leader();
    List<ClusterStatus.NodeStatus> nodes = new ArrayList<>();
    members
        .nodes(now)
        .forEach(
            (name, node) -> {
              Heartbeat last = requireNonNull(members.heartbeats().get(name)).value();
              nodes.add(
                  new ClusterStatus.NodeStatus(
                      name,
                      node.isLive(),
                      last.mayLead(),
                      node.silence(),
                      last.reads(),
                      node.isLive() ? node.journalProblem() : null));
            });
    SourceRecord source = mirror.desiredPlans().source();
    SourceRecord.HeadStatus headStatus = source.headStatus();
    String approvedBy =
        Optional.ofNullable(source.accepted())
            .map(SourceRecord.Accepted::approval)
            .map(SourceRecord.Approval::who)
            .orElse(null);
    return new ClusterStatus(
        self,
        leader != null && members.isRunning(leader.node(), leader.incarnation(), now)
            ? leader.node()
            : null,
        mirror.isLoaded(),
        members.connectivity().isCurrent(now),
        members.connectivity().viewAge(now),
        storeError.filter(cause -> !members.connectivity().isCurrent(now)).orElse(null),
        highlyAvailable,
        mirror.plans().countInForce()
            + (int)
                mirror.plans().unreadable().stream()
                    .filter(mirror.desiredPlans().plans()::containsKey)
                    .count(),
        nodes,
        members.storeFormat(),
        upgradeWaitsFor,
        lostPlans(members),
        retiredPlans(),
        storeSpace,
        new ClusterStatus.SourceStatus(
            source.acceptedCommit(),
            headStatus.attempted(),
            headStatus.errors(),
            headStatus.reachable(),
            headStatus.awaitingApproval(),
            approvedBy));
  }

  private List<ClusterStatus.LostPlan> lostPlans(ClusterMembers members) {
    Map<PlanName, List<NodeName>> lost = new TreeMap<>();
    members
        .heartbeats()
        .forEach(
            (node, heartbeat) ->
                heartbeat.value().remembered().keySet().stream()
                    .filter(plan -> stateToShow(mirror.plan(plan)).isEmpty())
                    .filter(plan -> !mirror.desiredPlans().plans().containsKey(plan))
                    .forEach(
                        plan -> lost.computeIfAbsent(plan, key -> new ArrayList<>()).add(node)));
    return lost.entrySet().stream()
        .map(
            plan ->
                new ClusterStatus.LostPlan(
                    plan.getKey(),
                    members.remembered(plan.getKey()).stream()
                        .map(HighWaterMark::generation)
                        .reduce(Generation.NONE, Generation::max),
                    plan.getValue()))
        .toList();
  }

  private List<PlanName> retiredPlans() {
    return mirror.plans().retired().stream()
        .filter(mirror.desiredPlans().plans()::containsKey)
        .toList();
  }

  public Optional<PlanStatus> status(PlanName plan) {
    return status(mirror.plan(plan));
  }

  public Optional<PlanVersions> versions(PlanName plan) {
    return stateToShow(mirror.plan(plan))
        .map(state -> PlanVersions.of(state, mirror.desiredPlans().desired(plan)));
  }

  public List<PlanStatus> statuses(@Nullable PlanName after, int limit) {
    return mirror.plansAfter(after).stream()
        .filter(this::isListed)
        .limit(limit)
        .flatMap(entry -> status(entry).stream())
        .toList();
  }

  public Stream<NodeApi.ListedPlan> listing(@Nullable PlanName after) {
    return mirror.plansAfter(after).stream()
        .flatMap(entry -> stateToShow(entry).stream())
        .map(
            state ->
                new NodeApi.ListedPlan(
                    state.plan().name(), state.plan().labels(), state.phase() == Phase.RETIRED));
  }

  private boolean isListed(PlanEntry entry) {
    return stateToShow(entry).filter(state -> state.phase() != Phase.RETIRED).isPresent();
  }

  private Optional<PlanStatus> status(PlanEntry entry) {
    String halted = mirror.haltReason(entry).orElse(null);
    return stateToShow(entry)
        .map(state -> PlanStatuses.of(state, mirror.facts(entry, clock), halted));
  }

  /**
   * A plan whose state cannot be read is shown as Git has it, with no owner, rather than left out.
   */
  private Optional<PlanState> stateToShow(PlanEntry entry) {
    if (entry.faults().containsKey(StoreKeys.planState(entry.name()))) {
      return Optional.ofNullable(mirror.desiredPlans().plans().get(entry.name()))
          .map(
              hashedPlan ->
                  PlanState.pending(hashedPlan.plan(), "")
                      .withOwnership(Ownership.PENDING.withPhase(Phase.FROZEN)));
    }
    return Optional.ofNullable(entry.stored()).map(Stored::value);
  }
}
