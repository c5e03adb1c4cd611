package io.fenceline.cli.action;

import io.fenceline.api.ApiClient;
import io.fenceline.api.ApiPath;
import io.fenceline.api.ApiRequest;
import io.fenceline.api.ApiResponse;
import io.fenceline.api.CommandAccepted;
import io.fenceline.api.HistoryClient;
import io.fenceline.cli.action.ActionResult.Kind;
import io.fenceline.cli.view.DryRunView;
import io.fenceline.cli.view.Exit;
import io.fenceline.cli.view.Screen;
import io.fenceline.model.command.DryRun;
import io.fenceline.model.command.Finding;
import io.fenceline.model.command.OperationId;
import io.fenceline.model.plan.PlanName;
import io.fenceline.model.state.HistoryEntry;
import io.fenceline.model.state.Tick;
import java.io.IOException;
import java.net.URI;
import java.util.List;
import java.util.Map;
import java.util.function.Function;

/**
 * Sends one command to one node, and prints what comes of it: a refusal, a dry run, or the steps of
 * the operation that it started. A command is never sent twice, since the first may have run.
 */
public record CommandSender(ApiClient api, Screen screen) {
  /**
   * Sends a command to a plan, and follows its operation.
   *
   * @param route the path under the plan, such as {@code sites/dc1/fence}
   */
  public Exit submit(
      PlanName plan,
      String route,
      ApiRequest request,
      WaitMode waitMode,
      OperationFollower.Epilogue epilogue) {
    return resultOf(plan, route, request, waitMode, epilogue).exit();
  }

  ActionResult resultOf(
      PlanName plan,
      String route,
      ApiRequest request,
      WaitMode waitMode,
      OperationFollower.Epilogue epilogue) {
    // This finds a node that reaches the store, and the point in the history to follow from.
    ApiResponse latest = new HistoryClient(api, plan).latest();
    Tick since =
        latest.list("items", HistoryEntry.class).stream()
            .map(HistoryEntry::tick)
            .findFirst()
            .orElse(Tick.ZERO);
    return sendToPlan(
        latest.server(),
        plan,
        route,
        request,
        accepted -> {
          List<Finding> warnings = accepted.list("warnings", Finding.class);
          screen.findings("Warning", warnings);
          if (!warnings.isEmpty()) {
            screen.line("");
          }
          ActionResult result =
              waitMode == WaitMode.UNTIL_ACCEPTED
                  ? acknowledge(accepted)
                  : new OperationFollower(api, screen, plan, operationOf(accepted), since)
                      .follow(waitMode, epilogue, warnings);
          return result.withWarnings(warnings);
        });
  }

  ActionResult sendToPlan(
      URI server,
      PlanName plan,
      String route,
      ApiRequest request,
      Function<ApiResponse, ActionResult> onAccepted) {
    return send(
        server,
        ApiPath.of(plan).slash(route),
        request,
        "fenceline history " + plan,
        response -> response.status() == 200 ? showDryRun(response) : onAccepted.apply(response));
  }

  public Exit approveCommit(ApiRequest.ApproveCommit request) {
    URI server = api.get(ApiPath.STATUS).orFail().server();
    return send(server, ApiPath.APPROVE_COMMIT, request, "fenceline status", this::acknowledge)
        .exit();
  }

  /**
   * Prints a refusal or a lost response, and hands a success on.
   *
   * @param commandToCheck what shows whether the request ran, if its response is lost
   */
  ActionResult send(
      URI server,
      ApiPath path,
      ApiRequest request,
      String commandToCheck,
      Function<ApiResponse, ActionResult> onSuccess) {
    ApiResponse response;
    try {
      response = api.post(server, path, request);
    } catch (IOException e) {
      return unconfirmed(
          "%s did not answer (%s). The command may have run. Before you try again, check: %s"
              .formatted(server, e.getMessage(), commandToCheck));
    }
    if (response.isServerError()) {
      return unconfirmed(response.detail());
    }
    return response.isConflict() ? refused(request, response) : onSuccess.apply(response.orFail());
  }

  private ActionResult refused(ApiRequest request, ApiResponse response) {
    screen.document(response.body());
    List<Finding> refusals = response.list("refusals", Finding.class);
    // A pause that gets STILL_ARMED is in force all the same. Every other refusal changed nothing,
    // including an approval's with that code.
    boolean paused =
        request instanceof ApiRequest.Pause
            && refusals.stream().anyMatch(refusal -> refusal.code() == Finding.Code.STILL_ARMED);
    screen.findings(
        paused
            ? "Paused, but STILL ARMED: the owner can still fence itself"
            : "Refused, and nothing was changed",
        refusals);
    return ActionResult.of(paused ? Kind.BLOCKED : Kind.REFUSED, response.detail(), refusals);
  }

  private ActionResult showDryRun(ApiResponse response) {
    screen.document(response.body());
    DryRun run = response.as(DryRun.class);
    return new ActionResult(
        Kind.of(DryRunView.show(screen, run)), run.summary(), null, List.of(), run);
  }

  /** Prints the acceptance of a command that is not followed. */
  ActionResult acknowledge(ApiResponse response) {
    CommandAccepted accepted = response.as(CommandAccepted.class);
    screen.document(response.body());
    screen.line(
        accepted.message()
            + (accepted.operation() == null ? "" : " (" + accepted.operation() + ")"));
    return new ActionResult(
        Kind.ACCEPTED, accepted.message(), accepted.operation(), List.of(), null);
  }

  /** Prints that a request may or may not have run. */
  ActionResult unconfirmed(String detail) {
    screen.document(Map.of("result", Exit.UNKNOWN, "detail", detail));
    screen.line("Not confirmed: " + detail);
    return ActionResult.of(Kind.UNKNOWN, detail);
  }

  static OperationId operationOf(ApiResponse accepted) {
    return new OperationId(accepted.body().path("operation").asString());
  }
}
