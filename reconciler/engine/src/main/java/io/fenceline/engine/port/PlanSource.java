package io.fenceline.engine.port;

import io.fenceline.kernel.NodeDrivers;
import io.fenceline.model.plan.NodeName;
import io.fenceline.model.plan.Plan;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import org.jspecify.annotations.Nullable;

/** The repository of plans. */
public interface PlanSource extends AutoCloseable {
  /**
   * Every error that more heap would cure has these words, so that a larger node takes the lead.
   */
  String OWN_HEAP = "this node's heap";

  /** Reads the head of the branch. The future never fails, and completes within a bounded time. */
  CompletableFuture<Fetched> fetch(Query query);

  /** The heap that this node has for reading and keeping plans, if it can tell. */
  default Optional<Integer> heapMib() {
    return Optional.empty();
  }

  @Override
  void close();

  /**
   * What the store already has, against which the head is validated.
   *
   * @param accepted the accepted commit, if any
   * @param stored the plans in force. One that the head lacks still keeps its devices from other
   *     plans
   * @param unaccepted heads that the branch has had since the accepted commit
   * @param nodes the drivers and the heap that each node has
   * @param readAgain whether to return the accepted commit's plans and not the head's, as after an
   *     upgrade. It is ignored if that commit is gone or is no longer valid
   */
  record Query(
      @Nullable String accepted,
      List<Plan> stored,
      List<String> unaccepted,
      Map<NodeName, NodeDrivers> nodes,
      boolean readAgain) {
    public Query(@Nullable String accepted, List<Plan> stored) {
      this(accepted, stored, List.of(), Map.of(), false);
    }
  }

  /** What the head holds. No text in it has a secret. */
  sealed interface Fetched {}

  /** The head is the accepted commit. */
  record Unchanged() implements Fetched {}

  /**
   * Every document of the head is valid.
   *
   * @param descends whether the accepted commit is an ancestor of it, or there is none
   * @param doubt why the signatures of the commits before it need an admin's look, if they do; it
   *     completes "commit ID …"
   */
  record Valid(String commit, boolean descends, List<Plan> plans, @Nullable String doubt)
      implements Fetched {
    public Valid(String commit, boolean descends, List<Plan> plans) {
      this(commit, descends, plans, null);
    }
  }

  /**
   * The head is refused, for its signature or for errors that each start {@code FILE:LINE:COLUMN}.
   */
  record Invalid(String commit, List<String> errors) implements Fetched {}

  /** The repository or the branch could not be read, which is not the same as empty. */
  record Unreachable(String cause) implements Fetched {}
}
