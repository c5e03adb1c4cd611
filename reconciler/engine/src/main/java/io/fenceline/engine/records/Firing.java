package io.fenceline.engine.records;

import io.fenceline.core.plan.PlanName;
import io.fenceline.core.plan.SiteName;
import io.fenceline.core.plan.TargetName;
import io.fenceline.core.state.Action;
import io.fenceline.core.state.Tick;

/** The last call that any plan issued to change a shared power device. */
public record Firing(PlanName plan, SiteName site, TargetName target, Action action, Tick issued) {
  /** The last plan to take back its leave for such calls. Only the record's revision matters. */
  public record Veto(PlanName plan) {}
}
