package io.fenceline.app.client;

import io.fenceline.core.command.DryRun;
import io.fenceline.core.command.Finding;
import io.fenceline.core.command.OperationId;
import io.fenceline.core.state.HistoryEntry;
import io.fenceline.core.state.Tick;
import java.io.IOException;
import java.net.URI;
import java.util.List;
import java.util.Map;
import java.util.function.Function;

/** The commands that ask for a change. */
public final class Operations {
  private static final int OK = 200;
  private static final int CONFLICT = 409;

  private final ApiClient api;
  private final Screen screen;

  public Operations(ApiClient api, Screen screen) {
    this.api = api;
    this.screen = screen;
  }

  /** Sends a command to a route under a plan, and follows what comes of it. */
  public Exit submit(String plan, String route, Map<String, ?> body, Patience patience) {
    return submit(plan, route, body, patience, Follower.Epilogue.NONE);
  }

  public Exit submit(
      String plan,
      String route,
      Map<String, ?> body,
      Patience patience,
      Follower.Epilogue epilogue) {
    // This finds a node that reaches the store, and the point in the history to follow from.
    Answer latest = new History(api, plan).latest();
    Tick since =
        latest.list("items", HistoryEntry.class).stream()
            .map(HistoryEntry::tick)
            .findFirst()
            .orElse(Tick.ZERO);
    return send(
        latest.server(),
        ApiClient.plan(plan) + route,
        body,
        "fenceline history " + plan,
        accepted -> {
          OperationId id = new OperationId(accepted.body().path("operation").asString());
          return patience == Patience.UNTIL_ACCEPTED
              ? acknowledge(accepted, " (" + id + ")")
              : new Follower(api, screen, plan, id, since).follow(patience, epilogue);
        });
  }

  public Exit approveCommit(Map<String, ?> body) {
    return send(
        api.get(ApiClient.CLUSTER).orFail().server(),
        "/api/v1/source/approve",
        body,
        "fenceline status",
        accepted -> acknowledge(accepted, ""));
  }

  private Exit send(
      URI server, String path, Map<String, ?> body, String look, Function<Answer, Exit> accepted) {
    return send(server, path, body, look, accepted, this::showDryRun);
  }

  private Exit showDryRun(Answer answer) {
    screen.document(answer.body());
    return DryRunView.show(screen, answer.as(DryRun.class));
  }

  Exit send(
      URI server,
      String path,
      Map<String, ?> body,
      String look,
      Function<Answer, Exit> accepted,
      Function<Answer, Exit> dryRun) {
    Answer answer;
    try {
      answer = api.post(server, path, body);
    } catch (IOException e) {
      return unconfirmed(
          "%s did not answer (%s). It may have acted; before trying again, see: %s"
              .formatted(server, ApiClient.reason(e), look));
    }
    if (answer.isServerError()) {
      return unconfirmed(answer.detail());
    }
    if (answer.status() == CONFLICT) {
      screen.document(answer.body());
      return refused(path, answer.list("refusals", Finding.class));
    }
    return (answer.orFail().status() == OK ? dryRun : accepted).apply(answer);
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

  Exit acknowledge(Answer accepted, String suffix) {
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
