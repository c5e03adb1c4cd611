package io.fenceline.server.devices;

import io.fenceline.engine.port.Devices;
import io.fenceline.model.plan.PlanName;
import io.fenceline.model.plan.SiteName;
import io.fenceline.model.plan.TargetName;

/** One target of one plan. */
record TargetKey(PlanName plan, SiteName site, TargetName target) {
  static TargetKey of(Devices.Task task) {
    return new TargetKey(task.plan(), task.site(), task.target().name());
  }

  @Override
  public String toString() {
    return plan + "/" + site + "/" + target;
  }
}
