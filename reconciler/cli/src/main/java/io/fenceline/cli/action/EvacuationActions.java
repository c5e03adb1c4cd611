package io.fenceline.cli.action;

import io.fenceline.api.ApiClient;
import io.fenceline.api.ApiPath;
import io.fenceline.api.ApiRequest;
import io.fenceline.api.ApiResponse;
import io.fenceline.api.CommandAccepted;
import io.fenceline.cli.view.EvacuationView;
import io.fenceline.cli.view.Exit;
import io.fenceline.cli.view.Screen;
import io.fenceline.core.evacuation.Evacuation;
import io.fenceline.core.evacuation.EvacuationStatus;
import io.fenceline.model.command.OperationId;
import io.fenceline.model.command.Remedy;
import io.fenceline.support.UserException;
import java.util.Map;
import java.util.Optional;
import java.util.function.Function;
import tools.jackson.databind.node.ObjectNode;

/** Begins, follows, shows and cancels evacuations. One instance serves one command. */
public final class EvacuationActions {
  private final ApiClient api;
  private final Screen screen;
  private final CommandSender sender;
  private final EvacuationView view;
  private final Poller poller;

  /** The newest revision that has been shown. Polls ask only for the plans changed since. */
  private long revision;

  private String counts = "";

  public EvacuationActions(ApiClient api, Screen screen) {
    this.api = api;
    this.screen = screen;
    this.sender = new CommandSender(api, screen);
    this.view = new EvacuationView(screen);
    this.poller = new Poller(screen::line);
  }

  public Exit begin(ApiRequest.Evacuate request, WaitMode waitMode) {
    return send(
        ApiPath.EVACUATIONS,
        request,
        response -> {
          if (response.status() == 200) {
            return printResult(response);
          } else if (waitMode == WaitMode.UNTIL_ACCEPTED) {
            return sender.acknowledge(response).exit();
          }
          OperationId id = CommandSender.operationOf(response);
          screen.line(response.as(CommandAccepted.class).message() + " (" + id + ")");
          return follow(id, waitMode);
        });
  }

  public Exit cancel(OperationId id, String reason) {
    return send(
        ApiPath.EVACUATIONS.slash(id).slash("cancel"),
        new ApiRequest.CancelEvacuation(reason),
        response -> {
          screen.document(response.body());
          screen.line(response.as(CommandAccepted.class).message());
          return Exit.DONE;
        });
  }

  public Exit list() {
    ApiResponse response = getFresh(ApiPath.EVACUATIONS);
    screen.document(response.body());
    view.list(response.list("items", EvacuationStatus.class));
    return Exit.DONE;
  }

  /** Shows the evacuation as it stands. It exits 0 even if the evacuation failed. */
  public Exit show(OperationId id) {
    ApiResponse response = getFresh(ApiPath.EVACUATIONS.slash(id));
    screen.document(response.body());
    view.result(response.as(EvacuationStatus.class));
    return Exit.DONE;
  }

  public Exit watch(OperationId id, WaitMode waitMode) {
    // An unknown id must fail now. The poller would take its 404 for an outage, and wait.
    getFresh(ApiPath.EVACUATIONS.slash(id));
    return follow(id, waitMode);
  }

  private Exit send(ApiPath path, ApiRequest request, Function<ApiResponse, Exit> onSuccess) {
    return sender
        .send(
            getFresh(ApiPath.EVACUATIONS).server(),
            path,
            request,
            "fenceline evacuations",
            response -> ActionResult.of(ActionResult.Kind.of(onSuccess.apply(response)), ""))
        .exit();
  }

  private Exit follow(OperationId id, WaitMode waitMode) {
    return poller.until(
        () -> poll(ApiPath.EVACUATIONS.slash(id), waitMode),
        () -> counts + "; if you press Ctrl-C, the evacuation continues",
        cause -> reportLostContact(id, cause));
  }

  private Optional<Exit> poll(ApiPath path, WaitMode waitMode) {
    EvacuationStatus now =
        getFresh(path.with("changed_after", revision)).as(EvacuationStatus.class);
    // After a change of node, the response may be older than what has already been shown.
    if (now.revision() >= revision && view.progress(now)) {
      poller.sawProgress();
    }
    revision = Math.max(revision, now.revision());
    counts = EvacuationView.counts(now);
    if (isOver(now, waitMode)) {
      ApiResponse whole = getFresh(path);
      if (isOver(whole.as(EvacuationStatus.class), waitMode)) {
        screen.line("");
        return Optional.of(printResult(whole));
      }
    }
    return Optional.empty();
  }

  private static boolean isOver(EvacuationStatus now, WaitMode waitMode) {
    return !now.state().isOpen()
        || (now.state() == Evacuation.State.BLOCKED && waitMode != WaitMode.UNTIL_ENDED);
  }

  private Exit printResult(ApiResponse response) {
    EvacuationStatus status = response.as(EvacuationStatus.class);
    Exit exit = EvacuationView.exit(status);
    screen.document(((ObjectNode) response.body()).put("result", exit.name()));
    view.result(status);
    return exit;
  }

  private Exit reportLostContact(OperationId id, String cause) {
    screen.document(Map.of("operation", id, "result", Exit.UNKNOWN));
    screen.line("Lost contact: " + cause);
    screen.line(
        "The evacuation continues. To see how it ends, run: " + Remedy.evacuations(id).text());

    return Exit.UNKNOWN;
  }

  private ApiResponse getFresh(ApiPath path) {
    ApiResponse response = api.get(path).orFail();
    if (response.isStale()) {
      throw new UserException(
          "none of the nodes that answered can reach the store; see: fenceline status");
    }
    return response;
  }
}
