package io.fenceline.model.command;

import io.fenceline.model.plan.SiteName;
import io.fenceline.model.plan.TargetName;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * What an operation would do now.
 *
 * @param allowed whether it would be accepted
 * @param debts the sites that would owe a fence afterwards
 * @param refusals what would stop it before it changed anything
 * @param blockers what would leave it waiting part-way
 * @param warnings what would not stop it, and may be a mistake
 */
public record DryRun(
    String summary,
    boolean allowed,
    List<Step> steps,
    List<SiteName> debts,
    String dataAtRisk,
    List<Finding> refusals,
    List<Finding> blockers,
    List<Finding> warnings) {
  /** One thing that it would do, in order. */
  public record Step(Kind kind, SiteName site, @Nullable TargetName target, String text) {}

  /** The kinds of step. */
  public enum Kind {
    RAISE_SHIELD,
    REVOKE,
    FENCE,
    WAIT,
    CATCH_UP,
    GRANT,
    UNFENCE,
    FOLLOW,
    REJOIN,
    REWIND,
    REBUILD,
    CHECK
  }
}
