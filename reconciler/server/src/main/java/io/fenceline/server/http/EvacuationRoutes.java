package io.fenceline.server.http;

import static com.google.common.base.Strings.nullToEmpty;
import static java.util.concurrent.CompletableFuture.completedFuture;

import io.fenceline.api.ApiRequest;
import io.fenceline.api.Freshness;
import io.fenceline.core.evacuation.EvacuationStatus;
import io.fenceline.driver.Deadline;
import io.fenceline.engine.api.ClusterStatus;
import io.fenceline.engine.api.NodeApi;
import io.fenceline.model.access.Token;
import io.fenceline.model.access.TokenRole;
import io.fenceline.model.command.Command;
import io.fenceline.model.command.OperationId;
import io.fenceline.model.command.Reply;
import io.javalin.http.Context;
import io.javalin.http.HttpStatus;
import java.time.Duration;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.Executor;
import java.util.concurrent.TimeUnit;
import java.util.function.Supplier;

/** The routes that begin, show and cancel evacuations. */
record EvacuationRoutes(NodeApi node, Router router) {
  private static final String ALL = "/api/v1/evacuations";
  private static final String ONE = ALL + "/{evacuation}";

  /**
   * How long the response to a dry run waits for its result; a slower one gets 202. Added to the
   * wait for the leader, this must stay below the router's response time-out.
   */
  private static final Duration DRY_RUN_WAIT = Duration.ofSeconds(9);

  private static final Executor AFTER_POLL_INTERVAL =
      CompletableFuture.delayedExecutor(25, TimeUnit.MILLISECONDS);

  void add() {
    router.post(ALL, TokenRole.OPERATOR, this::begin);
    router.post(ONE + "/cancel", TokenRole.OPERATOR, this::cancel);
    router.get(ALL, this::list);
    router.get(ONE, this::show);
  }

  private void begin(Context context, Token token) {
    UrlParameters.of(context);
    var body = RequestBodies.json(context, ApiRequest.Evacuate.class);
    StatusRoutes.requireLoaded(node);
    Supplier<CompletableFuture<Reply>> submit =
        () ->
            node.submitEvacuation(
                body.toCommand(),
                token.name(),
                nullToEmpty(body.reason()),
                nullToEmpty(body.tag()));
    if (body.dryRun()) {
      router.respondAsync(
          context,
          () -> submit.get().thenCompose(reply -> awaitEnd(reply, Deadline.after(DRY_RUN_WAIT))),
          reply ->
              ended(reply)
                  .ifPresentOrElse(context::json, () -> CommandRoutes.respond(context, reply)));
    } else {
      router.respondAsync(context, submit, reply -> CommandRoutes.respond(context, reply));
    }
  }

  private CompletableFuture<Reply> awaitEnd(Reply reply, Deadline deadline) {
    return completedFuture(reply)
        .thenComposeAsync(
            same ->
                reply.operation() == null || ended(reply).isPresent() || deadline.expired()
                    ? completedFuture(reply)
                    : awaitEnd(reply, deadline),
            AFTER_POLL_INTERVAL);
  }

  private Optional<EvacuationStatus> ended(Reply reply) {
    return Optional.ofNullable(reply.operation())
        .flatMap(id -> node.evacuation(id, 0))
        .filter(status -> !status.state().isOpen());
  }

  private void cancel(Context context, Token token) {
    Command cancel = new Command.CancelEvacuation(UrlParameters.of(context).pathEvacuation());
    var body = RequestBodies.json(context, ApiRequest.CancelEvacuation.class);
    StatusRoutes.requireLoaded(node);
    router.respondAsync(
        context,
        () -> node.submitEvacuation(cancel, token.name(), nullToEmpty(body.reason()), ""),
        reply -> CommandRoutes.respond(context, reply));
  }

  private void list(Context context) {
    UrlParameters.of(context);
    ClusterStatus cluster = StatusRoutes.requireLoaded(node);
    context.json(Freshness.of(cluster).addTo(Map.of("items", node.evacuations())));
  }

  private void show(Context context) {
    UrlParameters url = UrlParameters.of(context, "changed_after");
    long changedAfter = url.number("changed_after", 0, Long.MAX_VALUE).orElse(0L);
    OperationId id = url.pathEvacuation();
    ClusterStatus cluster = StatusRoutes.requireLoaded(node);
    Optional<EvacuationStatus> status = node.evacuation(id, changedAfter);
    if (status.isEmpty()) {
      throw cluster.quorum()
          ? new ProblemException(
              HttpStatus.NOT_FOUND,
              "there is no evacuation " + id + "; fenceline evacuations lists them")
          : ProblemException.noQuorum(", and knows no evacuation " + id);
    }
    context.json(Freshness.of(cluster).addTo(status.get()));
  }
}
