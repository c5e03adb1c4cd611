package io.fenceline.engine.site;

import io.fenceline.core.plan.PlanName;
import io.fenceline.core.plan.SiteName;
import io.fenceline.core.plan.TargetName;
import io.fenceline.core.state.Action;
import io.fenceline.engine.support.Loop;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.function.Consumer;

/**
 * Keeps this node's changes of one target from overlapping with opposite ones. Fences may overlap.
 */
final class TargetQueue {
  /** One target of one plan. */
  record Key(PlanName plan, SiteName site, TargetName target) {}

  /** A change's place in the queue. */
  final class Turn {
    private final Key key;
    private final Action action;
    private final Consumer<Turn> begin;
    private boolean begun;

    private Turn(Key key, Action action, Consumer<Turn> begin) {
      this.key = key;
      this.action = action;
      this.begin = begin;
    }

    void leave() {
      List<Turn> queue = queues.get(key);
      if (queue != null && queue.remove(this)) {
        advance(key, queue);
      }
    }
  }

  private final Loop loop;
  private final Map<Key, List<Turn>> queues = new HashMap<>();

  TargetQueue(Loop loop) {
    this.loop = loop;
  }

  /** Runs {@code begin} later on the loop, once no opposite change is ahead of it. */
  Turn enter(Key key, Action action, Consumer<Turn> begin) {
    Turn turn = new Turn(key, action, begin);
    List<Turn> queue = queues.computeIfAbsent(key, absent -> new ArrayList<>());
    queue.add(turn);
    advance(key, queue);
    return turn;
  }

  boolean isBusy(Key key) {
    return queues.containsKey(key);
  }

  private void advance(Key key, List<Turn> queue) {
    if (queue.isEmpty()) {
      queues.remove(key);
    }
    for (Turn turn : queue) {
      if (turn.action.opposes(queue.get(0).action)) {
        return;
      }
      if (!turn.begun) {
        turn.begun = true;
        loop.run(() -> turn.begin.accept(turn));
      }
    }
  }
}
