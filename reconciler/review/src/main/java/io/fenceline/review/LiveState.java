package io.fenceline.review;

import io.fenceline.core.whatif.Preview;
import io.fenceline.engine.api.ClusterStatus;
import io.fenceline.engine.api.NodeApi;
import io.fenceline.engine.api.RepositoryApi;
import io.fenceline.engine.port.StoreUnavailableException;
import io.fenceline.model.plan.Plan;
import io.fenceline.model.plan.PlanName;
import io.fenceline.plans.PlanReader;
import io.fenceline.plans.ReadResult;
import io.fenceline.plans.files.SourceTree;
import java.io.IOException;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * A node's dry run of a set of plan files against the live state.
 *
 * @param accepted the commit with which they were compared
 * @param awaitingApproval whether the branch's head waits for approval, which would delay these too
 * @param errors why the node would refuse them
 * @param plans those that differ from the accepted commit's
 * @param dangers from comparing those plans with the plans in force
 */
public record LiveState(
    String node,
    @Nullable String accepted,
    boolean awaitingApproval,
    List<String> errors,
    List<Preview> plans,
    List<Danger> dangers) {
  public static final String ROUTE = "/api/v1/dry-runs";

  /** Validates and previews files as the leader would if they were the head of the branch. */
  public static LiveState of(NodeApi node, RepositoryApi live, PlanReader reader, SourceTree files)
      throws IOException {
    List<Plan> inForce = live.plansInForce();
    ReadResult read = reader.read(files, inForce, live.toolkits());
    ClusterStatus cluster = node.cluster();
    if (!cluster.quorum()) {
      throw new StoreUnavailableException(
          "node " + cluster.node() + " cannot reach the store, so what it knows may be old");
    }
    List<Preview> previews = read.isValid() ? live.preview(read.plans()) : List.of();
    return new LiveState(
        cluster.node().value(),
        cluster.source().accepted(),
        cluster.source().awaitingApproval(),
        read.errors(),
        previews,
        dangers(inForce, read.plans(), previews));
  }

  private static List<Danger> dangers(
      List<Plan> inForce, List<Plan> proposed, List<Preview> previews) {
    Map<PlanName, Plan> before = Reviewer.byName(inForce, Plan::name);
    Map<PlanName, Plan> after = Reviewer.byName(proposed, Plan::name);
    return previews.stream()
        .flatMap(
            preview ->
                preview.effect() == Preview.Effect.REVIVED
                    ? Stream.of(PlanDangers.revival(preview.plan()))
                    : PlanDangers.between(before.get(preview.plan()), after.get(preview.plan()))
                        .stream())
        .toList();
  }
}
