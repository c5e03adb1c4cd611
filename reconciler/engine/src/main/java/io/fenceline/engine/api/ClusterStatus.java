package io.fenceline.engine.api;

import com.fasterxml.jackson.annotation.JsonProperty;
import io.fenceline.model.command.Finding;
import io.fenceline.model.plan.Generation;
import io.fenceline.model.plan.NodeName;
import io.fenceline.model.plan.PlanName;
import java.time.Duration;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * The nodes and the repository, as one node sees them.
 *
 * @param loaded whether this node has read the store since it started
 * @param quorum whether this node's heartbeats are reaching the store, and its mirror is current
 * @param viewAge how long ago it last confirmed that
 * @param storeTrouble without quorum, the last error that this node got from the store
 * @param format the newest format of records that every node reads
 * @param upgradeWaitsFor the nodes that may still run an older release, and so keep the store from
 *     being upgraded
 * @param retiredPlans those that are retired and still in Git; the list of plans leaves them out
 * @param storeSpace null with the embedded store, and until this node has examined etcd
 */
public record ClusterStatus(
    NodeName node,
    @Nullable NodeName leader,
    boolean loaded,
    boolean quorum,
    @JsonProperty("view_age_seconds") Duration viewAge,
    @Nullable String storeTrouble,
    boolean highlyAvailable,
    int plans,
    List<NodeStatus> nodes,
    int format,
    List<NodeName> upgradeWaitsFor,
    List<LostPlan> lostPlans,
    List<PlanName> retiredPlans,
    @Nullable StoreSpace storeSpace,
    SourceStatus source) {
  /** Whether this node leads. One that is cut off may have been replaced without hearing of it. */
  public boolean leads() {
    return quorum && node.equals(leader);
  }

  /** Whether this node has found nothing wrong with its own journal. */
  public boolean canWriteJournal() {
    return nodes.stream()
        .noneMatch(each -> each.name().equals(node) && each.journalProblem() != null);
  }

  /**
   * One node that has sent a heartbeat.
   *
   * @param format the newest stored format that it can read
   * @param journalProblem why it cannot write its journal; null if it can, or is not live
   */
  public record NodeStatus(
      NodeName name,
      boolean live,
      boolean mayLead,
      @JsonProperty("silence_seconds") Duration silence,
      int format,
      @Nullable String journalProblem) {}

  /** What needs attention before etcd fills up. */
  public List<Finding> storeAttention() {
    return storeSpace == null ? List.of() : storeSpace.attention();
  }

  /**
   * How near etcd is to refusing writes.
   *
   * @param quotaRatio the share of its quota that the fullest member's file takes; null if no
   *     member says
   */
  public record StoreSpace(@Nullable Double quotaRatio, List<Finding> attention) {
    public boolean has(Finding.Code code) {
      return attention.stream().anyMatch(finding -> finding.code() == code);
    }
  }

  /** A plan that nodes remember and that neither the store nor Git has, so nothing enforces it. */
  public record LostPlan(PlanName plan, Generation generation, List<NodeName> rememberedBy) {}

  /**
   * The repository.
   *
   * @param attempted the head when it was last read
   * @param errors why that commit was refused, or why the repository cannot be read
   * @param awaitingApproval whether that commit is valid, but needs an admin's consent; the errors
   *     say why
   * @param approvedBy who let the accepted commit in, if it needed that
   */
  public record SourceStatus(
      @Nullable String accepted,
      @Nullable String attempted,
      List<String> errors,
      boolean reachable,
      boolean awaitingApproval,
      @Nullable String approvedBy) {
    /** Whether the branch's head was the accepted commit when Git was last read. */
    public boolean inStep() {
      return reachable && errors.isEmpty() && accepted != null && accepted.equals(attempted);
    }
  }
}
