package io.fenceline.engine.store;

import io.fenceline.model.plan.PlanName;
import io.fenceline.model.plan.SiteName;
import io.fenceline.model.plan.TargetName;
import io.fenceline.model.state.Action;
import io.fenceline.model.state.Tick;

/** The last call that any plan issued to change a shared power device. */
public record SharedDeviceChange(
    PlanName plan, SiteName site, TargetName target, Action action, Tick issued) {
  /** The last plan to take back its leave for such calls. Only the record's revision matters. */
  public record Veto(PlanName plan) {}
}
