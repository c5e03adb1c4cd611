package io.fenceline.engine.front;

import io.fenceline.core.command.Command;
import io.fenceline.core.command.Finding;
import io.fenceline.core.command.OperationId;
import io.fenceline.core.command.Origin;
import io.fenceline.core.command.Reply;
import io.fenceline.core.command.Request;
import io.fenceline.core.plan.PlanName;
import io.fenceline.engine.port.Cancellable;
import io.fenceline.engine.port.CommitResult;
import io.fenceline.engine.port.Store;
import io.fenceline.engine.port.StoreUnavailableException;
import io.fenceline.engine.port.Transaction;
import io.fenceline.engine.records.Codec;
import io.fenceline.engine.records.Keys;
import io.fenceline.engine.records.QueuedRequest;
import io.fenceline.engine.records.Stored;
import io.fenceline.engine.support.Alarm;
import io.fenceline.engine.support.Identity;
import io.fenceline.engine.support.Loop;
import java.time.Duration;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import java.util.function.Supplier;

/** Hands commands to the leader through the store, and withdraws those that get no reply. */
public final class Requests {
  private static final int MAX_WAITING = 1024;

  /** Leaves time to learn that the withdrawal is written. */
  private static final Duration WITHDRAW_AFTER = QueuedRequest.LIFE.minusSeconds(2);

  private static final Reply WITHDRAWN =
      Reply.refused(
          new Finding(
              Finding.Code.EXPIRED,
              null,
              "no leader answered, so the request was withdrawn and nothing was done",
              "fenceline status"));

  private final Store store;
  private final Loop loop;
  private final Identity self;
  private final Supplier<Optional<String>> outage;
  private final Map<OperationId, Waiter> waiting = new LinkedHashMap<>();

  /** The supplier says why the store is out of reach, if it is. */
  public Requests(Store store, Loop loop, Identity self, Supplier<Optional<String>> outage) {
    this.store = store;
    this.loop = loop;
    this.self = self;
    this.outage = outage;
  }

  public CompletableFuture<Reply> submit(
      PlanName plan, Command command, String who, String why, String tag) {
    String kind = command instanceof Command.Evacuate ? OperationId.EVACUATION : "op-";
    Request request =
        new Request(new Origin(new OperationId(kind + loop.randomId()), who, why, tag), command);
    Waiter waiter = new Waiter(plan, request);
    Cancellable timeout =
        loop.afterEvenIfShut(
            QueuedRequest.LIFE,
            () ->
                waiter.fail(
                    outage.get().orElse("no leader answered")
                        + ". The request may have been carried out; see: "
                        + whereToLook(plan)));
    loop.run(waiter::begin);
    return waiter.reply.whenComplete((reply, error) -> timeout.cancel());
  }

  /** The requests that are neither answered nor given up. */
  public List<OperationId> awaited() {
    return waiting.values().stream()
        .filter(waiter -> !waiter.withdrawing && !waiter.reply.isDone())
        .map(waiter -> waiter.id)
        .toList();
  }

  public void replied(OperationId id, Reply reply) {
    Waiter waiter = waiting.remove(id);
    if (waiter != null) {
      waiter.end(reply);
    }
  }

  private static String whereToLook(PlanName plan) {
    return plan.equals(Keys.EVACUATION_QUEUE)
        ? "fenceline evacuations"
        : "fenceline history " + plan;
  }

  private final class Waiter {
    private final PlanName plan;
    private final Request request;
    private final OperationId id;
    private final CompletableFuture<Reply> reply = new CompletableFuture<>();
    private final Alarm withdrawal = new Alarm(loop, this::withdraw);
    private final Duration asked = loop.now();
    private boolean withdrawing;

    Waiter(PlanName plan, Request request) {
      this.plan = plan;
      this.request = request;
      this.id = request.origin().id();
    }

    void begin() {
      if (outage.get().isPresent() && loop.since(asked).compareTo(Store.DEADLINE) < 0) {
        // The node may have only just started.
        loop.retry(this::begin);
        return;
      }
      Optional<String> refusal =
          outage
              .get()
              .or(
                  () ->
                      Optional.of(MAX_WAITING + " requests are already waiting on this node")
                          .filter(full -> waiting.size() >= MAX_WAITING));
      if (refusal.isPresent()) {
        fail(refusal.get() + ". Nothing was done");
        return;
      }
      waiting.put(id, this);
      withdrawal.set(WITHDRAW_AFTER.minus(loop.since(asked)));
      send();
    }

    // Its reply bars it for good, so that a copy that lands late is not carried out again.
    private void send() {
      String key = Keys.request(plan, id);
      Transaction put =
          new Transaction(
              List.of(Stored.unchanged(key, null), Stored.unchanged(Keys.reply(id), null)),
              List.of(Codec.put(key, new QueuedRequest(request, self.name(), self.incarnation()))));
      loop.when(
          store.commit(put),
          result -> {
            if (result instanceof CommitResult.Unknown) {
              loop.retry(
                  () -> {
                    if (outage.get().isPresent()) {
                      fail(
                          outage.get().orElseThrow()
                              + ". The request is being withdrawn, but may have been carried out; see: "
                              + whereToLook(plan));
                      withdraw();
                    } else if (waiting.containsKey(id) && !withdrawing) {
                      send();
                    }
                  });
            }
          });
    }

    private void withdraw() {
      if (!withdrawing && waiting.containsKey(id)) {
        withdrawing = true;
        sendWithdrawal();
      }
    }

    private void sendWithdrawal() {
      Transaction bar =
          new Transaction(
              List.of(Stored.unchanged(Keys.reply(id), null)),
              List.of(
                  new Transaction.Write(Keys.request(plan, id), null),
                  Codec.put(Keys.reply(id), WITHDRAWN)));
      loop.when(
          store.commit(bar),
          result -> {
            if (!(result instanceof CommitResult.Unknown)) {
              loop.after(QueuedRequest.LIFE, () -> waiting.remove(id));
            } else if (waiting.containsKey(id)) {
              loop.retry(this::sendWithdrawal);
            }
          });
    }

    void end(Reply answer) {
      withdrawal.cancel();
      if (answer.equals(WITHDRAWN)) {
        fail(answer.message());
      } else {
        reply.complete(answer);
      }
    }

    void fail(String message) {
      reply.completeExceptionally(new StoreUnavailableException(message));
    }
  }
}
