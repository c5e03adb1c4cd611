package io.fenceline.engine.port;

import io.fenceline.model.call.CallResult;
import io.fenceline.model.plan.PlanName;
import io.fenceline.model.plan.SiteName;
import io.fenceline.model.state.HistoryEntry;
import java.time.Duration;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/**
 * Is told what a node does, for metrics and notifications. It is called on the node's loops, so it
 * must not block.
 */
public interface NodeObserver {
  /** A driver call ended. */
  default void called(Devices.Task task, CallResult result, Duration took) {}

  /** This node, as the leader, committed an entry of a plan's history. */
  default void recorded(PlanName plan, HistoryEntry entry) {}

  /** This node, as the leader, committed a decision in which these rules had a part. */
  default void decided(PlanName plan, Set<String> rules) {}

  /** How long until this node fences its own site: zero once it must, null if it never would. */
  default void selfFenceIn(PlanName plan, SiteName site, @Nullable Duration left) {}
}
