package io.fenceline.drivers.redfish;

import io.fenceline.driver.Deadline;
import io.fenceline.driver.DeviceException;
import io.fenceline.drivers.redfish.RedfishClient.RedfishResource;
import io.fenceline.drivers.support.Deadlines;
import io.fenceline.drivers.support.DeviceJson;
import io.fenceline.drivers.support.DeviceText;
import java.time.Duration;
import java.util.Optional;
import java.util.Set;
import java.util.stream.Collectors;
import tools.jackson.databind.JsonNode;
import tools.jackson.databind.node.MissingNode;

/**
 * The task that a BMC starts when it answers 202. It is read to explain a failure, and is never
 * taken as proof of success.
 */
final class RedfishTask {
  private static final Duration POLL_INTERVAL = Duration.ofMillis(500);
  private static final Duration POLL_TIMEOUT = Duration.ofSeconds(3);
  private static final Set<String> FAILED_STATES = Set.of("Exception", "Killed", "Cancelled");

  /** These statuses mean that the task could not be read, and not that it failed. */
  private static final Set<Integer> UNREADABLE = Set.of(401, 403, 404, 405, 410, 429, 503);

  private final RedfishClient bmc;
  private final String path;
  private final boolean isMonitor;
  private Deadline nextPoll = Deadline.after(Duration.ZERO);
  private State state = State.RUNNING;
  private String progressText = "has not finished";

  private enum State {
    RUNNING,
    FINISHED,
    FAILED
  }

  private RedfishTask(RedfishClient bmc, String path, boolean isMonitor) {
    this.bmc = bmc;
    this.path = path;
    this.isMonitor = isMonitor;
  }

  /** The task's own resource outlasts its monitor, so it is preferred. */
  static Optional<RedfishTask> startedBy(RedfishClient bmc, RedfishClient.Reply reply) {
    if (reply.status() != 202) {
      return Optional.empty();
    }
    return reply
        .document()
        .filter(document -> document.has("TaskState"))
        .map(RedfishResource::linkTarget)
        .filter(path -> !path.isEmpty())
        .map(path -> new RedfishTask(bmc, path, false))
        .or(() -> reply.location().map(path -> new RedfishTask(bmc, path, true)));
  }

  /** Looks at it again, if that is due. A task that cannot be read counts as running. */
  void pollIfDue(Deadline deadline) {
    if (ended() || !nextPoll.expired()) {
      return;
    }
    try {
      note(bmc.getAnyStatus(path, Deadlines.cappedAt(deadline, POLL_TIMEOUT)));
    } catch (DeviceException e) {
      progressText = "cannot be read: " + DeviceText.messageOf(e);
    }
    nextPoll = Deadline.after(POLL_INTERVAL);
  }

  boolean ended() {
    return state != State.RUNNING;
  }

  boolean failed() {
    return state == State.FAILED;
  }

  /** Text to append to the summary of the reply that started the task. */
  String remark() {
    return ", and its task " + progressText;
  }

  private void note(RedfishClient.Reply reply) {
    JsonNode task = reply.document().orElse(MissingNode.getInstance());
    String taskState = DeviceJson.text(task.path("TaskState"));
    boolean completed = taskState.equals("Completed");
    if (FAILED_STATES.contains(taskState)
        || (completed && DeviceJson.text(task.path("TaskStatus")).equals("Critical"))) {
      end(State.FAILED, "failed: " + messages(task, taskState));
    } else if (completed || (taskState.isEmpty() && reply.accepted() && reply.status() != 202)) {
      end(State.FINISHED, "finished");
    } else if (reply.accepted()) {
      progressText = "has not finished";
    } else if (isMonitor && reply.status() >= 400 && !UNREADABLE.contains(reply.status())) {
      // A monitor ends by giving the answer that the request itself would have had.
      end(State.FAILED, "failed: " + reply.summary());
    } else {
      progressText = "cannot be read: " + reply.summary();
    }
  }

  private void end(State ending, String words) {
    state = ending;
    progressText = words;
  }

  private String messages(JsonNode task, String otherwise) {
    String text =
        task.path("Messages")
            .valueStream()
            .map(message -> message.path(message.has("Message") ? "Message" : "MessageId"))
            .map(DeviceJson::text)
            .collect(Collectors.joining(" "));
    return bmc.quote(text.isBlank() ? otherwise : text);
  }
}
