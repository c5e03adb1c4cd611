package io.fenceline.engine.request;

import static java.util.stream.Collectors.toMap;

import io.fenceline.core.decider.BrokenInvariantException;
import io.fenceline.core.planchange.CommitProgress;
import io.fenceline.core.whatif.Preview;
import io.fenceline.core.whatif.Previews;
import io.fenceline.engine.api.RepositoryApi;
import io.fenceline.engine.mirror.ClusterMembers;
import io.fenceline.engine.mirror.DesiredPlans;
import io.fenceline.engine.mirror.Mirror;
import io.fenceline.engine.mirror.PlanEntry;
import io.fenceline.engine.store.HashedPlan;
import io.fenceline.engine.store.SourceRecord;
import io.fenceline.engine.support.Loop;
import io.fenceline.engine.support.NodeIdentity;
import io.fenceline.kernel.Facts;
import io.fenceline.kernel.Findings;
import io.fenceline.kernel.NodeDrivers;
import io.fenceline.model.plan.NodeName;
import io.fenceline.model.plan.Plan;
import io.fenceline.model.plan.PlanName;
import io.fenceline.model.state.PlanState;
import java.util.Comparator;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.function.Function;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * Serves the review bot from the mirror: what a proposed commit would do, and how far an accepted
 * one has been applied.
 */
public final class CommitStatusReader implements RepositoryApi {
  private static final String PROPOSED = "proposed";

  private final Mirror mirror;
  private final Loop clock;
  private final NodeIdentity self;
  private final GitRefreshTrigger gitRefresh;

  public CommitStatusReader(
      Mirror mirror, Loop clock, NodeIdentity self, GitRefreshTrigger gitRefresh) {
    this.mirror = mirror;
    this.clock = clock;
    this.self = self;
    this.gitRefresh = gitRefresh;
  }

  @Override
  public boolean leads() {
    ClusterMembers members = mirror.members();
    return self.leads(members.leader()) && members.connectivity().isCurrent(clock.now());
  }

  @Override
  public List<Plan> plansInForce() {
    return mirror.plansInForce().toList();
  }

  @Override
  public Map<NodeName, NodeDrivers> toolkits() {
    return Facts.driversByNode(mirror.members().nodes(clock.now()));
  }

  @Override
  public List<Preview> preview(List<Plan> plans) {
    Map<PlanName, Plan> proposed = plans.stream().collect(toMap(Plan::name, Function.identity()));
    Map<PlanName, HashedPlan> accepted = mirror.desiredPlans().plans();
    return Stream.concat(proposed.keySet().stream(), accepted.keySet().stream())
        .distinct()
        .sorted()
        .filter(
            name -> {
              HashedPlan hashedPlan = accepted.get(name);
              return !Objects.equals(
                  proposed.get(name), hashedPlan == null ? null : hashedPlan.plan());
            })
        .flatMap(name -> preview(mirror.plan(name), proposed.get(name)).stream())
        .toList();
  }

  private Optional<Preview> preview(PlanEntry entry, @Nullable Plan next) {
    return entry
        .state()
        .or(() -> Optional.ofNullable(next).map(plan -> PlanState.pending(plan, PROPOSED)))
        .map(
            state ->
                mirror
                    .haltReason(entry)
                    .map(cause -> Preview.halted(state, cause))
                    .orElseGet(() -> decide(entry, state, next)));
  }

  private Preview decide(PlanEntry entry, PlanState state, @Nullable Plan next) {
    try {
      return Previews.of(
          state, next, plan -> mirror.facts(entry, new Facts.Desired(PROPOSED, plan), clock));
    } catch (BrokenInvariantException e) {
      return Preview.halted(state, String.valueOf(e.getMessage()));
    }
  }

  @Override
  public Optional<String> head() {
    return Optional.ofNullable(mirror.desiredPlans().source().headStatus().attempted());
  }

  @Override
  public Optional<Rollout> rollout() {
    DesiredPlans desiredPlans = mirror.desiredPlans();
    SourceRecord.HeadStatus headStatus = desiredPlans.source().headStatus();
    String head = headStatus.attempted();
    if (head != null && head.equals(desiredPlans.source().acceptedCommit())) {
      return Optional.of(
          new Rollout(
              head,
              desiredPlans.plans().values().stream()
                  .map(hashedPlan -> progress(head, hashedPlan.plan()))
                  .max(Comparator.comparing(CommitProgress::stage))
                  .orElse(CommitProgress.APPLIED)));
    }
    // While the repository is out of reach, the errors are about that and not about the commit.
    if (head == null || !headStatus.reachable() || headStatus.errors().isEmpty()) {
      return Optional.empty();
    }
    CommitProgress.Stage stage =
        headStatus.awaitingApproval() ? CommitProgress.Stage.HELD : CommitProgress.Stage.REFUSED;
    return Optional.of(new Rollout(head, new CommitProgress(stage, headStatus.errors().get(0))));
  }

  private CommitProgress progress(String commit, Plan wanted) {
    PlanEntry entry = mirror.plan(wanted.name());
    CommitProgress progress = CommitProgress.of(commit, wanted, entry.state().orElse(null));
    return mirror
        .haltReason(entry)
        .filter(cause -> progress.stage() != CommitProgress.Stage.APPLIED)
        .map(cause -> Findings.halted(entry.name(), cause).message())
        .map(
            message -> new CommitProgress(CommitProgress.Stage.HELD, entry.name() + ": " + message))
        .orElse(progress);
  }

  @Override
  public void requestGitRefresh() {
    gitRefresh.trigger();
  }

  @Override
  public long lastGitRefreshRequest() {
    return mirror.lastGitRefreshRevision();
  }
}
