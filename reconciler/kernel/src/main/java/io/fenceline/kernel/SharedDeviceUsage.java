package io.fenceline.kernel;

import io.fenceline.driver.FenceState;
import io.fenceline.driver.Place;
import io.fenceline.model.plan.NodeName;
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
import io.soabase.recordbuilder.core.RecordBuilder;
import java.util.ArrayList;
import java.util.Collection;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import java.util.function.Predicate;
import org.jspecify.annotations.Nullable;

/**
 * One plan's use of a shared power device: all that the other plans on it need to know. The
 * protocol is described in the package {@code core.sharedpower}.
 *
 * @param whyNoAutomaticFailover if the site owns the plan, why the plan would not fail over by
 *     itself if the host died
 * @param onGuard whether this plan is ready for the host to be powered on
 * @param preparing whether an operator has marked the site with {@code prepare}
 * @param collectingDebt whether the site owes this plan a fence, which the plan is trying to get
 * @param powerOnly whether the plan has no workload level at the site, so that only power fences it
 * @param lateCallTick rises when one of its calls ends late
 * @param blocked whether the plan is BLOCKED, so that its status names the plans that it waits for
 * @param bootsSafely whether its workloads at the site stay stopped after a boot until permitted
 * @param shieldNode the node that must raise the owner's shields before a power-on, if any must
 * @param mayDelayPowerOn whether an operation is under way, or one of those shields cannot be read
 * @param powerOnPending whether a power-on of this plan has ended, and may still take effect
 */
@RecordBuilder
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
    boolean bootsSafely,
    @Nullable NodeName shieldNode,
    boolean mayDelayPowerOn,
    boolean powerOnPending)
    implements SharedDeviceUsageBuilder.With {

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
          SharedDeviceUsage::miswired,
          SharedDeviceUsage::powerOnPending);

  /** What the device's site is to the plan. Anything but {@link #NONE} prevents a power-off. */
  public enum SiteUse {
    NONE,
    /** The owner, but about to be revoked, or ready to be once the other plans on the host are. */
    LEAVING,
    OWNER,
    DESTINATION,
    /** Another tool moves the plan, so any site may be serving. */
    OBSERVED,
    /** The plan is frozen, or its record is missing or cannot be read. */
    UNKNOWN
  }

  /** A plan's usage of each of its shared power devices, by the device's identity. */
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
   * A summary of a device's usages. While it stays equal, no plan on the device needs to be decided
   * again. A plan asks only whether some <i>other</i> plan has a trait, so once two have it, a
   * third changes no answer.
   */
  public static List<Object> decisionInputs(Collection<SharedDeviceUsage> usages) {
    List<Object> inputs = new ArrayList<>();
    for (Predicate<SharedDeviceUsage> trait : TRAITS) {
      List<PlanName> two =
          usages.stream().filter(trait).limit(2).map(SharedDeviceUsage::plan).toList();
      inputs.add(two.size() == 2 ? "several" : two);
    }
    inputs.add(usages.stream().mapToLong(usage -> usage.lateCallTick.value()).sum());
    return inputs;
  }

  private static SharedDeviceUsage of(PlanState state, Site site, Target target, boolean readable) {
    SiteState known = state.site(site.name());
    TargetState device = known.target(target.name());
    SharedDeviceState share = device.share();
    SiteUse siteUse = readable ? siteUse(state, site.name()) : SiteUse.UNKNOWN;
    Site owner =
        state.plan().sitesOtherThan(site.name()).stream()
            .filter(other -> state.isOwner(other.name()))
            .findFirst()
            .orElse(null);
    return new SharedDeviceUsage(
        state.plan().name(),
        siteUse,
        siteUse == SiteUse.OWNER ? whyNoAutomaticFailover(state, site.name()) : null,
        readable && share != null && share.onGuard(),
        readable && share != null && share.wantsPowerOn(),
        known.isReturningToStandby(),
        known.preparing() != null,
        known.exposure().debt() != null && known.preparing() == null && siteUse == SiteUse.NONE,
        site.workloadLevel().isEmpty(),
        device.miswired(),
        device.configured(),
        state.phase() == Phase.BLOCKED,
        site.staysStoppedAfterReboot(),
        owner == null ? null : shieldNode(owner),
        (state.operation() != null && !state.isOwner(site.name()))
            || (owner != null && hasUnreadableShield(state, owner)),
        device.powerOnPending() != null);
  }

  private static @Nullable NodeName shieldNode(Site owner) {
    return owner.shields().stream()
            .anyMatch(shield -> shield.required() && shield.runOn() == Place.SITE)
        ? owner.node()
        : null;
  }

  private static boolean hasUnreadableShield(PlanState state, Site owner) {
    return owner.shields().stream()
        .filter(Target::required)
        .anyMatch(
            shield -> state.site(owner.name()).target(shield.name()).reads(FenceState.UNKNOWN));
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
        (operation != null && !operation.isPreparing())
            ? !operation.to().equals(site)
            : detection != null
                && detection.preventedDestination() != null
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
            .anyMatch(
                other -> other.isAutomaticCandidate() && StandbyReadiness.wasReady(state, other))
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
   * Whether the plan is only observed, or its owner is unknown. Fenceline can then neither tell
   * which site serves nor raise a shield, so the host is powered neither off nor on.
   */
  public boolean isUnmanaged() {
    return siteUse == SiteUse.OBSERVED || siteUse == SiteUse.UNKNOWN;
  }

  /**
   * Whether the plan allowed the host to be powered off, or on, before this usage, and no longer
   * does. The decision must then write the device's veto record.
   */
  public boolean withdrawsPermission(@Nullable SharedDeviceUsage before) {
    return (holdsSite() && (before == null || !before.holdsSite()))
        || (!onGuard && (before == null || before.onGuard));
  }

  SharedDeviceUsage asLeaving() {
    return siteUse == SiteUse.OWNER
        ? withSiteUse(SiteUse.LEAVING).withWhyNoAutomaticFailover(null)
        : this;
  }
}
