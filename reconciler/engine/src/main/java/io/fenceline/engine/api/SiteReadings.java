package io.fenceline.engine.api;

import com.fasterxml.jackson.annotation.JsonProperty;
import io.fenceline.driver.FenceState;
import io.fenceline.model.plan.NodeName;
import io.fenceline.model.plan.PlanName;
import io.fenceline.model.plan.SiteName;
import io.fenceline.model.plan.TargetName;
import java.time.Duration;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** A site's targets, as each node that may have to operate them reads them now. */
public record SiteReadings(PlanName plan, SiteName site, List<Row> readings) {
  /**
   * One target, from one node.
   *
   * @param took null if the node gave no answer
   */
  public record Row(
      TargetName target,
      String driver,
      NodeName node,
      FenceState state,
      boolean durable,
      @JsonProperty("took_seconds") @Nullable Duration took,
      String detail) {}
}
