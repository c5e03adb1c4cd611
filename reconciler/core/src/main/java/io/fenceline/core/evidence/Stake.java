package io.fenceline.core.evidence;

import io.fenceline.core.plan.PlanName;
import io.fenceline.core.plan.Site;
import io.fenceline.core.plan.SiteName;
import io.fenceline.core.plan.Target;
import io.fenceline.core.state.Automation;
import io.fenceline.core.state.Operation;
import io.fenceline.core.state.Phase;
import io.fenceline.core.state.PlanState;
import io.fenceline.core.state.Share;
import io.fenceline.core.state.SiteState;
import io.fenceline.core.state.TargetState;
import io.fenceline.core.state.Tick;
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
 * @param stays why it would not fail over by itself if the host died, while it has the site
 * @param onGuard whether the host may be switched on, as far as this plan goes
 * @param releasing whether it asks for that
 * @param returning whether the site is returning to standby
 * @param preparing whether the site is marked as being prepared
 * @param collecting whether the site owes it a fence that it is trying to get
 * @param powerOnly whether it has no workload level there, so that it must keep the host off
 * @param configured rises when one of its calls ends late
 * @param blocked whether its status names the plans that it waits for
 * @param gated whether its workloads there need a lease to start after a boot
 */
public record Stake(
    PlanName plan,
    Hold hold,
    @Nullable String stays,
    boolean onGuard,
    boolean releasing,
    boolean returning,
    boolean preparing,
    boolean collecting,
    boolean powerOnly,
    boolean miswired,
    Tick configured,
    boolean blocked,
    boolean gated) {

  private static final List<Predicate<Stake>> TRAITS =
      List.of(
          Stake::holds,
          Stake::isStaying,
          Stake::isBlind,
          stake -> !stake.onGuard,
          Stake::releasing,
          Stake::returning,
          Stake::preparing,
          Stake::collecting,
          Stake::miswired);

  /** What a plan has at the device's site. Anything but {@link #NONE} keeps it from firing. */
  public enum Hold {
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
  public static Map<String, Stake> byDevice(PlanState state, boolean readable) {
    Map<String, Stake> stakes = new TreeMap<>();
    if (state.phase() != Phase.RETIRED) {
      for (Site site : state.plan().sites().values()) {
        for (Target target : site.sharedFences()) {
          stakes.put(target.device(), of(state, site, target, readable));
        }
      }
    }
    return stakes;
  }

  /**
   * What the plans on a device decide by. While it stays the same, none need decide again: it
   * matters whether some other plan is so, and not which.
   */
  public static List<Object> gist(Collection<Stake> stakes) {
    List<Object> gist = new ArrayList<>();
    for (Predicate<Stake> trait : TRAITS) {
      List<PlanName> two = stakes.stream().filter(trait).limit(2).map(Stake::plan).toList();
      gist.add(two.size() == 2 ? "several" : two);
    }
    gist.add(stakes.stream().mapToLong(stake -> stake.configured.value()).sum());
    return gist;
  }

  private static Stake of(PlanState state, Site site, Target target, boolean readable) {
    SiteState known = state.site(site.name());
    TargetState device = known.target(target.name());
    Share share = device.share();
    Hold hold = readable ? hold(state, site.name()) : Hold.UNKNOWN;
    return new Stake(
        state.plan().name(),
        hold,
        hold == Hold.OWNER ? stays(state, site.name()) : null,
        readable && share != null && share.onGuard(),
        readable && share != null && share.releasing(),
        known.isReturningToStandby(),
        known.preparing() != null,
        known.exposure().debt() != null && known.preparing() == null && hold == Hold.NONE,
        site.workloadLevel().isEmpty(),
        device.miswired(),
        device.configured(),
        state.phase() == Phase.BLOCKED,
        site.bootsSafely());
  }

  private static Hold hold(PlanState state, SiteName site) {
    Operation operation = state.operation();
    if (state.phase() == Phase.FROZEN) {
      return Hold.UNKNOWN;
    }
    if (state.plan().observesOnly()) {
      return Hold.OBSERVED;
    }
    if (state.phase() == Phase.PENDING) {
      return site.equals(state.plan().initialOwner()) ? Hold.OWNER : Hold.NONE;
    }
    if (!state.isOwner(site)) {
      return state.isDestination(site) ? Hold.DESTINATION : Hold.NONE;
    }
    Automation.Detection detection = state.automation().detection();
    boolean leaving =
        operation != null
            ? !operation.to().equals(site)
            : detection != null
                && detection.poisedFor() != null
                && state.automation().pause() == null;
    return leaving ? Hold.LEAVING : Hold.OWNER;
  }

  private static @Nullable String stays(PlanState state, SiteName site) {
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
            .anyMatch(other -> Standing.wasReady(state, other))
        ? null
        : "has no ready standby";
  }

  public boolean holds() {
    return hold != Hold.NONE;
  }

  /** Whether it holds the site, and is not about to give it up. */
  public boolean isStaying() {
    return holds() && hold != Hold.LEAVING;
  }

  /**
   * Whether it can neither say who serves nor raise a shield, so that its host is left as it is.
   */
  public boolean isBlind() {
    return hold == Hold.OBSERVED || hold == Hold.UNKNOWN;
  }

  /** Whether going from one stake to this takes back a leave to switch the host off, or on. */
  public boolean withdrawsLeave(@Nullable Stake before) {
    return (holds() && (before == null || !before.holds()))
        || (!onGuard && (before == null || before.onGuard));
  }

  Stake leaving() {
    return hold != Hold.OWNER
        ? this
        : new Stake(
            plan,
            Hold.LEAVING,
            null,
            onGuard,
            releasing,
            returning,
            preparing,
            collecting,
            powerOnly,
            miswired,
            configured,
            blocked,
            gated);
  }
}
