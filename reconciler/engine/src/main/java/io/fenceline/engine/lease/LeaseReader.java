package io.fenceline.engine.lease;

import static java.util.Objects.requireNonNull;

import io.fenceline.core.status.Lease;
import io.fenceline.engine.api.NodeApi.LeaseAnswer;
import io.fenceline.engine.mirror.Mirror;
import io.fenceline.engine.mirror.PlanStateReader;
import io.fenceline.engine.port.Cancellable;
import io.fenceline.engine.port.Store;
import io.fenceline.engine.support.Loop;
import io.fenceline.kernel.Findings;
import io.fenceline.model.plan.Generation;
import io.fenceline.model.plan.NodeName;
import io.fenceline.model.plan.PlanName;
import io.fenceline.model.plan.SiteName;
import io.fenceline.model.state.HighWaterMark;
import io.fenceline.model.state.Phase;
import io.fenceline.model.state.PlanState;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentHashMap;
import org.jspecify.annotations.Nullable;

/**
 * Answers lease requests from linearizable reads of the plan's state. The requests that arrive
 * during one read share the next, so a plan has at most one read in flight however many clients
 * ask.
 */
public final class LeaseReader {
  /** The API promises an answer within two seconds, even if that is "unknown". */
  private static final Duration READ_TIMEOUT = Duration.ofMillis(1750);

  /** A load balancer's check times out quickly, so a store that is known to be down gets less. */
  private static final Duration READ_TIMEOUT_DURING_OUTAGE = Duration.ofMillis(300);

  /** Under load, requests gather for this long, because a read costs far more than an answer. */
  private static final Duration MIN_SHARED_READ_INTERVAL = Duration.ofMillis(2);

  private record PendingLease(SiteName site, CompletableFuture<LeaseAnswer> answer) {}

  private final Store store;
  private final Loop loop;
  private final Loop siteLoop;
  private final NodeName node;
  private final Mirror mirror;

  private final LastKnownLeases lastKnownLeases;

  /** The requests for a plan's next read. A plan has an entry exactly while a read is in flight. */
  private final Map<PlanName, List<PendingLease>> waiting = new ConcurrentHashMap<>();

  private final Map<PlanName, Generation> highestAnswered = new ConcurrentHashMap<>();

  /** Reads run on {@code loop}. The site loop is needed only to reach {@code lastKnownLeases}. */
  public LeaseReader(
      Store store,
      Loop loop,
      Loop siteLoop,
      NodeName node,
      Mirror mirror,
      LastKnownLeases lastKnownLeases) {
    this.siteLoop = siteLoop;
    this.lastKnownLeases = lastKnownLeases;
    this.store = store;
    this.loop = loop;
    this.node = node;
    this.mirror = mirror;
  }

  public CompletableFuture<LeaseAnswer> lease(PlanName plan, SiteName site) {
    return lease(plan, site, READ_TIMEOUT);
  }

  public CompletableFuture<LeaseAnswer> leaseOrLast(PlanName plan, SiteName site) {
    boolean storeReachable = mirror.members().connectivity().isCurrent(loop.now());
    return lease(plan, site, storeReachable ? READ_TIMEOUT : READ_TIMEOUT_DURING_OUTAGE)
        .thenCompose(
            answer ->
                answer.lease().known() || answer.missing()
                    ? CompletableFuture.completedFuture(answer)
                    : repeatLast(answer));
  }

  public void shut() {
    loop.shut();
  }

  private CompletableFuture<LeaseAnswer> repeatLast(LeaseAnswer none) {
    Lease unknown = none.lease();
    CompletableFuture<LeaseAnswer> answer = new CompletableFuture<>();
    siteLoop.afterEvenIfShut(
        Duration.ZERO,
        () ->
            answer.complete(
                lastKnownLeases
                    .stateFor(unknown.plan(), unknown.site())
                    .filter(
                        state -> !state.generation().isBelow(highestGenerationSeen(unknown.plan())))
                    .map(
                        state ->
                            new LeaseAnswer(
                                Lease.of(state, unknown.site(), node).asStale(unknown.detail()),
                                false))
                    .orElse(none)));
    return answer;
  }

  private CompletableFuture<LeaseAnswer> lease(PlanName plan, SiteName site, Duration readTimeout) {
    PendingLease request = new PendingLease(site, new CompletableFuture<>());
    if (loop.isShut()) {
      answerUnknown(plan, List.of(request), "this node is stopping");
      return request.answer();
    }
    Cancellable timeout =
        loop.afterEvenIfShut(
            readTimeout,
            () -> answerUnknown(plan, List.of(request), "the store did not answer in time"));
    if (!joinNextRead(plan, List.of(request))) {
      loop.run(() -> readOrJoin(plan, List.of(request)));
    }
    return request.answer().whenComplete((answer, never) -> timeout.cancel());
  }

  private void readOrJoin(PlanName plan, List<PendingLease> requests) {
    if (!joinNextRead(plan, requests)) {
      read(plan, requests);
    }
  }

  /**
   * Adds requests to the next read if one is in flight, and returns whether it did. The caller's
   * thread may do this, which saves waking the loop.
   */
  private boolean joinNextRead(PlanName plan, List<PendingLease> requests) {
    return waiting.computeIfPresent(
            plan,
            (same, next) -> {
              next.addAll(requests);
              return next;
            })
        != null;
  }

  private void read(PlanName plan, List<PendingLease> requests) {
    waiting.put(plan, new ArrayList<>());
    Generation highestSeen = highestGenerationSeen(plan);
    List<HighWaterMark> seen = mirror.highWaterMarks(plan);
    Duration began = loop.now();
    new PlanStateReader(
            store,
            loop,
            mirror,
            plan,
            state -> {
              answer(plan, requests, state, highestSeen, seen);

              Duration early = MIN_SHARED_READ_INTERVAL.minus(loop.since(began));
              if (requests.size() > 1 && !early.isNegative()) {
                loop.after(early, () -> readNext(plan));
              } else {
                readNext(plan);
              }
            },
            cause -> {
              answerUnknown(plan, requests, cause);
              readNext(plan);
            })
        .start();
  }

  private void readNext(PlanName plan) {
    List<PendingLease> next =
        requireNonNull(waiting.remove(plan)).stream()
            .filter(request -> !request.answer().isDone())
            .toList();
    if (!next.isEmpty()) {
      read(plan, next);
    }
  }

  private Generation highestGenerationSeen(PlanName plan) {
    return mirror.highWaterMarks(plan).stream()
        .map(HighWaterMark::generation)
        .reduce(highestAnswered.getOrDefault(plan, Generation.NONE), Generation::max);
  }

  private void answer(
      PlanName plan,
      List<PendingLease> requests,
      @Nullable PlanState state,
      Generation highestSeenBefore,
      List<HighWaterMark> seenBefore) {
    Generation generation = state == null ? Generation.NONE : state.generation();
    if (generation.isBelow(highestSeenBefore)) {
      answerUnknown(
          plan,
          requests,
          "the store has generation "
              + generation
              + ", and generation "
              + highestSeenBefore
              + " has been seen: it was lost or restored");
    } else if (seenBefore.stream().anyMatch(mark -> mark.isAheadOf(state, storeId(mark)))) {
      answerUnknown(
          plan,
          requests,
          "later changes to generation "
              + generation
              + " have been seen than the store has: it was lost or restored");
    } else if (generation.isBelow(highestGenerationSeen(plan))) {
      // The plan got a newer generation during the read, so the result is out of date.
      readOrJoin(plan, requests);
    } else if (state == null || state.phase() == Phase.RETIRED) {
      requests.forEach(
          request ->
              answerNotFound(
                  plan,
                  request,
                  state == null ? "there is no plan " + plan : plan + " is retired"));
    } else {
      highestAnswered.put(plan, generation);
      if (!mirror.plan(plan).state().equals(Optional.of(state))) {
        siteLoop.run(() -> lastKnownLeases.observe(state));
      }
      for (PendingLease request : requests) {
        if (state.plan().sites().containsKey(request.site())) {
          request.answer().complete(new LeaseAnswer(Lease.of(state, request.site(), node), false));
        } else {
          answerNotFound(
              plan, request, Findings.noSuchSite(state.plan(), request.site()).message());
        }
      }
    }
  }

  /** Until the mirror is loaded the store's id is unknown, and is assumed to be unchanged. */
  private String storeId(HighWaterMark mark) {
    return mirror.isLoaded() ? mirror.members().storeId() : mark.store();
  }

  private void answerNotFound(PlanName plan, PendingLease request, String detail) {
    request
        .answer()
        .complete(new LeaseAnswer(Lease.unknown(plan, request.site(), node, detail), true));
  }

  private void answerUnknown(PlanName plan, List<PendingLease> requests, String detail) {
    for (PendingLease request : requests) {
      request
          .answer()
          .complete(new LeaseAnswer(Lease.unknown(plan, request.site(), node, detail), false));
    }
  }
}
