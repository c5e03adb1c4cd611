package io.fenceline.model.state;

import io.fenceline.model.command.OperationId;
import io.fenceline.model.command.Origin;
import io.fenceline.model.plan.SiteName;
import io.fenceline.model.plan.TargetName;
import io.soabase.recordbuilder.core.RecordBuilder;
import java.time.Duration;
import java.time.Instant;
import org.jspecify.annotations.Nullable;

/**
 * A plan's drills. The package {@code core.drill} describes them.
 *
 * @param running the drill that is under way, or whose copy is being kept
 * @param last the latest that passed or failed. A cancelled one proves nothing, and is left out
 * @param scheduledSince when {@code drill.every_days} came into force
 * @param leftover a copy that a node cannot remove
 */
@RecordBuilder
public record DrillState(
    @Nullable Run running,
    @Nullable Last last,
    @Nullable Instant lastPassed,
    @Nullable Instant lastCancelled,
    @Nullable Instant scheduledSince,
    @Nullable Leftover leftover)
    implements DrillStateBuilder.With {
  public static final DrillState NONE = new DrillState(null, null, null, null, null, null);

  /**
   * One drill.
   *
   * @param keep how long the copy stays up after its checks
   * @param inSync whether the site held every acknowledged write when it began
   * @param keptUntil set once it has its result and the copy is being kept
   */
  @RecordBuilder
  public record Run(
      Origin origin,
      SiteName site,
      TargetName target,
      Tick began,
      Duration keep,
      boolean inSync,
      DrillReport report,
      @Nullable Instant keptUntil)
      implements DrillStateRunBuilder.With {}

  /**
   * The short form of a {@link DrillResult}, which is in the history.
   *
   * @param failure null if it passed
   */
  public record Last(
      OperationId id,
      SiteName site,
      Instant at,
      @Nullable String failure,
      @Nullable Duration recovery,
      @Nullable Duration lag) {}

  /** Where a copy remains, and why. */
  public record Leftover(SiteName site, String problem) {}
}
