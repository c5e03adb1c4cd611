package io.fenceline.engine.port;

import io.fenceline.model.plan.PlanName;
import io.fenceline.model.plan.SiteName;
import io.fenceline.model.plan.TargetName;

/** Names one target of one plan. */
public record TargetRef(PlanName plan, SiteName site, TargetName target) {
  public static TargetRef of(Devices.Task task) {
    return new TargetRef(task.plan(), task.site(), task.target().name());
  }

  @Override
  public String toString() {
    return plan + "/" + site + "/" + target;
  }
}
