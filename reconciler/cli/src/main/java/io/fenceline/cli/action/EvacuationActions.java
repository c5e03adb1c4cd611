package io.fenceline.cli.action;

import io.fenceline.api.ApiClient;
import io.fenceline.api.ApiResponse;
import io.fenceline.cli.view.EvacuationView;
import io.fenceline.cli.view.Exit;
import io.fenceline.cli.view.Screen;
import io.fenceline.core.evacuation.Evacuation;
import io.fenceline.core.evacuation.EvacuationStatus;
import io.fenceline.driver.Deadline;
import io.fenceline.model.command.Next;
import io.fenceline.model.command.OperationId;
import io.fenceline.support.UserException;
import java.time.Duration;
import java.util.Map;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;
import tools.jackson.databind.node.ObjectNode;

/** The commands that begin, follow, show and cancel evacuations. */
public final class EvacuationActions {
  private static final String PATH = "/api/v1/evacuations";
  private static final Duration POLL = Duration.ofMillis(100);
  private static final Duration SLOW_POLL = Duration.ofSeconds(1);
  private static final Duration QUIET = Duration.ofSeconds(15);

  private final ApiClient api;
  private final Screen screen;
  private final EvacuationView view;

  public EvacuationActions(ApiClient api, Screen screen) {
    this.api = api;
    this.screen = screen;
    this.view = new EvacuationView(screen);
  }

  public Exit begin(Map<String, ?> body, WaitMode waitMode) {
    return send(
        PATH,
        body,
        response -> {
          String id = response.body().path("operation").asString();
          if (waitMode == WaitMode.UNTIL_ACCEPTED) {
            return new CommandSender(api, screen).acknowledge(response, " (" + id + ")");
          }
          screen.line(response.body().path("message").asString() + " (" + id + ")");
          return follow(id, waitMode);
        });
  }

  public Exit cancel(String id, String reason) {
    return send(
        PATH + "/" + id + "/cancel",
        Map.of("reason", reason),
        response -> new CommandSender(api, screen).acknowledge(response, ""));
  }

  public Exit list() {
    ApiResponse response = getFresh(PATH);
    screen.document(response.body());
    view.list(response.list("items", EvacuationStatus.class));
    return Exit.DONE;
  }

  /** As it stands now; whatever that is, showing it is a success. */
  public Exit show(String id) {
    ApiResponse response = getFresh(PATH + "/" + id);
    screen.document(response.body());
    view.result(response.as(EvacuationStatus.class));
    return Exit.DONE;
  }

  public Exit watch(String id, WaitMode waitMode) {
    getFresh(PATH + "/" + id);
    return follow(id, waitMode);
  }

  private Exit send(String path, Map<String, ?> body, Function<ApiResponse, Exit> accepted) {
    return new CommandSender(api, screen)
        .send(
            getFresh(PATH).server(),
            path,
            body,
            "fenceline evacuations",
            accepted,
            this::printResult);
  }

  private Exit follow(String id, WaitMode waitMode) {
    Deadline contact = Deadline.after(OperationFollower.MAX_OUTAGE);
    Deadline eager = Deadline.after(QUIET);
    Deadline reminder = Deadline.after(QUIET);
    long revision = 0;
    while (true) {
      String standing;
      try {
        EvacuationStatus now =
            getFresh(PATH + "/" + id + "?changed_after=" + revision).as(EvacuationStatus.class);
        // Another node's view may be behind what has been shown.
        if (now.revision() >= revision && view.progress(now)) {
          eager = Deadline.after(QUIET);
          reminder = Deadline.after(QUIET);
        }
        revision = Math.max(revision, now.revision());
        if (isOver(now, waitMode)) {
          ApiResponse whole = getFresh(PATH + "/" + id);
          if (isOver(whole.as(EvacuationStatus.class), waitMode)) {
            screen.line("");
            return printResult(whole);
          }
        }
        contact = Deadline.after(OperationFollower.MAX_OUTAGE);
        standing = EvacuationView.counts(now) + "; Ctrl-C stops watching, and not the evacuation";
      } catch (UserException outage) {
        if (contact.expired()) {
          return reportLostContact(id, outage.getMessage());
        }
        standing = "still trying: " + outage.getMessage();
      }
      if (reminder.expired()) {
        screen.line(standing);
        reminder = Deadline.after(QUIET);
      }
      try {
        Thread.sleep((eager.expired() ? SLOW_POLL : POLL).toMillis());
      } catch (InterruptedException e) {
        Thread.currentThread().interrupt();
        return reportLostContact(id, "interrupted");
      }
    }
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

  private Exit reportLostContact(String id, @Nullable String cause) {
    screen.document(Map.of("operation", id, "result", Exit.UNKNOWN));
    screen.line("Lost contact: " + cause);
    screen.line("The evacuation goes on. next: " + Next.evacuation(new OperationId(id)));
    return Exit.UNKNOWN;
  }

  private ApiResponse getFresh(String path) {
    ApiResponse response = api.get(path).orFail();
    if (response.isWorthRetryingElsewhere()) {
      throw new UserException("no node that answers reaches the store; see: fenceline status");
    }
    return response;
  }
}
