package io.fenceline.engine.port;

import io.fenceline.driver.WorkloadProblem;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/**
 * What the driver of a replicated workload found for the doctor, beyond whether it can be read.
 *
 * @param settings the values that should be the same at every site
 * @param unfinished why some checks were not made, or some problems are left out
 */
public record WorkloadDiagnosis(
    List<Found> problems, Map<String, String> settings, @Nullable String unfinished) {
  /**
   * One problem.
   *
   * @param peer the site that the workload could not follow; null if the problem is its own
   */
  public record Found(@Nullable String peer, WorkloadProblem problem) {}

  public boolean isRunning() {
    return problems.stream()
        .noneMatch(found -> found.problem().kind() == WorkloadProblem.Kind.NOT_RUNNING);
  }
}
