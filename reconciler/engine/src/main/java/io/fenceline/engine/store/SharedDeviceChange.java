package io.fenceline.engine.store;

import io.fenceline.model.plan.PlanName;
import io.fenceline.model.plan.SiteName;
import io.fenceline.model.plan.TargetName;
import io.fenceline.model.state.Action;
import io.fenceline.model.state.Tick;

/** The last call that any plan issued to change a shared power device. */
public record SharedDeviceChange(
    PlanName plan, SiteName site, TargetName target, Action action, Tick issued) {
  /**
   * Written by a plan that withdraws its permission to switch the device off. Only the record's
   * revision matters, as a guard for the other plans' decisions.
   */
  public record Veto(PlanName plan) {}
}
