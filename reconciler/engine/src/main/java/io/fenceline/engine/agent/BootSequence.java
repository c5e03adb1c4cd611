package io.fenceline.engine.agent;

import static java.util.Objects.requireNonNull;

import io.fenceline.core.debt.InterruptedFence;
import io.fenceline.core.shield.BootShield;
import io.fenceline.driver.Outcome;
import io.fenceline.engine.device.DeviceCaller;
import io.fenceline.engine.device.TargetQueue;
import io.fenceline.engine.journal.NodeJournal;
import io.fenceline.engine.mirror.Mirror;
import io.fenceline.engine.port.Devices;
import io.fenceline.engine.port.TargetRef;
import io.fenceline.engine.support.Loop;
import io.fenceline.model.plan.NodeName;
import io.fenceline.model.plan.PlanName;
import io.fenceline.model.state.Action;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.function.Consumer;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * What a node does at its start before it reports ready, so that workloads which are ordered after
 * it start on a safe host. It raises the shields in its journal, because a reboot clears a
 * firewall, and it waits for any {@link InterruptedFence} of its own sites.
 */
final class BootSequence {
  private static final Logger LOG = LoggerFactory.getLogger(BootSequence.class);

  /** How long to wait for the store, to learn whether a site lost its plan while it was down. */
  private static final Duration STORE_WAIT = Duration.ofSeconds(10);

  /** How long to wait in all for an interrupted fence. The fence goes on after that. */
  private static final Duration FENCE_WAIT = Duration.ofSeconds(30);

  private static final Duration SHIELD_RETRY_DELAY = Duration.ofSeconds(1);

  private final NodeName node;
  private final Loop loop;
  private final Mirror mirror;
  private final DeviceCaller devices;

  BootSequence(NodeName node, Loop loop, Mirror mirror, DeviceCaller devices) {
    this.node = node;
    this.loop = loop;
    this.mirror = mirror;
    this.devices = devices;
  }

  /** Calls {@code ready} once each shield has been tried, and the wait for fences is over. */
  void run(Map<PlanName, NodeJournal.PlanRecord> journalled, Runnable ready) {
    List<CompletableFuture<Void>> steps = new ArrayList<>();
    List<PlanName> mayBePrimary = new ArrayList<>();
    journalled.forEach(
        (plan, record) -> {
          for (BootShield shield : record.shields()) {
            CompletableFuture<Void> tried = new CompletableFuture<>();
            steps.add(tried);
            raiseShield(
                Devices.Task.of(
                        plan,
                        shield.site(),
                        shield.target(),
                        Action.FENCE,
                        record.seen().generation())
                    .withPerimeter(shield.perimeter()),
                tried);
          }
          if (record.mayBePrimary()) {
            mayBePrimary.add(plan);
          }
        });
    CompletableFuture<Void> fenced = new CompletableFuture<>();
    steps.add(fenced);
    awaitInterruptedFences(mayBePrimary, loop.now(), fenced);
    var unused = CompletableFuture.allOf(steps.toArray(CompletableFuture<?>[]::new)).thenRun(ready);
  }

  /** A failure is retried until the store has been read. From then on the leader decides. */
  private void raiseShield(Devices.Task task, CompletableFuture<Void> tried) {
    Runnable retry =
        () -> {
          if (!mirror.isLoaded()) {
            raiseShield(task, tried);
          }
        };
    Consumer<TargetQueue.Ticket> raise =
        ticket ->
            devices.perform(
                task,
                result -> {
                  ticket.leave();
                  Outcome outcome = requireNonNull(result.outcome());
                  LOG.info(
                      "{}: raising the shield {}/{} at start: {} {}",
                      task.plan(),
                      task.site(),
                      task.target().name(),
                      outcome.kind(),
                      outcome.detail());
                  tried.complete(null);
                  if (!mirror.isLoaded() && outcome.kind() != Outcome.Kind.DONE) {
                    loop.after(SHIELD_RETRY_DELAY, retry);
                  }
                });
    devices.queue().enter(TargetRef.of(task), Action.FENCE, raise);
  }

  private void awaitInterruptedFences(
      List<PlanName> plans, Duration startedAt, CompletableFuture<Void> done) {
    boolean loaded = mirror.isLoaded();
    List<PlanName> left =
        plans.stream().filter(plan -> !loaded || hasInterruptedFence(plan)).toList();
    if (left.isEmpty() || loop.since(startedAt).compareTo(loaded ? FENCE_WAIT : STORE_WAIT) >= 0) {
      done.complete(null);
    } else {
      loop.retry(() -> awaitInterruptedFences(left, startedAt, done));
    }
  }

  private boolean hasInterruptedFence(PlanName plan) {
    return mirror
        .plan(plan)
        .state()
        .filter(state -> InterruptedFence.existsOnNode(state, node))
        .isPresent();
  }
}
