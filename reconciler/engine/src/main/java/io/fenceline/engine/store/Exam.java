package io.fenceline.engine.store;

import io.fenceline.engine.port.Diagnosis;
import io.fenceline.model.plan.PlanName;
import io.fenceline.model.plan.SiteName;
import io.fenceline.model.plan.TargetName;
import java.util.List;

/** Asks one process of a node whether it could work some targets. The answer proves nothing. */
public record Exam(String incarnation, List<Subject> subjects) {
  /** One target. */
  public record Subject(PlanName plan, SiteName site, TargetName target) {}

  /**
   * The answer, which is written as the exam is deleted.
   *
   * @param addresses those of the node's host
   */
  public record Result(List<String> addresses, List<Found> found) {}

  /** What was found of one target. */
  public record Found(Subject subject, Diagnosis diagnosis) {}
}
