package io.fenceline.model.call;

import io.fenceline.model.plan.Site;
import io.fenceline.model.plan.SiteName;
import io.fenceline.model.plan.Target;
import io.fenceline.model.state.Action;
import io.soabase.recordbuilder.core.RecordBuilder;
import java.time.Duration;
import org.jspecify.annotations.Nullable;

/**
 * A device call that a rule asks for. The rule asks again in every decision for as long as it needs
 * the call. A change that no rule asks for any more is withdrawn.
 *
 * @param repeating whether the node should repeat the call, with no further writes to the store,
 *     while the device is silent
 * @param timeout overrides the target's own time-out
 * @param source the site to catch up from, or to be compared with, if not the owner
 */
@RecordBuilder
public record Want(
    SiteName site,
    Target target,
    Action action,
    boolean repeating,
    @Nullable Duration timeout,
    @Nullable String position,
    boolean discardDiverged,
    @Nullable SiteName source,
    boolean cleanStop)
    implements WantBuilder.With {
  public static Want of(Site site, Target target, Action action) {
    return new Want(site.name(), target, action, false, null, null, false, null, false);
  }

  public boolean matches(DeviceCall call) {
    return call.isAt(site, target.name()) && call.action() == action;
  }
}
