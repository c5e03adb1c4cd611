package io.fenceline.standins.redfish;

import java.util.List;
import java.util.Map;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/** The latest task, and its monitor. Its work is done when it is told that time has passed. */
final class StandInTasks {
  static final String TASK = "/redfish/v1/TaskService/Tasks/1";
  static final String MONITOR = "/redfish/v1/TaskService/TaskMonitors/1";
  private static final String FAILURE = "The power controller did not respond.";

  private final Set<Quirk> quirks;
  private @Nullable Runnable work;
  private String state = "New";

  StandInTasks(Set<Quirk> quirks) {
    this.quirks = quirks;
  }

  StandInReply start(Runnable work) {
    this.work = work;
    state = "Running";
    return running().header("Location", MONITOR);
  }

  void advance() {
    if (work == null) {
      return;
    }
    boolean fails = quirks.contains(Quirk.TASK_FAILS);
    if (!fails) {
      work.run();
    }
    state = fails ? "Exception" : "Completed";
    work = null;
  }

  boolean isRunning() {
    return work != null;
  }

  StandInReply task() {
    return quirks.contains(Quirk.TASK_VANISHES)
        ? StandInReply.of(404)
        : StandInReply.of(200, document());
  }

  StandInReply monitor() {
    if (quirks.contains(Quirk.TASK_VANISHES)) {
      return StandInReply.of(404);
    }
    if (isRunning()) {
      return running();
    }
    return state.equals("Exception") ? StandInReply.error(500, FAILURE) : StandInReply.of(204);
  }

  private StandInReply running() {
    return quirks.contains(Quirk.TASK_MONITOR_ONLY)
        ? StandInReply.of(202)
        : StandInReply.of(202, document());
  }

  private Map<String, Object> document() {
    boolean failed = state.equals("Exception");
    return Map.of(
        "@odata.id",
        TASK,
        "TaskState",
        state,
        "TaskStatus",
        failed ? "Critical" : "OK",
        "Messages",
        failed ? List.of(Map.of("Message", FAILURE)) : List.of());
  }
}
