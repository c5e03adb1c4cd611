package io.fenceline.model.call;

import io.fenceline.model.plan.Generation;
import io.fenceline.model.plan.NodeName;
import io.fenceline.model.plan.SiteName;
import io.fenceline.model.plan.Target;
import io.fenceline.model.plan.TargetName;
import io.fenceline.model.state.Action;
import io.fenceline.model.state.PlanState;
import io.fenceline.model.state.Tick;
import java.time.Duration;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/**
 * One call to one target, as the leader recorded it before it was made.
 *
 * @param id unique among the plan's open calls, and never reused for a change
 * @param node the node that runs it; null for the leader
 * @param repeatEvery for a repeating call, how often its node repeats it while nothing answers
 * @param position what a catch-up waits for
 * @param source the site to catch up from, or to be compared with, in place of the owner
 * @param cleanStop whether a fence waits for a clean stop for as long as that advances
 */
public record DeviceCall(
    String id,
    Tick issued,
    Generation generation,
    SiteName site,
    TargetName target,
    Target.Role role,
    Action action,
    @Nullable NodeName node,
    Duration timeout,
    @Nullable Duration repeatEvery,
    @Nullable String position,
    boolean discardDiverged,
    @Nullable SiteName source,
    boolean cleanStop) {
  public boolean isAt(SiteName otherSite, TargetName otherTarget) {
    return site.equals(otherSite) && target.equals(otherTarget);
  }

  public boolean isRepeating() {
    return repeatEvery != null;
  }

  /** Its target, unless the plan has since dropped that or made it another device. */
  public Optional<Target> targetIn(PlanState state) {
    return Optional.ofNullable(state.plan().sites().get(site))
        .flatMap(found -> found.target(target))
        .filter(found -> issued.isAtLeast(state.site(site).target(target).configured()));
  }
}
