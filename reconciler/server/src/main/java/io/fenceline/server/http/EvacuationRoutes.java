package io.fenceline.server.http;

import io.fenceline.core.evacuation.EvacuationStatus;
import io.fenceline.driver.Deadline;
import io.fenceline.engine.api.ClusterStatus;
import io.fenceline.engine.api.NodeApi;
import io.fenceline.engine.store.Json;
import io.fenceline.model.command.Command;
import io.fenceline.model.command.EvacuationOrder;
import io.fenceline.model.command.OperationId;
import io.fenceline.model.command.Reply;
import io.fenceline.model.plan.Selector;
import io.fenceline.server.auth.Token;
import io.fenceline.server.auth.TokenRole;
import io.javalin.http.Context;
import io.javalin.http.HttpStatus;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.Executor;
import java.util.concurrent.TimeUnit;

/** Begins, shows and cancels evacuations. */
final class EvacuationRoutes {
  private static final String ALL = "/api/v1/evacuations";
  private static final String ONE = ALL + "/{evacuation}";
  private static final String REASON = "reason";
  private static final List<String> FIELDS =
      List.of(
          "from",
          "to",
          "selector",
          "planned",
          "dry_run",
          "accept_data_loss",
          "accept_unknown_loss",
          "max_loss_bytes",
          "attest",
          "parallel",
          REASON,
          "tag");

  /** With the wait for the leader, this stays within the router's limit. */
  private static final Duration DRY_RUN_WAIT = Duration.ofSeconds(9);

  private static final Executor AFTER_POLL_INTERVAL =
      CompletableFuture.delayedExecutor(25, TimeUnit.MILLISECONDS);

  private final NodeApi node;
  private final Router router;

  EvacuationRoutes(NodeApi node, Router router) {
    this.node = node;
    this.router = router;
  }

  void add() {
    router.post(ALL, TokenRole.OPERATOR, this::begin);
    router.post(ONE + "/cancel", TokenRole.OPERATOR, this::cancel);
    router.get(ALL, this::list);
    router.get(ONE, this::show);
  }

  private void begin(Context context, Token token) {
    QueryParameters.of(context);
    RequestBodies body = RequestBodies.of(context, FIELDS);
    EvacuationOrder order = order(body);
    String why = body.text(REASON);
    String tag = body.name("tag");
    StatusRoutes.requireLoaded(node);
    router.respondAsync(
        context,
        () ->
            node.submitEvacuation(new Command.Evacuate(order), token.name(), why, tag)
                .thenCompose(
                    reply ->
                        order.dryRun()
                            ? awaitEnd(reply, Deadline.after(DRY_RUN_WAIT))
                            : CompletableFuture.completedFuture(reply)),
        reply ->
            ended(reply)
                .filter(status -> order.dryRun())
                .ifPresentOrElse(context::json, () -> CommandRoutes.answer(context, reply)));
  }

  private CompletableFuture<Reply> awaitEnd(Reply reply, Deadline deadline) {
    return CompletableFuture.completedFuture(reply)
        .thenComposeAsync(
            same ->
                reply.operation() == null || ended(reply).isPresent() || deadline.expired()
                    ? CompletableFuture.completedFuture(reply)
                    : awaitEnd(reply, deadline),
            AFTER_POLL_INTERVAL);
  }

  private Optional<EvacuationStatus> ended(Reply reply) {
    return Optional.ofNullable(reply.operation())
        .flatMap(id -> node.evacuation(id, 0))
        .filter(status -> !status.state().isOpen());
  }

  private static EvacuationOrder order(RequestBodies body) {
    Optional<RequestBodies> attest = body.section("attest", List.of("sites", REASON));
    EvacuationOrder order =
        new EvacuationOrder(
            body.site("from"),
            body.site("to"),
            selector(body).toString(),
            body.flag("planned"),
            body.flag("dry_run"),
            body.flag("accept_data_loss"),
            body.whole("max_loss_bytes", 0, Long.MAX_VALUE).orElse(null),
            attest.map(section -> section.sites("sites")).orElse(List.of()),
            attest.map(section -> section.requiredText(REASON)).orElse(""),
            body.whole("parallel", 1, EvacuationOrder.MAX_PARALLEL)
                .map(Long::intValue)
                .orElse(EvacuationOrder.DEFAULT_PARALLEL),
            body.flag("accept_unknown_loss"));
    if (order.from().equals(order.to())) {
      throw bad("to", "must not be the site that is evacuated");
    } else if (order.attested().contains(order.to())) {
      throw bad("attest.sites", "must not name the destination");
    } else if (order.planned() && order.attested().contains(order.from())) {
      throw bad(
          "attest.sites", "must not name the site that a planned evacuation asks to hand over");
    } else if (order.maxLossBytes() != null && (order.planned() || order.acceptDataLoss())) {
      throw bad("max_loss_bytes", "goes with neither planned nor accept_data_loss");
    }
    return order;
  }

  private static Selector selector(RequestBodies body) {
    try {
      return Selector.parse(body.text("selector"));
    } catch (IllegalArgumentException e) {
      throw bad("selector", "cannot be read: " + e.getMessage());
    }
  }

  private static ProblemException bad(String field, String fault) {
    return ProblemException.field(HttpStatus.UNPROCESSABLE_CONTENT, field, fault);
  }

  private void cancel(Context context, Token token) {
    QueryParameters.of(context);
    Command cancel = new Command.CancelEvacuation(PathParameters.evacuation(context));
    String why = RequestBodies.of(context, List.of(REASON)).text(REASON);
    StatusRoutes.requireLoaded(node);
    router.respondAsync(
        context,
        () -> node.submitEvacuation(cancel, token.name(), why, ""),
        reply -> CommandRoutes.answer(context, reply));
  }

  private void list(Context context) {
    QueryParameters.of(context);
    ClusterStatus cluster = StatusRoutes.requireLoaded(node);
    context.json(
        StatusRoutes.withFreshness(
            Json.MAPPER.valueToTree(Map.of("items", node.evacuations())), cluster));
  }

  private void show(Context context) {
    long changedAfter =
        QueryParameters.of(context, "changed_after")
            .number("changed_after", 0, Long.MAX_VALUE)
            .orElse(0L);
    OperationId id = PathParameters.evacuation(context);
    ClusterStatus cluster = StatusRoutes.requireLoaded(node);
    EvacuationStatus status =
        node.evacuation(id, changedAfter)
            .orElseThrow(
                () ->
                    cluster.quorum()
                        ? new ProblemException(
                            HttpStatus.NOT_FOUND,
                            "there is no evacuation " + id + "; fenceline evacuations lists them")
                        : new ProblemException(
                            HttpStatus.SERVICE_UNAVAILABLE,
                            "this node does not reach the store, and knows no evacuation " + id));
    context.json(StatusRoutes.withFreshness(Json.MAPPER.valueToTree(status), cluster));
  }
}
