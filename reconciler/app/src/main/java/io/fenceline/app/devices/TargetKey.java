package io.fenceline.app.devices;

import io.fenceline.core.plan.PlanName;
import io.fenceline.core.plan.SiteName;
import io.fenceline.core.plan.TargetName;
import io.fenceline.engine.port.Devices;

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
