package io.fenceline.app.http;

import io.fenceline.app.tokens.Role;
import io.fenceline.app.tokens.Token;
import io.fenceline.core.command.Command;
import io.fenceline.core.command.Reply;
import io.fenceline.core.plan.Generation;
import io.fenceline.core.plan.PlanName;
import io.fenceline.core.plan.SiteName;
import io.fenceline.engine.api.NodeApi;
import io.fenceline.engine.records.Json;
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
        Role.OPERATOR,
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
        Role.OPERATOR,
        List.of("accept_data_loss"),
        body -> new Command.Abort(body.flag("accept_data_loss")));
    onPlan("pause", Role.OPERATOR, List.of("seconds"), CommandRoutes::pause);
    onPlan("resume", Role.OPERATOR, List.of(), body -> new Command.Resume());
    onPlan("approve", Role.ADMIN, List.of("commit"), CommandRoutes::approve);
    onPlan(
        "recover",
        Role.ADMIN,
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
        Role.ADMIN,
        List.of("release_networks"),
        (context, body) -> decommission(PathNames.site(context), body));
    router.post("/api/v1/source/approve", Role.ADMIN, this::approveCommit);
  }

  private static Command failover(Body body) {
    Optional<Body> attest = body.section("attest", List.of("sites", REASON));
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

  private static Command recover(Body body) {
    boolean detect = body.flag("detect_owner");
    if (detect && (!body.text("owner").isEmpty() || body.flag("accept_data_loss"))) {
      throw Problem.field(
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

  private static Command pause(Body body) {
    return new Command.Pause(body.seconds("seconds").orElse(null));
  }

  private static Command approve(Body body) {
    return new Command.Approve(body.commit("commit").orElse(null));
  }

  private static Command attest(SiteName site, Body body) {
    body.requiredText(REASON);
    return new Command.Attest(site, expectedGeneration(body));
  }

  private static Command decommission(SiteName site, Body body) {
    body.requiredText(REASON);
    return new Command.Decommission(site, body.networks("release_networks"));
  }

  private static Command prepare(SiteName site, Body body) {
    Duration length = body.secondsOrZero("seconds").orElseThrow(() -> body.missing("seconds"));
    // Silencing drift needs a reason. Ending the silence does not.
    if (!length.isZero()) {
      body.requiredText(REASON);
    }
    return new Command.Prepare(site, length);
  }

  private static Command standby(SiteName site, Body body) {
    return new Command.ReturnToStandby(
        site,
        body.flag("dry_run"),
        body.flag("discard_diverged"),
        body.seconds("timeout_seconds").orElse(Command.ReturnToStandby.DEFAULT_TIMEOUT),
        expectedGeneration(body));
  }

  private static @Nullable Generation expectedGeneration(Body body) {
    return body.whole("expected_generation", 0, Long.MAX_VALUE).map(Generation::new).orElse(null);
  }

  static @Nullable Integer level(Body body) {
    return body.whole("level", 1, MAX_LEVEL).map(Long::intValue).orElse(null);
  }

  private void onPlan(String name, Role role, List<String> fields, Function<Body, Command> read) {
    route("/" + name, role, fields, (context, body) -> read.apply(body));
  }

  private void onSite(String name, List<String> fields, BiFunction<SiteName, Body, Command> read) {
    route(
        "/sites/{site}/" + name,
        Role.OPERATOR,
        fields,
        (context, body) -> read.apply(PathNames.site(context), body));
  }

  private void route(
      String path, Role role, List<String> fields, BiFunction<Context, Body, Command> read) {
    router.post(
        Router.PLAN + path,
        role,
        (context, token) -> {
          PlanName plan = PathNames.plan(context);
          Body body = body(context, Stream.concat(fields.stream(), Stream.of("tag")).toList());
          Command command = read.apply(context, body);
          String why = body.text(REASON);
          String tag = body.name("tag");
          send(context, () -> node.submit(plan, command, token.name(), why, tag));
        });
  }

  private void approveCommit(Context context, Token token) {
    Body body = body(context, List.of("commit"));
    String commit = body.commit("commit").orElseThrow(() -> body.missing("commit"));
    String why = body.text(REASON);
    send(context, () -> node.approveCommit(commit, token.name(), why));
  }

  /** Every command takes a reason. */
  private static Body body(Context context, List<String> fields) {
    Query.of(context);
    return Body.of(context, Stream.concat(fields.stream(), Stream.of(REASON)).toList());
  }

  private void send(Context context, Supplier<CompletableFuture<Reply>> request) {
    StatusRoutes.loaded(node);
    router.later(context, request, reply -> answer(context, reply));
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

  private static Problem refusal(HttpStatus status, Reply reply) {
    return new Problem(status, reply.message()).with("refusals", reply.refusals());
  }
}
