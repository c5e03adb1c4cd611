package io.fenceline.engine.store;

import io.fenceline.driver.Reading;
import io.fenceline.model.plan.NodeName;
import io.fenceline.model.plan.PlanName;
import io.fenceline.model.plan.SiteName;
import io.fenceline.model.plan.TargetName;
import java.time.Duration;
import java.util.List;

/** Asks one process of a node to read some targets. What it finds is shown, and proves nothing. */
public record NodeQuery(
    NodeName node, String incarnation, PlanName plan, SiteName site, List<TargetName> targets) {
  /** Whatever a target's own time-out is, since someone is waiting on an HTTP request. */
  public static final Duration LONGEST_READ = Duration.ofSeconds(15);

  /** The answer, which is written as the survey is deleted. */
  public record Result(List<Found> readings) {}

  /** One reading, and how long it took. */
  public record Found(TargetName target, Reading reading, Duration took) {}
}
