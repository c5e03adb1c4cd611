package io.fenceline.standins.redfish;

import java.util.List;
import java.util.Map;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/** The latest task, and its monitor. Its work is done when it is told that time has passed. */
final class Tasks {
  static final String TASK = "/redfish/v1/TaskService/Tasks/1";
  static final String MONITOR = "/redfish/v1/TaskService/TaskMonitors/1";
  private static final String FAILURE = "The power controller did not respond.";

  private final Set<Quirk> quirks;
  private @Nullable Runnable work;
  private String state = "New";

  Tasks(Set<Quirk> quirks) {
    this.quirks = quirks;
  }

  Answer start(Runnable work) {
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

  Answer task() {
    return quirks.contains(Quirk.TASK_VANISHES) ? Answer.of(404) : Answer.of(200, document());
  }

  Answer monitor() {
    if (quirks.contains(Quirk.TASK_VANISHES)) {
      return Answer.of(404);
    }
    if (isRunning()) {
      return running();
    }
    return state.equals("Exception") ? Answer.error(500, FAILURE) : Answer.of(204);
  }

  private Answer running() {
    return quirks.contains(Quirk.TASK_MONITOR_ONLY) ? Answer.of(202) : Answer.of(202, document());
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
