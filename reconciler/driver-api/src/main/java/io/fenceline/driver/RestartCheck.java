package io.fenceline.driver;

import java.util.List;

/**
 * What a restart of a workload would meet.
 *
 * @param detail what runs now, such as its version and the settings that wait for a restart
 * @param problems why it would not come back
 * @param limits the settings that a standby needs to have at least as high as the owner. They
 *     decide in which order the sites can be restarted
 */
public record RestartCheck(String detail, List<WorkloadProblem> problems, List<Limit> limits) {

  /** One setting's value now, and after a restart. The name is one word. */
  public record Limit(String name, long now, long afterRestart) {}
}
