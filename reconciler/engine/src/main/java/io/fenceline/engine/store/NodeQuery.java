package io.fenceline.engine.store;

import io.fenceline.driver.Reading;
import io.fenceline.engine.port.Diagnosis;
import io.fenceline.engine.port.TargetRef;
import java.time.Duration;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * Asks one node to try some targets, without changing them. The answer is shown to a person, and is
 * never evidence.
 *
 * @param incarnation the process that is to answer
 */
public record NodeQuery(String incarnation, Kind kind, List<TargetRef> targets) {
  /** Caps a target's own time-out, because somebody is waiting on an HTTP request. */
  public static final Duration MAX_READ_TIME = Duration.ofSeconds(15);

  /** What the node is to find out about each target. */
  public enum Kind {
    /** Whether it is fenced, for {@code fenceline check}. */
    READ,
    /** Whether this node could operate it, for {@code fenceline doctor}. */
    DIAGNOSE
  }

  /**
   * The node's answer, written in the transaction that deletes the query.
   *
   * @param addresses the IP addresses of the node's host, for {@link Kind#DIAGNOSE}
   * @param results leaves out a target that a commit has dropped meanwhile
   */
  public record Answer(List<String> addresses, List<Result> results) {}

  /** One target's reading or diagnosis, as the query's kind asked. */
  public record Result(
      TargetRef target, Duration took, @Nullable Reading reading, @Nullable Diagnosis diagnosis) {}
}
