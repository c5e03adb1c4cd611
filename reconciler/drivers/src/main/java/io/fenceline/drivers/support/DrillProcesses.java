package io.fenceline.drivers.support;

import io.fenceline.driver.Call;
import io.fenceline.driver.Host;
import java.nio.charset.StandardCharsets;
import java.util.UUID;

/**
 * Finds the programs of a drill again. A node that is killed leaves them running, and one that is
 * still copying would put back what the next node removes. So each has a mark in its environment,
 * which whatever it starts inherits.
 */
public final class DrillProcesses {
  private static final String VARIABLE = "FENCELINE_DRILL";

  private DrillProcesses() {}

  public static Subprocess mark(Subprocess command, Host host, Call call) {
    return command.env(VARIABLE, markOf(host, call));
  }

  /** Kills every marked process of this target, with its session. */
  public static void kill(Host host, Call call) {
    ProcessTable.withVariable(VARIABLE, markOf(host, call))
        .forEach(process -> ProcessSessions.kill(process.pid()));
  }

  /** The directory tells two nodes on one host apart. */
  private static String markOf(Host host, Call call) {
    String node =
        host.stateDirectory().map(directory -> directory.toAbsolutePath().toString()).orElse("");
    return UUID.nameUUIDFromBytes(
            String.join("/", node, call.plan(), call.site(), call.target())
                .getBytes(StandardCharsets.UTF_8))
        .toString();
  }
}
