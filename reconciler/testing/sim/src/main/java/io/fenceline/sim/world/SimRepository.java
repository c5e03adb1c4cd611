package io.fenceline.sim.world;

import io.fenceline.engine.port.PlanSource;
import io.fenceline.model.plan.Plan;
import io.fenceline.sim.time.SimProcess;
import java.time.Duration;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** A branch of commits, each of which holds plans or is invalid. */
public final class SimRepository {
  private static final Duration FETCH_TIME = Duration.ofMillis(30);

  private record Commit(String id, @Nullable List<Plan> plans) {}

  private final List<Commit> branch = new ArrayList<>();
  private final Set<String> invalid = new HashSet<>();
  private int commits;
  private boolean reachable = true;

  public void commit(List<Plan> plans) {
    branch.add(new Commit("c" + ++commits, plans));
  }

  public void commitInvalid() {
    branch.add(new Commit("c" + ++commits, null));
    invalid.add("c" + commits);
  }

  /** Replaces the whole history, as a forced push does. */
  public void rewrite(List<Plan> plans) {
    branch.clear();
    commit(plans);
  }

  /** The plans of the newest valid commit before the head, which a revert would bring back. */
  public Optional<List<Plan>> previous() {
    return branch.stream()
        .limit(Math.max(0, branch.size() - 1))
        .flatMap(commit -> Stream.ofNullable(commit.plans()))
        .reduce((older, newer) -> newer);
  }

  public boolean isHead(@Nullable String commit) {
    return !branch.isEmpty() && branch.get(branch.size() - 1).id().equals(commit);
  }

  public boolean isInvalid(String commit) {
    return invalid.contains(commit);
  }

  public void setReachable(boolean value) {
    reachable = value;
  }

  public PlanSource openFrom(SimProcess process) {
    return new PlanSource() {
      @Override
      public CompletableFuture<Fetched> fetch(Query query) {
        CompletableFuture<Fetched> fetched = new CompletableFuture<>();
        process.after(FETCH_TIME, () -> fetched.complete(head(query.accepted())));
        return fetched;
      }

      @Override
      public void close() {}
    };
  }

  private PlanSource.Fetched head(@Nullable String accepted) {
    if (!reachable || branch.isEmpty()) {
      return new PlanSource.Unreachable("the repository does not answer");
    }
    Commit head = branch.get(branch.size() - 1);
    List<Plan> plans = head.plans();
    if (head.id().equals(accepted)) {
      return new PlanSource.Unchanged();
    }
    return plans == null
        ? new PlanSource.Invalid(head.id(), List.of("plans/erp.yaml:1:1: not a plan"))
        : new PlanSource.Valid(
            head.id(),
            accepted == null || branch.stream().anyMatch(commit -> commit.id().equals(accepted)),
            plans);
  }
}
