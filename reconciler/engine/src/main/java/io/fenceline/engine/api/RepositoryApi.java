package io.fenceline.engine.api;

import io.fenceline.core.planchange.CommitProgress;
import io.fenceline.core.whatif.Preview;
import io.fenceline.kernel.NodeDrivers;
import io.fenceline.model.plan.NodeName;
import io.fenceline.model.plan.Plan;
import java.util.List;
import java.util.Map;
import java.util.Optional;

/** What a review of a commit needs from a node. Answers come from the mirror, on any thread. */
public interface RepositoryApi {
  /** Whether this node leads, and its mirror is current. */
  boolean leads();

  /** The plans in force, which keep their devices even if a commit lacks them. */
  List<Plan> plansInForce();

  Map<NodeName, NodeDrivers> toolkits();

  /**
   * What accepting a commit would do, for each plan in which it differs from the accepted one. It
   * writes nothing and calls no device.
   */
  List<Preview> preview(List<Plan> plans);

  /** The head of the branch as it was last read, if it has been. */
  Optional<String> head();

  /** How far the branch's head has been applied. */
  Optional<Rollout> rollout();

  /** Asks the leader to read the repository now. If the store loses that, the next poll does. */
  void requestGitRefresh();

  /** A number that changes whenever any node calls {@link #requestGitRefresh}. */
  long lastGitRefreshRequest();

  /** A commit, and the plan that is furthest from having applied it. */
  record Rollout(String commit, CommitProgress progress) {}
}
