package io.fenceline.engine.store;

import io.fenceline.model.command.Request;
import io.fenceline.model.plan.NodeName;
import java.time.Duration;

/** A request that waits for the leader, and the process that waits for its reply. */
public record QueuedRequest(Request request, NodeName node, String incarnation) {
  /**
   * How long the client waits for a reply. The leader refuses an older request, because nobody
   * would learn that it had been carried out.
   */
  public static final Duration MAX_AGE = Duration.ofSeconds(15);
}
