package io.fenceline.engine.port;

import io.fenceline.driver.Transience;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * Whether one node could operate one target, as the doctor reports it.
 *
 * @param details one line for each thing that is missing, and otherwise one line
 * @param transience for a fence that works, why it could only be transient
 * @param workload for a replicated workload that can be read, what else its driver found
 */
public record Diagnosis(
    Kind kind,
    List<String> details,
    @Nullable Transience transience,
    @Nullable WorkloadDiagnosis workload) {
  /** The first obstacle that was met. */
  public enum Kind {
    WORKS,
    /** Nothing is missing, but the target cannot be tested without changing it. */
    UNTRIED,
    NO_DRIVER,
    NO_SECRET,
    NO_PROGRAM,
    SILENT,
    FAILING
  }

  public static Diagnosis of(Kind kind, String detail) {
    return new Diagnosis(kind, List.of(detail), null, null);
  }

  public Diagnosis withWorkload(WorkloadDiagnosis found) {
    return new Diagnosis(kind, details, transience, found);
  }
}
