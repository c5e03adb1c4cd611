package io.fenceline.engine.agent;

import static java.util.Objects.requireNonNull;

import io.fenceline.core.debt.InterruptedFence;
import io.fenceline.core.kernel.RoutineCheck;
import io.fenceline.core.shield.BootShield;
import io.fenceline.driver.Outcome;
import io.fenceline.engine.device.DeviceCaller;
import io.fenceline.engine.device.InStepTimes;
import io.fenceline.engine.device.SharedDeviceReads;
import io.fenceline.engine.device.TargetQueue;
import io.fenceline.engine.journal.NodeJournal;
import io.fenceline.engine.lease.LastKnownLeases;
import io.fenceline.engine.mirror.Mirror;
import io.fenceline.engine.mirror.PlanEntry;
import io.fenceline.engine.nodequery.Examinee;
import io.fenceline.engine.nodequery.NodeQueryHandler;
import io.fenceline.engine.port.Devices;
import io.fenceline.engine.port.Ports;
import io.fenceline.engine.selffence.SelfFenceManager;
import io.fenceline.engine.startgate.StartGateManager;
import io.fenceline.engine.support.Loop;
import io.fenceline.engine.support.NodeIdentity;
import io.fenceline.model.plan.Generation;
import io.fenceline.model.plan.PlanName;
import io.fenceline.model.plan.Target;
import io.fenceline.model.state.Action;
import java.time.Duration;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.Iterator;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.TreeMap;
import java.util.concurrent.CompletableFuture;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** Everything that a node does to devices. */
public final class NodeAgent {
  private static final Logger LOG = LoggerFactory.getLogger(NodeAgent.class);

  private static final int PLANS_PER_BATCH = 100;

  /** How long a starting node waits for the store, to learn whether its site was deposed. */
  private static final Duration STORE_WAIT_AT_START = Duration.ofSeconds(10);

  /** How long it waits in all for an interrupted fence, which goes on after that. */
  private static final Duration FENCE_WAIT_AT_START = Duration.ofSeconds(30);

  private final DeviceCaller shop;
  private final CallRunner calls;
  private final SelfFenceManager selfFencing;
  private final StartGateManager gates;
  private final boolean mayLead;
  private final NodeQueryHandler queryHandler;
  private final Examinee examinee;
  private final ReadinessDeadlines readinessDeadlines = new ReadinessDeadlines();
  private final Map<PlanName, Map<String, RoutineCheckRunner>> checkRunners = new HashMap<>();

  public NodeAgent(
      NodeIdentity self,
      Ports ports,
      Loop loop,
      Mirror mirror,
      NodeJournal nodeJournal,
      LastKnownLeases lastKnownLeases,
      boolean mayLead) {
    this.mayLead = mayLead;
    this.shop =
        new DeviceCaller(
            self,
            ports,
            loop,
            mirror,
            nodeJournal,
            new TargetQueue(loop),
            lastKnownLeases,
            new SharedDeviceReads(loop),
            new InStepTimes());
    this.gates = new StartGateManager(shop);
    this.selfFencing = new SelfFenceManager(shop);
    this.calls = new CallRunner(shop);
    this.queryHandler = new NodeQueryHandler(shop);
    this.examinee = new Examinee(shop);
  }

  /**
   * Takes up what the journal holds: shields to raise, standbys to permit, and sites to fence if
   * the store stays away. Tells when each of those shields has been tried once, and no interrupted
   * fence is left to wait for.
   */
  public void start(Runnable ready) {
    gates.resumeFromJournal();
    selfFencing.resumeFromJournal();
    List<CompletableFuture<Void>> tries = new ArrayList<>();
    shop.memory()
        .planRecords()
        .forEach(
            (plan, planRecord) ->
                planRecord
                    .shields()
                    .forEach(
                        shield ->
                            tries.add(raiseShield(plan, planRecord.seen().generation(), shield))));
    CompletableFuture<Void> fenced = new CompletableFuture<>();
    tries.add(fenced);
    awaitInterruptedFences(
        shop.memory().planRecords().entrySet().stream()
            .filter(note -> note.getValue().mayBePrimary())
            .map(Map.Entry::getKey)
            .toList(),
        shop.loop().now(),
        fenced);
    var unused = CompletableFuture.allOf(tries.toArray(CompletableFuture<?>[]::new)).thenRun(ready);
  }

  private void awaitInterruptedFences(
      List<PlanName> plans, Duration started, CompletableFuture<Void> done) {
    boolean loaded = shop.mirror().isLoaded();
    List<PlanName> left =
        plans.stream()
            .filter(
                plan ->
                    !loaded
                        || shop.mirror()
                            .plan(plan)
                            .state()
                            .filter(
                                state -> InterruptedFence.existsOnNode(state, shop.self().name()))
                            .isPresent())
            .toList();
    if (left.isEmpty()
        || shop.loop().since(started).compareTo(loaded ? FENCE_WAIT_AT_START : STORE_WAIT_AT_START)
            >= 0) {
      done.complete(null);
    } else {
      shop.loop().retry(() -> awaitInterruptedFences(left, started, done));
    }
  }

  public void sync(PlanEntry entry) {
    selfFencing.sync(entry);
    gates.sync(entry);
    calls.sync(entry);
    Map<String, RoutineCheckRunner> before =
        Objects.requireNonNullElse(checkRunners.remove(entry.name()), new TreeMap<>());
    Map<String, RoutineCheckRunner> after = new TreeMap<>();
    for (RoutineCheck check :
        entry
            .state()
            .filter(state -> !shop.memory().isAheadOfStore(entry.name()))
            .map(state -> RoutineCheck.of(state, shop.self().name(), shop.isLeading(), mayLead))
            .orElse(List.of())) {
      RoutineCheckRunner runner =
          Objects.requireNonNullElseGet(
              before.remove(check.id()),
              () -> new RoutineCheckRunner(shop, readinessDeadlines, entry.name(), check));
      after.put(check.id(), runner);
      runner.update(check);
    }
    before.values().forEach(RoutineCheckRunner::stop);
    if (!after.isEmpty()) {
      checkRunners.put(entry.name(), after);
    }
  }

  /** After a change of leader. It goes in slices, so that no report or call waits for all. */
  public void syncAll() {
    syncAfter(null);
  }

  private void syncAfter(@Nullable PlanName last) {
    List<PlanEntry> batch = new ArrayList<>();
    Iterator<PlanEntry> rest = shop.mirror().plansAfter(last).iterator();
    while (rest.hasNext() && batch.size() < PLANS_PER_BATCH) {
      batch.add(rest.next());
    }
    batch.forEach(this::sync);
    if (rest.hasNext()) {
      shop.loop().run(() -> syncAfter(batch.get(PLANS_PER_BATCH - 1).name()));
    }
  }

  public void answerQueries() {
    queryHandler.sync();
    examinee.sync();
  }

  /** One of this node's reports has come back through the mirror. */
  public void heartbeatConfirmed() {
    selfFencing.heartbeatConfirmed();
    gates.heartbeatConfirmed();
    calls.heartbeatConfirmed();
  }

  /** The store has answered a node that sends no heartbeats yet, because older nodes still run. */
  public void storeReachedDuringUpgrade() {
    selfFencing.storeReachedDuringUpgrade();
  }

  /** Disarms self-fencing, or fences what cannot be disarmed, and tells when that is done. */
  public void disarm(Runnable then) {
    selfFencing.shutDown(then);
  }

  public Map<PlanName, String> gateProblems() {
    return gates.problems();
  }

  /** How overdue the oldest routine check is. */
  public Duration readinessChecksLateBy() {
    return readinessDeadlines.lateness(shop.loop().now());
  }

  /** Starts no more calls, and tells when the changes in flight have been reported. */
  public void drain(Runnable then) {
    calls.drain(then);
  }

  /** Completes after the first try, whatever its outcome. */
  private CompletableFuture<Void> raiseShield(
      PlanName plan, Generation generation, BootShield shield) {
    CompletableFuture<Void> tried = new CompletableFuture<>();
    raiseShield(plan, generation, shield, () -> tried.complete(null));
    return tried;
  }

  private void raiseShield(
      PlanName plan, Generation generation, BootShield shield, Runnable tried) {
    Target target = shield.target();
    Devices.Task task =
        DeviceCaller.ownTask(
            plan,
            shield.site(),
            target,
            Action.FENCE,
            generation,
            target.timeout(),
            shield.perimeter());
    shop.queue()
        .enter(
            new TargetQueue.Key(plan, shield.site(), target.name()),
            Action.FENCE,
            ticket ->
                shop.perform(
                    task,
                    result -> {
                      ticket.leave();
                      Outcome outcome = requireNonNull(result.outcome());
                      LOG.info(
                          "{}: raising the shield {}/{} at start: {} {}",
                          plan,
                          shield.site(),
                          target.name(),
                          outcome.kind(),
                          outcome.detail());
                      tried.run();
                      boolean stillNeeded =
                          !shop.mirror().isLoaded() && outcome.kind() != Outcome.Kind.DONE;
                      if (stillNeeded) {
                        shop.loop()
                            .after(
                                Duration.ofSeconds(1),
                                () -> {
                                  if (!shop.mirror().isLoaded()) {
                                    raiseShield(plan, generation, shield, tried);
                                  }
                                });
                      }
                    }));
  }
}
