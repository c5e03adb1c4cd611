package io.fenceline.engine.api;

import io.fenceline.core.plan.NodeName;
import java.time.Duration;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * The nodes and the repository, as one node sees them.
 *
 * @param loaded whether this node has read the store since it started
 * @param quorum whether this node's reports are reaching the store, and its mirror is current
 * @param viewAge how long ago it last confirmed that
 */
public record ClusterStatus(
    NodeName node,
    @Nullable NodeName leader,
    boolean loaded,
    boolean quorum,
    Duration viewAge,
    boolean highlyAvailable,
    int plans,
    List<NodeStatus> nodes,
    SourceStatus source) {
  /** One node that has ever reported. */
  public record NodeStatus(NodeName name, boolean live, boolean mayLead, Duration silence) {}

  /**
   * The repository.
   *
   * @param attempted the head when it was last read
   * @param errors why that commit was refused, or why the repository cannot be read
   * @param awaitingApproval whether that commit is valid, but does not descend from the accepted
   *     one
   * @param approvedBy who let the accepted commit in, if it needed that
   */
  public record SourceStatus(
      @Nullable String accepted,
      @Nullable String attempted,
      List<String> errors,
      boolean reachable,
      boolean awaitingApproval,
      @Nullable String approvedBy) {}
}
