package io.fenceline.server.console;

import io.fenceline.core.status.PlanStatus;
import io.fenceline.core.status.SiteContact;
import io.fenceline.driver.FenceState;
import io.fenceline.model.plan.NodeName;
import io.fenceline.model.plan.PlanName;
import io.fenceline.model.plan.SiteName;
import io.fenceline.model.state.Phase;
import org.jspecify.annotations.Nullable;

/**
 * What the overview needs of one site of one plan.
 *
 * @param holdsPlan whether it owns the plan, or did until a failover that has not got past it
 * @param standby null for the owner, and while the plan is not settled at another site
 */
public record SiteSummary(
    PlanName plan,
    SiteName name,
    SiteName zone,
    NodeName node,
    SiteContact contact,
    boolean holdsPlan,
    @Nullable StandbyState standby) {

  /** Whether a site has to be returned to standby. */
  public enum StandbyState {
    NEEDED,
    RETURNING,
    READY
  }

  static SiteSummary of(PlanStatus plan, SiteName name, PlanStatus.SiteStatus site) {
    boolean owns = name.equals(plan.owner());
    PlanStatus.OperationStatus operation = plan.operation();
    boolean beingLeft =
        plan.owner() == null
            && operation != null
            && !operation.to().equals(name)
            && site.mayBeActive();
    boolean follows = !owns && plan.state() == Phase.ACTIVE && operation == null;
    return new SiteSummary(
        plan.plan(),
        name,
        new SiteName(site.zone()),
        site.node(),
        site.contact(),
        owns || beingLeft,
        follows ? standbyState(site) : null);
  }

  private static StandbyState standbyState(PlanStatus.SiteStatus site) {
    if (site.standbyStep() != null) {
      return StandbyState.RETURNING;
    }
    boolean poweredOff =
        site.targets().values().stream()
            .anyMatch(
                target ->
                    target.role().equals("fence")
                        && target.layer().equals("power")
                        && target.state() == FenceState.FENCED);
    return site.standbyReady() && !site.owesFence() && !poweredOff
        ? StandbyState.READY
        : StandbyState.NEEDED;
  }
}
