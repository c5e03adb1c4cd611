package io.fenceline.server.devices;

import io.fenceline.engine.port.TargetRef;
import io.fenceline.model.state.Action;
import java.util.HashMap;
import java.util.Map;
import java.util.concurrent.CompletableFuture;

/**
 * Counts the calls that have ignored their interrupt. Java cannot end such a call, so its thread is
 * lost. It gives up its place in its pool, and a target with too many gets no more calls.
 */
final class StuckCalls {
  static final int MAX_PER_TARGET = 2;
  static final int MAX_TOTAL = 2048;

  /** Reads are counted apart, so that stuck checks stop no fence. */
  private record Group(TargetRef key, boolean reads) {}

  private final Map<Group, Integer> counts = new HashMap<>();
  private int total;

  synchronized boolean hasTooMany(TargetRef key, Action action) {
    return counts.getOrDefault(new Group(key, action.onlyReads()), 0) >= MAX_PER_TARGET;
  }

  /** Counts a call until it ends. False if the node has too many; the call then keeps its place. */
  synchronized boolean tryAdd(TargetRef key, Action action, CompletableFuture<?> call) {
    if (total >= MAX_TOTAL) {
      return false;
    }
    Group group = new Group(key, action.onlyReads());
    total++;
    counts.merge(group, 1, Integer::sum);
    var unused = call.thenRun(() -> ended(group));
    return true;
  }

  private synchronized void ended(Group group) {
    total--;
    counts.computeIfPresent(group, (same, count) -> count == 1 ? null : count - 1);
  }
}
