package io.fenceline.server.http;

import static com.google.common.base.Strings.nullToEmpty;
import static io.fenceline.model.access.TokenRole.ADMIN;
import static io.fenceline.model.access.TokenRole.OPERATOR;
import static java.util.Objects.requireNonNullElse;

import io.fenceline.api.ApiRequest;
import io.fenceline.api.CommandAccepted;
import io.fenceline.api.InvalidRequestException;
import io.fenceline.engine.api.NodeApi;
import io.fenceline.model.access.Token;
import io.fenceline.model.access.TokenRole;
import io.fenceline.model.command.Command;
import io.fenceline.model.command.DryRun;
import io.fenceline.model.command.Finding;
import io.fenceline.model.command.Reply;
import io.fenceline.model.plan.PlanName;
import io.fenceline.model.plan.SiteName;
import io.fenceline.plans.document.IpNetwork;
import io.javalin.http.Context;
import io.javalin.http.HttpStatus;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Objects;
import java.util.Set;
import java.util.function.BiFunction;
import java.util.function.Function;
import java.util.stream.Stream;

/**
 * The POST routes of a plan and its sites. Each turns an {@link ApiRequest} into a {@link Command},
 * submits it to the leader, and turns the leader's {@link Reply} into a response.
 */
record CommandRoutes(NodeApi node, Router router) {
  private static final String SITE = Router.PLAN + "/sites/{site}/";

  void add() {
    onPlan("failover", OPERATOR, ApiRequest.Failover.class, ApiRequest.Failover::toCommand);
    onPlan(
        "abort",
        OPERATOR,
        ApiRequest.Abort.class,
        body -> new Command.Abort(body.acceptDataLoss()));
    onPlan("restart", OPERATOR, ApiRequest.Restart.class, ApiRequest.Restart::toCommand);
    onPlan("drill", OPERATOR, ApiRequest.Drill.class, ApiRequest.Drill::toCommand);
    onPlan(
        "drill/cancel", OPERATOR, ApiRequest.CancelDrill.class, body -> new Command.CancelDrill());
    onPlan("pause", OPERATOR, ApiRequest.Pause.class, body -> new Command.Pause(body.seconds()));
    onPlan("resume", OPERATOR, ApiRequest.Resume.class, body -> new Command.Resume());
    onPlan(
        "relax", ADMIN, ApiRequest.Relax.class, body -> new Command.Relax(body.seconds(), false));
    onPlan(
        "approve",
        ADMIN,
        ApiRequest.ApproveChange.class,
        body -> new Command.Approve(body.commit()));
    onPlan("recover", ADMIN, ApiRequest.Recover.class, ApiRequest.Recover::toCommand);
    onSite(
        "attest",
        OPERATOR,
        ApiRequest.Attest.class,
        (body, site) -> new Command.Attest(site, body.expectedGeneration()));
    onSite(
        "fence",
        OPERATOR,
        ApiRequest.FenceOrCheck.class,
        (body, site) -> new Command.FenceSite(site, body.level()));
    onSite(
        "check",
        OPERATOR,
        ApiRequest.FenceOrCheck.class,
        (body, site) -> new Command.CheckSite(site, body.level()));
    onSite(
        "prepare",
        OPERATOR,
        ApiRequest.Prepare.class,
        (body, site) -> new Command.Prepare(site, body.seconds()));
    onSite("standby", OPERATOR, ApiRequest.Standby.class, ApiRequest.Standby::toCommand);
    onSite("decommission", ADMIN, ApiRequest.Decommission.class, CommandRoutes::decommission);
    router.post(SITE + "readings", OPERATOR, (context, token) -> readings(context));
    router.post("/api/v1/source/approve", ADMIN, this::approveCommit);
  }

  private <T extends ApiRequest.Recorded> void onPlan(
      String name, TokenRole role, Class<T> type, Function<T, Command> toCommand) {
    router.post(
        Router.PLAN + "/" + name,
        role,
        (context, token) -> submit(context, token, type, (body, url) -> toCommand.apply(body)));
  }

  private <T extends ApiRequest.Recorded> void onSite(
      String name, TokenRole role, Class<T> type, BiFunction<T, SiteName, Command> toCommand) {
    router.post(
        SITE + name,
        role,
        (context, token) ->
            submit(context, token, type, (body, url) -> toCommand.apply(body, url.pathSite())));
  }

  private <T extends ApiRequest.Recorded> void submit(
      Context context,
      Token token,
      Class<T> type,
      BiFunction<T, UrlParameters, Command> toCommand) {
    UrlParameters url = UrlParameters.of(context);
    PlanName plan = url.pathPlan();
    T body = RequestBodies.json(context, type);
    Command command = toCommand.apply(body, url);
    StatusRoutes.requireLoaded(node);
    router.respondAsync(
        context,
        () ->
            node.submit(
                plan, command, token.name(), nullToEmpty(body.reason()), nullToEmpty(body.tag())),
        reply ->
            respond(
                context,
                reply,
                command instanceof Command.Failover failover
                    ? new DependencyWarnings(node, token).of(plan, failover.to())
                    : List.of()));
  }

  /** Writes each network as a plan's own are written, so that the two compare equal as text. */
  private static Command decommission(ApiRequest.Decommission body, SiteName site) {
    List<String> given = requireNonNullElse(body.releaseNetworks(), List.of());
    Set<String> networks = new LinkedHashSet<>();
    for (int i = 0; i < given.size(); i++) {
      try {
        networks.add(IpNetwork.parse(given.get(i)).cidr());
      } catch (IllegalArgumentException e) {
        throw InvalidRequestException.field(
            "release_networks[" + i + "]", "cannot be read: " + e.getMessage());
      }
    }
    return new Command.Decommission(site, List.copyOf(networks));
  }

  private void approveCommit(Context context, Token token) {
    UrlParameters.of(context);
    var body = RequestBodies.json(context, ApiRequest.ApproveCommit.class);
    StatusRoutes.requireLoaded(node);
    router.respondAsync(
        context,
        () -> node.approveCommit(body.commit(), token.name(), nullToEmpty(body.reason())),
        reply -> respond(context, reply));
  }

  /** Not a command: it changes no state. It calls devices, so it is an operator's POST. */
  private void readings(Context context) {
    UrlParameters url = UrlParameters.of(context);
    PlanName plan = url.pathPlan();
    SiteName site = url.pathSite();
    Integer level = RequestBodies.json(context, ApiRequest.Readings.class).level();
    StatusRoutes.requireLoaded(node);
    String missing = "there is no such plan, site or level; see: fenceline status " + plan;
    router.respondAsync(
        context,
        () -> node.readings(plan, site, level),
        found ->
            context.json(
                found.orElseThrow(() -> new ProblemException(HttpStatus.NOT_FOUND, missing))));
  }

  static void respond(Context context, Reply reply) {
    respond(context, reply, List.of());
  }

  /** The warnings rest on other plans, which the leader's decision about one plan does not see. */
  private static void respond(Context context, Reply reply, List<Finding> warnings) {
    switch (reply.kind()) {
      case ACCEPTED ->
          context
              .status(HttpStatus.ACCEPTED)
              .json(new CommandAccepted(reply.operation(), reply.message(), warnings));
      case DRY_RUN -> {
        DryRun run = Objects.requireNonNull(reply.dryRun());
        context.json(
            run.withWarnings(Stream.concat(warnings.stream(), run.warnings().stream()).toList()));
      }
      case REFUSED -> refusal(HttpStatus.CONFLICT, reply).send(context);
      case NOT_FOUND -> refusal(HttpStatus.NOT_FOUND, reply).send(context);
    }
  }

  private static ProblemException refusal(HttpStatus status, Reply reply) {
    return new ProblemException(status, reply.message()).with("refusals", reply.refusals());
  }
}
