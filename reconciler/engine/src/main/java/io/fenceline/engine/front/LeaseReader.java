package io.fenceline.engine.front;

import static java.util.Objects.requireNonNull;

import io.fenceline.core.judge.Troubles;
import io.fenceline.core.plan.Generation;
import io.fenceline.core.plan.NodeName;
import io.fenceline.core.plan.PlanName;
import io.fenceline.core.plan.SiteName;
import io.fenceline.core.state.Phase;
import io.fenceline.core.state.PlanState;
import io.fenceline.core.state.Waymark;
import io.fenceline.core.view.Lease;
import io.fenceline.engine.api.NodeApi;
import io.fenceline.engine.mirror.Mirror;
import io.fenceline.engine.port.Cancellable;
import io.fenceline.engine.port.Store;
import io.fenceline.engine.records.Codec;
import io.fenceline.engine.records.Keys;
import io.fenceline.engine.records.UnreadableRecordException;
import io.fenceline.engine.site.LastKnown;
import io.fenceline.engine.support.Loop;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentHashMap;
import org.jspecify.annotations.Nullable;

/**
 * Answers leases from linearizable reads. The requests that arrive during one read share the next.
 */
public final class LeaseReader {
  /** Leaves time to send the refusal within two seconds. */
  private static final Duration PATIENCE = Duration.ofMillis(1750);

  private static final Duration SHORT_PATIENCE = Duration.ofMillis(300);

  /** A read costs far more than an answer, so a crowd gets this long to gather for the next. */
  private static final Duration BETWEEN_SHARED_READS = Duration.ofMillis(2);

  private record Asker(SiteName site, CompletableFuture<NodeApi.LeaseAnswer> answer) {}

  private final Store store;
  private final Loop loop;
  private final Loop siteLoop;
  private final NodeName node;
  private final Mirror mirror;

  private final LastKnown lastKnown;

  /** Has a plan exactly while a read of it is in flight. */
  private final Map<PlanName, List<Asker>> waiting = new ConcurrentHashMap<>();

  private final Map<PlanName, Generation> answered = new ConcurrentHashMap<>();

  /** What is last known belongs to the site loop. */
  public LeaseReader(
      Store store, Loop loop, Loop siteLoop, NodeName node, Mirror mirror, LastKnown lastKnown) {
    this.siteLoop = siteLoop;
    this.lastKnown = lastKnown;
    this.store = store;
    this.loop = loop;
    this.node = node;
    this.mirror = mirror;
  }

  public CompletableFuture<NodeApi.LeaseAnswer> lease(PlanName plan, SiteName site) {
    return lease(plan, site, PATIENCE);
  }

  public CompletableFuture<NodeApi.LeaseAnswer> leaseOrLast(PlanName plan, SiteName site) {
    // A load balancer's check has a time-out of its own, so a store that is known to be away gets
    // less.
    boolean heard = mirror.roster().hearing().isCurrent(loop.now());
    return lease(plan, site, heard ? PATIENCE : SHORT_PATIENCE)
        .thenCompose(
            answer ->
                answer.lease().known() || answer.missing()
                    ? CompletableFuture.completedFuture(answer)
                    : repeatLast(answer));
  }

  public void shut() {
    loop.shut();
  }

  private CompletableFuture<NodeApi.LeaseAnswer> repeatLast(NodeApi.LeaseAnswer none) {
    Lease unknown = none.lease();
    CompletableFuture<NodeApi.LeaseAnswer> answer = new CompletableFuture<>();
    siteLoop.afterEvenIfShut(
        Duration.ZERO,
        () ->
            answer.complete(
                lastKnown
                    .of(unknown.plan(), unknown.site())
                    .filter(state -> !state.generation().isBelow(floor(unknown.plan())))
                    .map(
                        state ->
                            new NodeApi.LeaseAnswer(
                                Lease.of(state, unknown.site(), node)
                                    .repeatedBecause(unknown.detail()),
                                false))
                    .orElse(none)));
    return answer;
  }

  private CompletableFuture<NodeApi.LeaseAnswer> lease(
      PlanName plan, SiteName site, Duration patience) {
    Asker asker = new Asker(site, new CompletableFuture<>());
    if (loop.isShut()) {
      refuse(plan, List.of(asker), "this node is stopping");
      return asker.answer();
    }
    Cancellable timeout =
        loop.afterEvenIfShut(
            patience, () -> refuse(plan, List.of(asker), "the store did not answer in time"));
    if (!join(plan, List.of(asker))) {
      loop.run(() -> ask(plan, List.of(asker)));
    }
    return asker.answer().whenComplete((answer, never) -> timeout.cancel());
  }

  private void ask(PlanName plan, List<Asker> askers) {
    if (!join(plan, askers)) {
      read(plan, askers);
    }
  }

  /** Waits for the next read, if one is in flight. Any thread may, which spares waking the loop. */
  private boolean join(PlanName plan, List<Asker> askers) {
    return waiting.computeIfPresent(
            plan,
            (same, next) -> {
              next.addAll(askers);
              return next;
            })
        != null;
  }

  private void read(PlanName plan, List<Asker> askers) {
    waiting.put(plan, new ArrayList<>());
    Generation floor = floor(plan);
    List<Waymark> seen = mirror.waymarks(plan);
    Duration began = loop.now();
    loop.when(
        store.get(Keys.plan(plan)),
        found -> {
          try {
            answer(
                plan,
                askers,
                found.map(entry -> Codec.decode(entry, PlanState.class).value()).orElse(null),
                floor,
                seen);
          } catch (UnreadableRecordException e) {
            refuse(plan, askers, String.valueOf(e.getMessage()));
          }
          Duration early = BETWEEN_SHARED_READS.minus(loop.since(began));
          if (askers.size() > 1 && !early.isNegative()) {
            loop.after(early, () -> readNext(plan));
          } else {
            readNext(plan);
          }
        },
        cause -> {
          refuse(plan, askers, "the store is unreachable: " + cause);
          readNext(plan);
        });
  }

  private void readNext(PlanName plan) {
    List<Asker> next =
        requireNonNull(waiting.remove(plan)).stream()
            .filter(asker -> !asker.answer().isDone())
            .toList();
    if (!next.isEmpty()) {
      read(plan, next);
    }
  }

  private Generation floor(PlanName plan) {
    return mirror.waymarks(plan).stream()
        .map(Waymark::generation)
        .reduce(answered.getOrDefault(plan, Generation.NONE), Generation::max);
  }

  private void answer(
      PlanName plan,
      List<Asker> askers,
      @Nullable PlanState state,
      Generation floorBefore,
      List<Waymark> seenBefore) {
    Generation generation = state == null ? Generation.NONE : state.generation();
    if (generation.isBelow(floorBefore)) {
      refuse(
          plan,
          askers,
          "the store has generation "
              + generation
              + ", and generation "
              + floorBefore
              + " has been seen: it was lost or restored");
    } else if (seenBefore.stream().anyMatch(mark -> mark.isAheadOf(state, storeId(mark)))) {
      refuse(
          plan,
          askers,
          "more of generation "
              + generation
              + " has been seen than the store has: it was lost or restored");
    } else if (generation.isBelow(floor(plan))) {
      // The plan moved on during the read.
      ask(plan, askers);
    } else if (state == null || state.phase() == Phase.RETIRED) {
      askers.forEach(
          asker ->
              missing(
                  plan, asker, state == null ? "there is no plan " + plan : plan + " is retired"));
    } else {
      answered.put(plan, generation);
      if (!mirror.plan(plan).state().equals(Optional.of(state))) {
        siteLoop.run(() -> lastKnown.saw(state));
      }
      for (Asker asker : askers) {
        if (state.plan().sites().containsKey(asker.site())) {
          asker
              .answer()
              .complete(new NodeApi.LeaseAnswer(Lease.of(state, asker.site(), node), false));
        } else {
          missing(plan, asker, Troubles.noSuchSite(state.plan(), asker.site()).message());
        }
      }
    }
  }

  /** Until the mirror is loaded, the store is taken to be the one that the mark is from. */
  private String storeId(Waymark mark) {
    return mirror.isLoaded() ? mirror.roster().storeId() : mark.store();
  }

  private void missing(PlanName plan, Asker asker, String detail) {
    asker
        .answer()
        .complete(new NodeApi.LeaseAnswer(Lease.unknown(plan, asker.site(), node, detail), true));
  }

  private void refuse(PlanName plan, List<Asker> askers, String detail) {
    askers.forEach(
        asker ->
            asker
                .answer()
                .complete(
                    new NodeApi.LeaseAnswer(
                        Lease.unknown(plan, asker.site(), node, detail), false)));
  }
}
