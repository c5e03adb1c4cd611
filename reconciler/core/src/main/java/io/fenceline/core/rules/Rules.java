package io.fenceline.core.rules;

import java.util.List;

/** The rules, in order. Where two want different changes of one target, the earlier wins. */
public final class Rules {
  /** Draw conclusions from the readings, before anything acts on them. */
  public static final List<Rule> OBSERVING =
      List.of(
          new WindowRule(),
          new ArmingRule(),
          new SharingRule(),
          new WiringRule(),
          new ExposureRule(),
          new DecommissionRule(),
          new ReadinessRule());

  /** Act on the conclusions. */
  public static final List<Rule> ACTING =
      List.of(
          new AdoptionRule(),
          new ResumeRule(),
          new AutomaticRule(),
          new RaiseRule(),
          new GrantRule(),
          new PromotionRule(),
          new ErrandRule(),
          new StandbyRule(),
          new DebtRule(),
          new InterruptedFenceRule(),
          new DriftRule(),
          new ShieldRule(),
          new FollowRule(),
          new OwnerRestartRule(),
          new RestorePolicyRule());

  private Rules() {}
}
