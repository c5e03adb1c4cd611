package io.fenceline.engine.site;

import static java.util.Objects.requireNonNull;

import io.fenceline.core.plan.Generation;
import io.fenceline.core.plan.PlanName;
import io.fenceline.core.plan.Target;
import io.fenceline.core.site.BootShield;
import io.fenceline.core.site.InterruptedFence;
import io.fenceline.core.site.RoutineCheck;
import io.fenceline.core.state.Action;
import io.fenceline.driver.Outcome;
import io.fenceline.engine.Ports;
import io.fenceline.engine.mirror.Mirror;
import io.fenceline.engine.mirror.PlanEntry;
import io.fenceline.engine.port.Devices;
import io.fenceline.engine.support.Identity;
import io.fenceline.engine.support.Loop;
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
public final class SiteDuties {
  private static final Logger LOG = LoggerFactory.getLogger(SiteDuties.class);

  private static final int SLICE = 100;

  /** How long a starting node waits for the store, to learn whether its site was deposed. */
  private static final Duration STORE_WAIT_AT_START = Duration.ofSeconds(10);

  /** How long it waits in all for an interrupted fence, which goes on after that. */
  private static final Duration FENCE_WAIT_AT_START = Duration.ofSeconds(30);

  private final Workshop shop;
  private final CallRunner calls;
  private final Sentries sentries;
  private final StartGates gates;
  private final boolean mayLead;
  private final Surveyor surveyor;
  private final Examinee examinee;
  private final Expectations expectations = new Expectations();
  private final Map<PlanName, Map<String, CheckRound>> rounds = new HashMap<>();

  public SiteDuties(
      Identity self,
      Ports ports,
      Loop loop,
      Mirror mirror,
      Memory memory,
      LastKnown lastKnown,
      boolean mayLead) {
    this.mayLead = mayLead;
    this.shop =
        new Workshop(
            self,
            ports,
            loop,
            mirror,
            memory,
            new TargetQueue(loop),
            lastKnown,
            new SharedReads(loop),
            new InStepTimes());
    this.gates = new StartGates(shop);
    this.sentries = new Sentries(shop);
    this.calls = new CallRunner(shop);
    this.surveyor = new Surveyor(shop);
    this.examinee = new Examinee(shop);
  }

  /**
   * Takes up what the journal holds: shields to raise, standbys to permit, and sites to fence if
   * the store stays away. Tells when each of those shields has been tried once, and no interrupted
   * fence is left to wait for.
   */
  public void start(Runnable ready) {
    gates.resumeFromJournal();
    sentries.resumeFromJournal();
    List<CompletableFuture<Void>> tries = new ArrayList<>();
    shop.memory()
        .notes()
        .forEach(
            (plan, note) ->
                note.shields()
                    .forEach(shield -> tries.add(raise(plan, note.seen().generation(), shield))));
    CompletableFuture<Void> fenced = new CompletableFuture<>();
    tries.add(fenced);
    awaitInterruptedFences(
        shop.memory().notes().entrySet().stream()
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
                            .filter(state -> InterruptedFence.isOn(state, shop.self().name()))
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
    sentries.sync(entry);
    gates.sync(entry);
    calls.sync(entry);
    Map<String, CheckRound> before =
        Objects.requireNonNullElse(rounds.remove(entry.name()), new TreeMap<>());
    Map<String, CheckRound> after = new TreeMap<>();
    for (RoutineCheck check :
        entry
            .state()
            .filter(state -> !shop.memory().isAhead(entry.name()))
            .map(state -> RoutineCheck.of(state, shop.self().name(), shop.isLeading(), mayLead))
            .orElse(List.of())) {
      CheckRound round =
          Objects.requireNonNullElseGet(
              before.remove(check.id()),
              () -> new CheckRound(shop, expectations, entry.name(), check));
      after.put(check.id(), round);
      round.update(check);
    }
    before.values().forEach(CheckRound::stop);
    if (!after.isEmpty()) {
      rounds.put(entry.name(), after);
    }
  }

  /** After a change of leader. It goes in slices, so that no report or call waits for all. */
  public void syncAll() {
    syncAfter(null);
  }

  private void syncAfter(@Nullable PlanName last) {
    List<PlanEntry> slice = new ArrayList<>();
    Iterator<PlanEntry> rest = shop.mirror().plansAfter(last).iterator();
    while (rest.hasNext() && slice.size() < SLICE) {
      slice.add(rest.next());
    }
    slice.forEach(this::sync);
    if (rest.hasNext()) {
      shop.loop().run(() -> syncAfter(slice.get(SLICE - 1).name()));
    }
  }

  public void answerSurveys() {
    surveyor.sync();
    examinee.sync();
  }

  /** One of this node's reports has come back through the mirror. */
  public void reported() {
    sentries.reported();
    gates.reported();
    calls.reported();
  }

  /** Disarms self-fencing, or fences what cannot be disarmed, and tells when that is done. */
  public void disarm(Runnable then) {
    sentries.close(then);
  }

  public Map<PlanName, String> gateProblems() {
    return gates.problems();
  }

  /** How overdue the oldest routine check is. */
  public Duration checksLate() {
    return expectations.lateness(shop.loop().now());
  }

  /** Starts no more calls, and tells when the changes in flight have been reported. */
  public void drain(Runnable then) {
    calls.drain(then);
  }

  /** Completes after the first try, whatever its outcome. */
  private CompletableFuture<Void> raise(PlanName plan, Generation generation, BootShield shield) {
    CompletableFuture<Void> tried = new CompletableFuture<>();
    raise(plan, generation, shield, () -> tried.complete(null));
    return tried;
  }

  private void raise(PlanName plan, Generation generation, BootShield shield, Runnable tried) {
    Target target = shield.target();
    Devices.Task task =
        Workshop.ownTask(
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
            turn ->
                shop.perform(
                    task,
                    result -> {
                      turn.leave();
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
                                    raise(plan, generation, shield, tried);
                                  }
                                });
                      }
                    }));
  }
}
