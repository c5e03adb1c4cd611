package io.fenceline.engine.device;

import io.fenceline.engine.port.TargetRef;
import io.fenceline.engine.support.Loop;
import io.fenceline.model.state.Action;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.function.Consumer;

/**
 * Keeps this node from running opposite changes of one target at once, such as a fence and an
 * unfence. Changes in the same direction may overlap, so a fence never waits for an earlier one
 * that hangs.
 */
public final class TargetQueue {

  /** A change's place in the queue. Its holder must {@link #leave} once the change has ended. */
  public final class Ticket {
    private final TargetRef key;
    private final Action action;
    private final Consumer<Ticket> begin;
    private boolean begun;

    private Ticket(TargetRef key, Action action, Consumer<Ticket> begin) {
      this.key = key;
      this.action = action;
      this.begin = begin;
    }

    public void leave() {
      List<Ticket> queue = queues.get(key);
      if (queue != null && queue.remove(this)) {
        advance(key, queue);
      }
    }
  }

  private final Loop loop;
  private final Map<TargetRef, List<Ticket>> queues = new HashMap<>();

  TargetQueue(Loop loop) {
    this.loop = loop;
  }

  /** Runs {@code begin} later on the loop, once no opposite change is ahead of it. */
  public Ticket enter(TargetRef key, Action action, Consumer<Ticket> begin) {
    Ticket ticket = new Ticket(key, action, begin);
    List<Ticket> queue = queues.computeIfAbsent(key, absent -> new ArrayList<>());
    queue.add(ticket);
    advance(key, queue);
    return ticket;
  }

  public boolean isBusy(TargetRef key) {
    return queues.containsKey(key);
  }

  private void advance(TargetRef key, List<Ticket> queue) {
    if (queue.isEmpty()) {
      queues.remove(key);
    }
    for (Ticket ticket : queue) {
      if (queue.subList(0, queue.indexOf(ticket)).stream()
          .anyMatch(ahead -> ticket.action.opposes(ahead.action))) {
        return;
      }
      if (!ticket.begun) {
        ticket.begun = true;
        loop.run(() -> ticket.begin.accept(ticket));
      }
    }
  }
}
