package io.fenceline.engine.request;

import io.fenceline.engine.port.Cancellable;
import io.fenceline.engine.port.CommitResult;
import io.fenceline.engine.port.Store;
import io.fenceline.engine.port.StoreUnavailableException;
import io.fenceline.engine.port.Transaction;
import io.fenceline.engine.store.QueuedRequest;
import io.fenceline.engine.store.RecordCodec;
import io.fenceline.engine.store.StoreKeys;
import io.fenceline.engine.store.Stored;
import io.fenceline.engine.support.Alarm;
import io.fenceline.engine.support.Loop;
import io.fenceline.engine.support.NodeIdentity;
import io.fenceline.model.command.Command;
import io.fenceline.model.command.Finding;
import io.fenceline.model.command.OperationId;
import io.fenceline.model.command.Origin;
import io.fenceline.model.command.Remedy;
import io.fenceline.model.command.Reply;
import io.fenceline.model.command.Request;
import io.fenceline.model.plan.PlanName;
import java.time.Duration;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import java.util.function.Supplier;

/**
 * Hands an operator's command to the leader through the store, and waits for the reply. The leader
 * deletes the request, writes the reply and changes the plan in one transaction. If no reply comes,
 * the request is withdrawn, so that it cannot run after the operator has given up.
 */
public final class RequestSubmitter {
  private static final int MAX_WAITING = 1024;

  /** Early enough that the caller can still be told whether the withdrawal was written. */
  private static final Duration WITHDRAW_AFTER = QueuedRequest.MAX_AGE.minusSeconds(2);

  private static final Reply WITHDRAWN =
      Reply.refused(
          new Finding(
              Finding.Code.EXPIRED,
              null,
              "no leader answered, so the request was withdrawn and nothing was done",
              Remedy.status()));

  private final Store store;
  private final Loop loop;
  private final NodeIdentity self;
  private final Supplier<Optional<String>> outage;
  private final Map<OperationId, PendingRequest> waiting = new LinkedHashMap<>();

  /** The supplier says why the store is out of reach, if it is. */
  public RequestSubmitter(
      Store store, Loop loop, NodeIdentity self, Supplier<Optional<String>> outage) {
    this.store = store;
    this.loop = loop;
    this.self = self;
    this.outage = outage;
  }

  public CompletableFuture<Reply> submit(
      PlanName plan, Command command, String who, String why, String tag) {
    String kind = command instanceof Command.Evacuate ? OperationId.EVACUATION_PREFIX : "op-";
    Request request =
        new Request(new Origin(new OperationId(kind + loop.randomId()), who, why, tag), command);
    PendingRequest pending = new PendingRequest(plan, request);
    Cancellable timeout =
        loop.afterEvenIfShut(
            QueuedRequest.MAX_AGE,
            () ->
                pending.fail(
                    outage.get().orElse("no leader answered")
                        + ". The request may have been carried out; see: "
                        + whereToLook(plan)));
    loop.run(pending::begin);
    return pending.reply.whenComplete((reply, error) -> timeout.cancel());
  }

  /**
   * The requests that somebody still waits for. The heartbeat lists them, so that the leader can
   * tell them from old requests that a restored snapshot has brought back.
   */
  public List<OperationId> awaited() {
    return waiting.values().stream()
        .filter(pending -> !pending.withdrawing && !pending.reply.isDone())
        .map(pending -> pending.id)
        .toList();
  }

  public void replied(OperationId id, Reply reply) {
    PendingRequest pending = waiting.remove(id);
    if (pending != null) {
      pending.end(reply);
    }
  }

  private static String whereToLook(PlanName plan) {
    return plan.equals(StoreKeys.EVACUATION_QUEUE)
        ? "fenceline evacuations"
        : Remedy.history(plan).text();
  }

  private final class PendingRequest {
    private final PlanName plan;
    private final Request request;
    private final OperationId id;
    private final CompletableFuture<Reply> reply = new CompletableFuture<>();
    private final Alarm withdrawal = new Alarm(loop, this::withdraw);
    private final Duration submittedAt = loop.now();
    private boolean withdrawing;

    PendingRequest(PlanName plan, Request request) {
      this.plan = plan;
      this.request = request;
      this.id = request.origin().id();
    }

    void begin() {
      if (outage.get().isPresent() && loop.since(submittedAt).compareTo(Store.DEADLINE) < 0) {
        // The node may have only just started.
        loop.retry(this::begin);
        return;
      }
      String refusal = outage.get().orElse(null);
      if (refusal == null && waiting.size() >= MAX_WAITING) {
        refusal = MAX_WAITING + " requests are already waiting on this node";
      }
      if (refusal != null) {
        fail(refusal + ". Nothing was done");
        return;
      }
      waiting.put(id, this);
      withdrawal.set(WITHDRAW_AFTER.minus(loop.since(submittedAt)));
      send();
    }

    /**
     * The write is guarded by the absence of a reply. Once a reply is stored, a copy of this write
     * that lands late fails, so the command cannot run twice.
     */
    private void send() {
      String key = StoreKeys.request(plan, id);
      Transaction put =
          new Transaction(
              List.of(Stored.unchanged(key, null), Stored.unchanged(StoreKeys.reply(id), null)),
              List.of(
                  RecordCodec.put(
                      key, new QueuedRequest(request, self.name(), self.incarnation()))));
      loop.when(
          store.commit(put),
          result -> {
            if (result instanceof CommitResult.Unknown) {
              loop.retry(this::resendOrWithdraw);
            }
          });
    }

    private void resendOrWithdraw() {
      Optional<String> cause = outage.get();
      if (cause.isPresent()) {
        fail(
            cause.get()
                + ". The request is being withdrawn, but may have been carried out; see: "
                + whereToLook(plan));
        withdraw();
      } else if (waiting.containsKey(id) && !withdrawing) {
        send();
      }
    }

    private void withdraw() {
      if (!withdrawing && waiting.containsKey(id)) {
        withdrawing = true;
        sendWithdrawal();
      }
    }

    /** Writes the reply itself, unless the leader has. Whichever reply is first is the outcome. */
    private void sendWithdrawal() {
      Transaction withdraw =
          new Transaction(
              List.of(Stored.unchanged(StoreKeys.reply(id), null)),
              List.of(
                  new Transaction.Write(StoreKeys.request(plan, id), null),
                  RecordCodec.put(StoreKeys.reply(id), WITHDRAWN)));
      loop.when(
          store.commit(withdraw),
          result -> {
            if (!(result instanceof CommitResult.Unknown)) {
              loop.after(QueuedRequest.MAX_AGE, () -> waiting.remove(id));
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
