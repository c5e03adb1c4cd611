package io.fenceline.app.client;

import io.fenceline.app.support.Failure;
import io.fenceline.core.command.Next;
import io.fenceline.core.command.OperationId;
import io.fenceline.core.evacuation.Evacuation;
import io.fenceline.core.evacuation.EvacuationStatus;
import io.fenceline.driver.Deadline;
import java.time.Duration;
import java.util.Map;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;
import tools.jackson.databind.node.ObjectNode;

/** The commands that begin, follow, show and cancel evacuations. */
public final class Evacuations {
  private static final String PATH = "/api/v1/evacuations";
  private static final Duration POLL = Duration.ofMillis(100);
  private static final Duration SLOW_POLL = Duration.ofSeconds(1);
  private static final Duration QUIET = Duration.ofSeconds(15);

  private final ApiClient api;
  private final Screen screen;
  private final EvacuationView view;

  public Evacuations(ApiClient api, Screen screen) {
    this.api = api;
    this.screen = screen;
    this.view = new EvacuationView(screen);
  }

  public Exit begin(Map<String, ?> body, Patience patience) {
    return send(
        PATH,
        body,
        answer -> {
          String id = answer.body().path("operation").asString();
          if (patience == Patience.UNTIL_ACCEPTED) {
            return new Operations(api, screen).acknowledge(answer, " (" + id + ")");
          }
          screen.line(answer.body().path("message").asString() + " (" + id + ")");
          return follow(id, patience);
        });
  }

  public Exit cancel(String id, String reason) {
    return send(
        PATH + "/" + id + "/cancel",
        Map.of("reason", reason),
        answer -> new Operations(api, screen).acknowledge(answer, ""));
  }

  public Exit list() {
    Answer answer = current(PATH);
    screen.document(answer.body());
    view.list(answer.list("items", EvacuationStatus.class));
    return Exit.DONE;
  }

  /** As it stands now; whatever that is, showing it is a success. */
  public Exit show(String id) {
    Answer answer = current(PATH + "/" + id);
    screen.document(answer.body());
    view.result(answer.as(EvacuationStatus.class));
    return Exit.DONE;
  }

  public Exit watch(String id, Patience patience) {
    current(PATH + "/" + id);
    return follow(id, patience);
  }

  private Exit send(String path, Map<String, ?> body, Function<Answer, Exit> accepted) {
    return new Operations(api, screen)
        .send(
            current(PATH).server(), path, body, "fenceline evacuations", accepted, this::conclude);
  }

  private Exit follow(String id, Patience patience) {
    Deadline contact = Deadline.after(Follower.LONGEST_OUTAGE);
    Deadline eager = Deadline.after(QUIET);
    Deadline reminder = Deadline.after(QUIET);
    long revision = 0;
    while (true) {
      String standing;
      try {
        EvacuationStatus now =
            current(PATH + "/" + id + "?changed_after=" + revision).as(EvacuationStatus.class);
        // Another node's view may be behind what has been shown.
        if (now.revision() >= revision && view.progress(now)) {
          eager = Deadline.after(QUIET);
          reminder = Deadline.after(QUIET);
        }
        revision = Math.max(revision, now.revision());
        if (isOver(now, patience)) {
          Answer whole = current(PATH + "/" + id);
          if (isOver(whole.as(EvacuationStatus.class), patience)) {
            screen.line("");
            return conclude(whole);
          }
        }
        contact = Deadline.after(Follower.LONGEST_OUTAGE);
        standing = EvacuationView.counts(now) + "; Ctrl-C stops watching, and not the evacuation";
      } catch (Failure outage) {
        if (contact.expired()) {
          return lost(id, outage.getMessage());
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
        return lost(id, "interrupted");
      }
    }
  }

  private static boolean isOver(EvacuationStatus now, Patience patience) {
    return !now.state().isOpen()
        || (now.state() == Evacuation.State.BLOCKED && patience != Patience.UNTIL_ENDED);
  }

  private Exit conclude(Answer answer) {
    EvacuationStatus status = answer.as(EvacuationStatus.class);
    Exit exit = EvacuationView.exit(status);
    screen.document(((ObjectNode) answer.body()).put("result", exit.name()));
    view.result(status);
    return exit;
  }

  private Exit lost(String id, @Nullable String cause) {
    screen.document(Map.of("operation", id, "result", Exit.UNKNOWN));
    screen.line("Lost contact: " + cause);
    screen.line("The evacuation goes on. next: " + Next.evacuation(new OperationId(id)));
    return Exit.UNKNOWN;
  }

  private Answer current(String path) {
    Answer answer = api.get(path).orFail();
    if (answer.isPoor()) {
      throw new Failure("no node that answers reaches the store; see: fenceline status");
    }
    return answer;
  }
}
