package io.fenceline.server.devices;

import io.fenceline.engine.port.TargetRef;
import io.fenceline.model.plan.PlanName;
import java.util.HashMap;
import java.util.HashSet;
import java.util.Iterator;
import java.util.LinkedHashSet;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.Executor;
import org.jspecify.annotations.Nullable;

/**
 * Limits how many calls run at once: in all, for one plan and for one target. A call that waits for
 * its own plan's or target's limit does not hold up the calls behind it.
 */
final class CallPool {
  /** How many calls may run at once, and how many may wait. */
  record Limits(int threads, int perPlan, int perTarget, int waiting) {}

  /** One call. It is compared by identity. */
  interface Work extends Runnable {
    TargetRef key();
  }

  private final Limits limits;
  private final Executor threads;
  private final Set<Work> waiting = new LinkedHashSet<>();
  private final Map<PlanName, Integer> runningByPlan = new HashMap<>();
  private final Map<TargetRef, Integer> runningByTarget = new HashMap<>();
  private final Set<Work> running = new HashSet<>();

  CallPool(Limits limits, Executor threads) {
    this.limits = limits;
    this.threads = threads;
  }

  /** False when there is no room even to wait. */
  synchronized boolean offer(Work work) {
    if (hasRoomFor(work)) {
      start(work);
      return true;
    }
    return waiting.size() < limits.waiting() && waiting.add(work);
  }

  /** True when the work was still waiting; it will then never run. */
  synchronized boolean withdraw(Work work) {
    return waiting.remove(work);
  }

  private boolean hasRoomFor(Work work) {
    return running.size() < limits.threads()
        && runningByPlan.getOrDefault(work.key().plan(), 0) < limits.perPlan()
        && runningByTarget.getOrDefault(work.key(), 0) < limits.perTarget();
  }

  private void start(Work work) {
    threads.execute(
        () -> {
          try {
            work.run();
          } finally {
            release(work);
          }
        });
    running.add(work);
    count(work.key(), 1);
  }

  /** Gives a running call's place to the next, once. */
  synchronized void release(Work work) {
    if (!running.remove(work)) {
      return;
    }
    count(work.key(), -1);
    Iterator<Work> queue = waiting.iterator();
    while (queue.hasNext() && running.size() < limits.threads()) {
      Work next = queue.next();
      if (hasRoomFor(next)) {
        start(next);
        queue.remove();
      }
    }
  }

  private void count(TargetRef key, int change) {
    runningByPlan.merge(key.plan(), change, CallPool::sumUnlessZero);
    runningByTarget.merge(key, change, CallPool::sumUnlessZero);
  }

  private static @Nullable Integer sumUnlessZero(int count, int change) {
    return count + change == 0 ? null : count + change;
  }
}
