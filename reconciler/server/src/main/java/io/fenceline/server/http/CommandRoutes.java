package io.fenceline.server.http;

import io.fenceline.engine.api.NodeApi;
import io.fenceline.engine.store.Json;
import io.fenceline.model.command.Command;
import io.fenceline.model.command.Reply;
import io.fenceline.model.plan.Generation;
import io.fenceline.model.plan.PlanName;
import io.fenceline.model.plan.SiteName;
import io.fenceline.server.auth.Token;
import io.fenceline.server.auth.TokenRole;
import io.javalin.http.Context;
import io.javalin.http.HttpStatus;
import java.time.Duration;
import java.util.List;
import java.util.Objects;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import java.util.function.BiFunction;
import java.util.function.Function;
import java.util.function.Supplier;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import tools.jackson.databind.node.ObjectNode;

/** The POST routes: each reads a body into a command, and words the leader's reply. */
final class CommandRoutes {
  private static final String REASON = "reason";
  private static final int MAX_LEVEL = 1000;

  /** Leaves room for every later generation in a JSON number. */
  private static final long MAX_GENERATION = 1_000_000_000_000_000L;

  private final NodeApi node;
  private final Router router;

  CommandRoutes(NodeApi node, Router router) {
    this.node = node;
    this.router = router;
  }

  void add() {
    onPlan(
        "failover",
        TokenRole.OPERATOR,
        List.of(
            "to",
            "planned",
            "dry_run",
            "expected_generation",
            "accept_data_loss",
            "accept_unknown_loss",
            "attest"),
        CommandRoutes::failover);
    onPlan(
        "abort",
        TokenRole.OPERATOR,
        List.of("accept_data_loss"),
        body -> new Command.Abort(body.flag("accept_data_loss")));
    onPlan("pause", TokenRole.OPERATOR, List.of("seconds"), CommandRoutes::pause);
    onPlan("resume", TokenRole.OPERATOR, List.of(), body -> new Command.Resume());
    onPlan("approve", TokenRole.ADMIN, List.of("commit"), CommandRoutes::approve);
    onPlan(
        "recover",
        TokenRole.ADMIN,
        List.of("owner", "detect_owner", "dry_run", "accept_data_loss", "above_generation"),
        CommandRoutes::recover);
    onSite("attest", List.of("expected_generation"), CommandRoutes::attest);
    onSite("fence", List.of("level"), (site, body) -> new Command.FenceSite(site, level(body)));
    onSite("check", List.of("level"), (site, body) -> new Command.CheckSite(site, level(body)));
    onSite("prepare", List.of("seconds"), CommandRoutes::prepare);
    onSite(
        "standby",
        List.of("dry_run", "discard_diverged", "timeout_seconds", "expected_generation"),
        CommandRoutes::standby);
    route(
        "/sites/{site}/decommission",
        TokenRole.ADMIN,
        List.of("release_networks"),
        (context, body) -> decommission(PathParameters.site(context), body));
    router.post("/api/v1/source/approve", TokenRole.ADMIN, this::approveCommit);
  }

  private static Command failover(RequestBodies body) {
    Optional<RequestBodies> attest = body.section("attest", List.of("sites", REASON));
    return new Command.Failover(
        body.site("to"),
        body.flag("planned"),
        body.flag("dry_run"),
        expectedGeneration(body),
        body.flag("accept_data_loss"),
        attest.map(section -> section.sites("sites")).orElse(List.of()),
        attest.map(section -> section.requiredText(REASON)).orElse(""),
        body.flag("accept_unknown_loss"));
  }

  private static Command recover(RequestBodies body) {
    boolean detect = body.flag("detect_owner");
    if (detect && (!body.text("owner").isEmpty() || body.flag("accept_data_loss"))) {
      throw ProblemException.field(
          HttpStatus.UNPROCESSABLE_CONTENT,
          "detect_owner",
          "goes with neither owner nor accept_data_loss");
    }
    return new Command.Recover(
        detect ? null : body.site("owner"),
        body.flag("dry_run"),
        body.flag("accept_data_loss"),
        new Generation(body.whole("above_generation", 0, MAX_GENERATION).orElse(0L)));
  }

  private static Command pause(RequestBodies body) {
    return new Command.Pause(body.seconds("seconds").orElse(null));
  }

  private static Command approve(RequestBodies body) {
    return new Command.Approve(body.commit("commit").orElse(null));
  }

  private static Command attest(SiteName site, RequestBodies body) {
    body.requiredText(REASON);
    return new Command.Attest(site, expectedGeneration(body));
  }

  private static Command decommission(SiteName site, RequestBodies body) {
    body.requiredText(REASON);
    return new Command.Decommission(site, body.networks("release_networks"));
  }

  private static Command prepare(SiteName site, RequestBodies body) {
    Duration length = body.secondsOrZero("seconds").orElseThrow(() -> body.missing("seconds"));
    // Silencing drift needs a reason. Ending the silence does not.
    if (!length.isZero()) {
      body.requiredText(REASON);
    }
    return new Command.Prepare(site, length);
  }

  private static Command standby(SiteName site, RequestBodies body) {
    return new Command.ReturnToStandby(
        site,
        body.flag("dry_run"),
        body.flag("discard_diverged"),
        body.seconds("timeout_seconds").orElse(Command.ReturnToStandby.DEFAULT_TIMEOUT),
        expectedGeneration(body));
  }

  private static @Nullable Generation expectedGeneration(RequestBodies body) {
    return body.whole("expected_generation", 0, Long.MAX_VALUE).map(Generation::new).orElse(null);
  }

  static @Nullable Integer level(RequestBodies body) {
    return body.whole("level", 1, MAX_LEVEL).map(Long::intValue).orElse(null);
  }

  private void onPlan(
      String name, TokenRole role, List<String> fields, Function<RequestBodies, Command> read) {
    route("/" + name, role, fields, (context, body) -> read.apply(body));
  }

  private void onSite(
      String name, List<String> fields, BiFunction<SiteName, RequestBodies, Command> read) {
    route(
        "/sites/{site}/" + name,
        TokenRole.OPERATOR,
        fields,
        (context, body) -> read.apply(PathParameters.site(context), body));
  }

  private void route(
      String path,
      TokenRole role,
      List<String> fields,
      BiFunction<Context, RequestBodies, Command> read) {
    router.post(
        Router.PLAN + path,
        role,
        (context, token) -> {
          PlanName plan = PathParameters.plan(context);
          RequestBodies body =
              body(context, Stream.concat(fields.stream(), Stream.of("tag")).toList());
          Command command = read.apply(context, body);
          String why = body.text(REASON);
          String tag = body.name("tag");
          send(context, () -> node.submit(plan, command, token.name(), why, tag));
        });
  }

  private void approveCommit(Context context, Token token) {
    RequestBodies body = body(context, List.of("commit"));
    String commit = body.commit("commit").orElseThrow(() -> body.missing("commit"));
    String why = body.text(REASON);
    send(context, () -> node.approveCommit(commit, token.name(), why));
  }

  /** Every command takes a reason. */
  private static RequestBodies body(Context context, List<String> fields) {
    QueryParameters.of(context);
    return RequestBodies.of(context, Stream.concat(fields.stream(), Stream.of(REASON)).toList());
  }

  private void send(Context context, Supplier<CompletableFuture<Reply>> request) {
    StatusRoutes.requireLoaded(node);
    router.respondAsync(context, request, reply -> answer(context, reply));
  }

  static void answer(Context context, Reply reply) {
    switch (reply.kind()) {
      case ACCEPTED -> {
        String id = reply.operation() == null ? null : reply.operation().value();
        ObjectNode body = Json.MAPPER.createObjectNode();
        body.put("operation", id).put("message", reply.message());
        context.status(HttpStatus.ACCEPTED).json(body);
      }
      case DRY_RUN -> context.json(Objects.requireNonNull(reply.dryRun()));
      case REFUSED -> refusal(HttpStatus.CONFLICT, reply).send(context);
      case NOT_FOUND -> refusal(HttpStatus.NOT_FOUND, reply).send(context);
    }
  }

  private static ProblemException refusal(HttpStatus status, Reply reply) {
    return new ProblemException(status, reply.message()).with("refusals", reply.refusals());
  }
}
