package io.fenceline.cli.action;

import io.fenceline.api.ApiClient;
import io.fenceline.api.ApiResponse;
import io.fenceline.api.HistoryClient;
import io.fenceline.cli.view.DryRunView;
import io.fenceline.cli.view.Exit;
import io.fenceline.cli.view.Screen;
import io.fenceline.model.command.DryRun;
import io.fenceline.model.command.Finding;
import io.fenceline.model.command.OperationId;
import io.fenceline.model.state.HistoryEntry;
import io.fenceline.model.state.Tick;
import java.io.IOException;
import java.net.URI;
import java.util.List;
import java.util.Map;
import java.util.function.Function;

/** The commands that ask for a change. */
public final class CommandSender {
  private static final int OK = 200;
  private static final int CONFLICT = 409;

  private final ApiClient api;
  private final Screen screen;

  public CommandSender(ApiClient api, Screen screen) {
    this.api = api;
    this.screen = screen;
  }

  /** Sends a command to a route under a plan, and follows what comes of it. */
  public Exit submit(String plan, String route, Map<String, ?> body, WaitMode waitMode) {
    return submit(plan, route, body, waitMode, OperationFollower.Epilogue.NONE);
  }

  public Exit submit(
      String plan,
      String route,
      Map<String, ?> body,
      WaitMode waitMode,
      OperationFollower.Epilogue epilogue) {
    // This finds a node that reaches the store, and the point in the history to follow from.
    ApiResponse latest = new HistoryClient(api, plan).latest();
    Tick since =
        latest.list("items", HistoryEntry.class).stream()
            .map(HistoryEntry::tick)
            .findFirst()
            .orElse(Tick.ZERO);
    return send(
        latest.server(),
        ApiClient.planPath(plan) + route,
        body,
        "fenceline history " + plan,
        accepted -> {
          OperationId id = new OperationId(accepted.body().path("operation").asString());
          return waitMode == WaitMode.UNTIL_ACCEPTED
              ? acknowledge(accepted, " (" + id + ")")
              : new OperationFollower(api, screen, plan, id, since).follow(waitMode, epilogue);
        });
  }

  public Exit approveCommit(Map<String, ?> body) {
    return send(
        api.get(ApiClient.CLUSTER_STATUS).orFail().server(),
        "/api/v1/source/approve",
        body,
        "fenceline status",
        accepted -> acknowledge(accepted, ""));
  }

  private Exit send(
      URI server,
      String path,
      Map<String, ?> body,
      String commandToCheck,
      Function<ApiResponse, Exit> accepted) {
    return send(server, path, body, commandToCheck, accepted, this::showDryRun);
  }

  private Exit showDryRun(ApiResponse response) {
    screen.document(response.body());
    return DryRunView.show(screen, response.as(DryRun.class));
  }

  Exit send(
      URI server,
      String path,
      Map<String, ?> body,
      String commandToCheck,
      Function<ApiResponse, Exit> accepted,
      Function<ApiResponse, Exit> dryRun) {
    ApiResponse response;
    try {
      response = api.post(server, path, body);
    } catch (IOException e) {
      return unconfirmed(
          "%s did not answer (%s). It may have acted; before trying again, see: %s"
              .formatted(server, ApiClient.reason(e), commandToCheck));
    }
    if (response.isServerError()) {
      return unconfirmed(response.detail());
    }
    if (response.status() == CONFLICT) {
      screen.document(response.body());
      return refused(path, response.list("refusals", Finding.class));
    }
    return (response.orFail().status() == OK ? dryRun : accepted).apply(response);
  }

  private Exit refused(String path, List<Finding> refusals) {
    // The one refusal that leaves a change behind. To an approval, the same code means none.
    if (path.endsWith("/pause")
        && refusals.stream().anyMatch(refusal -> refusal.code() == Finding.Code.STILL_ARMED)) {
      screen.findings("Paused, but STILL ARMED: the owner can still fence itself", refusals);
      return Exit.BLOCKED;
    }
    screen.findings("Refused, and nothing was changed", refusals);
    return Exit.NO;
  }

  Exit acknowledge(ApiResponse accepted, String suffix) {
    screen.document(accepted.body());
    screen.line(accepted.body().path("message").asString() + suffix);
    return Exit.DONE;
  }

  private Exit unconfirmed(String detail) {
    screen.document(Map.of("result", Exit.UNKNOWN, "detail", detail));
    screen.line("Not confirmed: " + detail);
    return Exit.UNKNOWN;
  }
}
