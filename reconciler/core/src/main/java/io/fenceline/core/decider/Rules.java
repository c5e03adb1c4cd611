package io.fenceline.core.decider;

import io.fenceline.core.debt.DebtRule;
import io.fenceline.core.debt.DecommissionRule;
import io.fenceline.core.debt.DriftRule;
import io.fenceline.core.debt.InterruptedFenceRule;
import io.fenceline.core.debt.PendingPowerOnRule;
import io.fenceline.core.drill.DrillRule;
import io.fenceline.core.failover.Adoption;
import io.fenceline.core.failover.AutomaticFailoverRule;
import io.fenceline.core.failover.OperationRule;
import io.fenceline.core.failover.ResumeOwnerRule;
import io.fenceline.core.replication.InSyncRule;
import io.fenceline.core.restart.RestartRule;
import io.fenceline.core.route.RouteHolds;
import io.fenceline.core.selffence.ArmingHistoryRule;
import io.fenceline.core.sharedpower.MiswiringRule;
import io.fenceline.core.sharedpower.SharedPowerRule;
import io.fenceline.core.shield.ShieldRule;
import io.fenceline.core.standby.ArchiveRule;
import io.fenceline.core.standby.FollowOwnerRule;
import io.fenceline.core.standby.StandbyRule;
import io.fenceline.core.standby.StartFencedRule;
import io.fenceline.core.startgate.OwnerRestartRule;
import io.fenceline.core.startgate.PowerRestorePolicyRule;
import io.fenceline.kernel.ExposureRule;
import io.fenceline.kernel.MarkExpiryRule;
import io.fenceline.kernel.ReadinessRule;
import io.fenceline.kernel.Rule;
import java.util.List;

/** The rules, in order. Where two want different changes of one target, the earlier wins. */
public final class Rules {
  /** Draw conclusions from the readings, before anything acts on them. */
  public static final List<Rule> OBSERVING =
      List.of(
          new MarkExpiryRule(),
          new ArmingHistoryRule(),
          new PendingPowerOnRule(),
          new SharedPowerRule(),
          new MiswiringRule(),
          new ExposureRule(),
          new DecommissionRule(),
          new ReadinessRule(),
          new InSyncRule(),
          new RouteHolds());

  /** Act on the conclusions. */
  public static final List<Rule> ACTING =
      List.of(
          new Adoption(),
          new RestartRule(),
          new ResumeOwnerRule(),
          new AutomaticFailoverRule(),
          new DrillRule(),
          new OperationRule(),
          new SiteTaskRule(),
          new StandbyRule(),
          new DebtRule(),
          new InterruptedFenceRule(),
          new DriftRule(),
          new ShieldRule(),
          new StartFencedRule(),
          new FollowOwnerRule(),
          new ArchiveRule(),
          new OwnerRestartRule(),
          new PowerRestorePolicyRule());

  private Rules() {}
}
