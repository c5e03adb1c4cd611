package io.fenceline.model.command;

import io.fenceline.model.plan.SiteName;
import io.fenceline.model.plan.TargetName;
import io.soabase.recordbuilder.core.RecordBuilder;
import java.util.List;
import java.util.stream.Stream;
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
@RecordBuilder
public record DryRun(
    String summary,
    boolean allowed,
    List<Step> steps,
    List<SiteName> debts,
    String dataAtRisk,
    List<Finding> refusals,
    List<Finding> blockers,
    List<Finding> warnings)
    implements DryRunBuilder.With {
  private static final String GO_THROUGH = "go through";
  private static final String BE_REFUSED = "be refused";
  private static final String BE_HELD_UP = "be held up";

  /**
   * What the readings alone show, before the operation has been run on assumed devices.
   *
   * @param subject such as "a failover of erp to dc2"
   */
  public static DryRun assessed(
      String subject, String dataAtRisk, List<Finding> refusals, List<Finding> blockers) {
    boolean diverged =
        blockers.stream().anyMatch(blocker -> blocker.code() == Finding.Code.DIVERGED);
    String outcome =
        !refusals.isEmpty()
            ? BE_REFUSED
            : diverged
                ? "stop, because its history has diverged"
                : blockers.isEmpty() ? GO_THROUGH : BE_HELD_UP;
    return new DryRun(
        subject + " would " + outcome,
        refusals.isEmpty(),
        List.of(),
        List.of(),
        dataAtRisk,
        refusals,
        blockers,
        List.of());
  }

  /** Whether nothing would refuse the operation or hold it up. */
  public boolean goesThrough() {
    return allowed && blockers.isEmpty();
  }

  /** For an operation that was assessed as allowed, and that the decider turns out to refuse. */
  public DryRun refusedFor(List<Finding> reasons) {
    return withSummary(summary.replaceFirst(" would .*", " would " + BE_REFUSED))
        .withAllowed(false)
        .withRefusals(reasons);
  }

  /**
   * Adds blockers.
   *
   * @param condition when they would be met, such as " if dc1/db fails"; empty for always
   */
  public DryRun heldUpBy(List<Finding> more, String condition) {
    return more.isEmpty()
        ? this
        : withSummary(summary.replace(GO_THROUGH, BE_HELD_UP + condition))
            .withBlockers(Stream.concat(blockers.stream(), more.stream()).toList());
  }

  /**
   * One thing that the operation would do. Steps are listed in order.
   *
   * @param onlyIf the condition of a step that may not be taken, such as a fallback level; the text
   *     states it too
   */
  public record Step(
      Kind kind, SiteName site, @Nullable TargetName target, String text, @Nullable String onlyIf) {
    public Step(Kind kind, SiteName site, @Nullable TargetName target, String text) {
      this(kind, site, target, text, null);
    }

    public Step onCondition(String condition) {
      String clause = "only if " + condition;
      return new Step(
          kind,
          site,
          target,
          kind == Kind.WAIT ? clause + ", " + text : text + ", " + clause,
          condition);
    }
  }

  /** The kinds of step. */
  public enum Kind {
    PREPARE_SWITCHOVER,
    FINISH_ARCHIVING,
    RAISE_SHIELD,
    REVOKE,
    FENCE,
    WAIT,
    CATCH_UP,
    GRANT,
    UNFENCE,
    START,
    FOLLOW,
    REJOIN,
    REWIND,
    REBUILD,
    BUILD,
    RESTORE_POLICY,
    RESTART,
    CHECK,
    HOLD_ROUTE,
    POINT_ROUTE,
    RELEASE_ROUTE
  }
}
