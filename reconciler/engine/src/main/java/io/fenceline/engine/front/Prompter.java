package io.fenceline.engine.front;

import io.fenceline.core.plan.NodeName;
import io.fenceline.engine.port.Store;
import io.fenceline.engine.port.Transaction;
import io.fenceline.engine.records.Codec;
import io.fenceline.engine.records.Keys;
import io.fenceline.engine.records.Prompt;
import io.fenceline.engine.support.Loop;
import java.util.List;
import java.util.concurrent.atomic.AtomicBoolean;

/** Passes prompts on through the store. Any number of them cost five writes a second at most. */
public final class Prompter {
  private final Store store;
  private final Loop loop;
  private final NodeName node;
  private final AtomicBoolean wanted = new AtomicBoolean();
  private boolean resting = true;

  public Prompter(Store store, Loop loop, NodeName node) {
    this.store = store;
    this.loop = loop;
    this.node = node;
  }

  void prompt() {
    if (!wanted.getAndSet(true)) {
      loop.run(
          () -> {
            if (resting) {
              send();
            }
          });
    }
  }

  private void send() {
    resting = !wanted.getAndSet(false);
    if (!resting) {
      // Unguarded: a copy that lands late costs one fetch.
      loop.when(
          store.commit(
              new Transaction(List.of(), List.of(Codec.put(Keys.PROMPT, new Prompt(node))))),
          result -> loop.retry(this::send));
    }
  }
}
