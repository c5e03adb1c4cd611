package io.fenceline.model.state;

import io.fenceline.model.command.Command;
import io.fenceline.model.plan.SiteName;
import io.fenceline.model.plan.SortedCopies;
import io.fenceline.model.plan.TargetName;
import io.soabase.recordbuilder.core.RecordBuilder;
import java.util.Map;
import java.util.Set;
import java.util.TreeMap;
import org.jspecify.annotations.Nullable;

/**
 * What is recorded about one site of a plan.
 *
 * @param task the operator's fence, check or return to standby that is under way
 * @param preparing set by {@code fenceline prepare}, while someone is working on the site
 * @param repointSince set from a failover until this standby has been pointed at the new owner
 * @param decommission set if an admin has declared that the site will never return
 * @param reconfigured when a commit changed its database's settings during the operation under way,
 *     although the old settings could read it. The grant then waits until the new ones have read it
 * @param refused null if its shields have never had to refuse a site of its own zone
 */
@RecordBuilder
public record SiteState(
    Exposure exposure,
    Map<TargetName, TargetState> targets,
    @Nullable SiteTask task,
    @Nullable TimedMark preparing,
    @Nullable Tick repointSince,
    @Nullable DecommissionRecord decommission,
    @Nullable Tick reconfigured,
    @Nullable RefusedSites refused)
    implements SiteStateBuilder.With {
  public SiteState {
    targets = SortedCopies.copyOf(targets);
  }

  public static SiteState added(Tick now) {
    return new SiteState(
        new Exposure(true, now, null, null, null), Map.of(), null, null, null, null, null, null);
  }

  public TargetState target(TargetName target) {
    return targets.getOrDefault(target, TargetState.UNREAD);
  }

  /** The sites of its own zone that its shields refuse. */
  public Set<SiteName> refusedSites() {
    return refused == null ? Set.of() : refused.sites();
  }

  /** When those last changed. */
  public Tick refusedSince() {
    return refused == null ? Tick.ZERO : refused.since();
  }

  public boolean isReturningToStandby() {
    return task != null && task.command() instanceof Command.ReturnToStandby;
  }

  public SiteState withTarget(TargetName target, TargetState changed) {
    Map<TargetName, TargetState> all = new TreeMap<>(targets);
    all.put(target, changed);
    return withTargets(all);
  }
}
