package io.fenceline.core.kernel;

import io.fenceline.model.plan.PlanName;
import io.fenceline.model.plan.Site;
import io.fenceline.model.plan.SiteName;
import io.fenceline.model.plan.Target;
import io.fenceline.model.state.AutomationState;
import io.fenceline.model.state.Operation;
import io.fenceline.model.state.Phase;
import io.fenceline.model.state.PlanState;
import io.fenceline.model.state.SharedDeviceState;
import io.fenceline.model.state.SiteState;
import io.fenceline.model.state.TargetState;
import io.fenceline.model.state.Tick;
import java.util.ArrayList;
import java.util.Collection;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import java.util.function.Predicate;
import org.jspecify.annotations.Nullable;

/**
 * All that the other plans on a shared power device need to know of one plan.
 *
 * @param whyNoAutomaticFailover why it would not fail over by itself if the host died, while it has
 *     the site
 * @param onGuard whether the host may be switched on, as far as this plan goes
 * @param wantsPowerOn whether it asks for that
 * @param returningToStandby whether the site is returning to standby
 * @param preparing whether the site is marked as being prepared
 * @param collectingDebt whether the site owes it a fence that it is trying to get
 * @param powerOnly whether it has no workload level there, so that it must keep the host off
 * @param lateCallTick rises when one of its calls ends late
 * @param blocked whether its status names the plans that it waits for
 * @param bootsSafely whether its workloads there need a lease to start after a boot
 */
public record SharedDeviceUsage(
    PlanName plan,
    SiteUse siteUse,
    @Nullable String whyNoAutomaticFailover,
    boolean onGuard,
    boolean wantsPowerOn,
    boolean returningToStandby,
    boolean preparing,
    boolean collectingDebt,
    boolean powerOnly,
    boolean miswired,
    Tick lateCallTick,
    boolean blocked,
    boolean bootsSafely) {

  private static final List<Predicate<SharedDeviceUsage>> TRAITS =
      List.of(
          SharedDeviceUsage::holdsSite,
          SharedDeviceUsage::isStaying,
          SharedDeviceUsage::isUnmanaged,
          usage -> !usage.onGuard,
          SharedDeviceUsage::wantsPowerOn,
          SharedDeviceUsage::returningToStandby,
          SharedDeviceUsage::preparing,
          SharedDeviceUsage::collectingDebt,
          SharedDeviceUsage::miswired);

  /** What a plan has at the device's site. Anything but {@link #NONE} keeps it from firing. */
  public enum SiteUse {
    NONE,
    /** The owner, which is about to be revoked, or would be if the others were. */
    LEAVING,
    OWNER,
    DESTINATION,
    /** Another tool moves the plan, so any site may be serving. */
    OBSERVED,
    /** The plan is frozen, or its record is missing or cannot be read. */
    UNKNOWN
  }

  /** A plan's stakes, by the shared power targets that give it them. */
  public static Map<String, SharedDeviceUsage> byDevice(PlanState state, boolean readable) {
    Map<String, SharedDeviceUsage> usages = new TreeMap<>();
    if (state.phase() != Phase.RETIRED) {
      for (Site site : state.plan().sites().values()) {
        for (Target target : site.sharedFences()) {
          usages.put(target.device(), of(state, site, target, readable));
        }
      }
    }
    return usages;
  }

  /**
   * What the plans on a device decide by. While it stays the same, none need decide again: it
   * matters whether some other plan is so, and not which.
   */
  public static List<Object> decisionInputs(Collection<SharedDeviceUsage> usages) {
    List<Object> gist = new ArrayList<>();
    for (Predicate<SharedDeviceUsage> trait : TRAITS) {
      List<PlanName> two =
          usages.stream().filter(trait).limit(2).map(SharedDeviceUsage::plan).toList();
      gist.add(two.size() == 2 ? "several" : two);
    }
    gist.add(usages.stream().mapToLong(usage -> usage.lateCallTick.value()).sum());
    return gist;
  }

  private static SharedDeviceUsage of(PlanState state, Site site, Target target, boolean readable) {
    SiteState known = state.site(site.name());
    TargetState device = known.target(target.name());
    SharedDeviceState share = device.share();
    SiteUse siteUse = readable ? siteUse(state, site.name()) : SiteUse.UNKNOWN;
    return new SharedDeviceUsage(
        state.plan().name(),
        siteUse,
        siteUse == SiteUse.OWNER ? whyNoAutomaticFailover(state, site.name()) : null,
        readable && share != null && share.onGuard(),
        readable && share != null && share.releasing(),
        known.isReturningToStandby(),
        known.preparing() != null,
        known.exposure().debt() != null && known.preparing() == null && siteUse == SiteUse.NONE,
        site.workloadLevel().isEmpty(),
        device.miswired(),
        device.configured(),
        state.phase() == Phase.BLOCKED,
        site.staysStoppedAfterReboot());
  }

  private static SiteUse siteUse(PlanState state, SiteName site) {
    Operation operation = state.operation();
    if (state.phase() == Phase.FROZEN) {
      return SiteUse.UNKNOWN;
    }
    if (state.plan().observesOnly()) {
      return SiteUse.OBSERVED;
    }
    if (state.phase() == Phase.PENDING) {
      return site.equals(state.plan().initialOwner()) ? SiteUse.OWNER : SiteUse.NONE;
    }
    if (!state.isOwner(site)) {
      return state.isDestination(site) ? SiteUse.DESTINATION : SiteUse.NONE;
    }
    AutomationState.Detection detection = state.automation().detection();
    boolean leaving =
        operation != null
            ? !operation.to().equals(site)
            : detection != null
                && detection.poisedFor() != null
                && state.automation().pause() == null;
    return leaving ? SiteUse.LEAVING : SiteUse.OWNER;
  }

  private static @Nullable String whyNoAutomaticFailover(PlanState state, SiteName site) {
    if (state.phase() == Phase.PENDING) {
      return "is not adopted yet";
    }
    if (!state.plan().failover().automatic()) {
      return "is not automatic";
    }
    if (state.automation().pause() != null) {
      return "is paused";
    }
    return state.plan().sitesOtherThan(site).stream()
            .anyMatch(other -> StandbyReadiness.wasReady(state, other))
        ? null
        : "has no ready standby";
  }

  public boolean holdsSite() {
    return siteUse != SiteUse.NONE;
  }

  /** Whether it holds the site, and is not about to give it up. */
  public boolean isStaying() {
    return holdsSite() && siteUse != SiteUse.LEAVING;
  }

  /**
   * Whether it can neither say who serves nor raise a shield, so that its host is left as it is.
   */
  public boolean isUnmanaged() {
    return siteUse == SiteUse.OBSERVED || siteUse == SiteUse.UNKNOWN;
  }

  /** Whether going from one stake to this takes back a leave to switch the host off, or on. */
  public boolean withdrawsPermission(@Nullable SharedDeviceUsage before) {
    return (holdsSite() && (before == null || !before.holdsSite()))
        || (!onGuard && (before == null || before.onGuard));
  }

  SharedDeviceUsage asLeaving() {
    return siteUse != SiteUse.OWNER
        ? this
        : new SharedDeviceUsage(
            plan,
            SiteUse.LEAVING,
            null,
            onGuard,
            wantsPowerOn,
            returningToStandby,
            preparing,
            collectingDebt,
            powerOnly,
            miswired,
            lateCallTick,
            blocked,
            bootsSafely);
  }
}
