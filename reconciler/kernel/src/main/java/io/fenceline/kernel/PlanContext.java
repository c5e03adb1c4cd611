package io.fenceline.kernel;

import io.fenceline.model.call.CallRecord;
import io.fenceline.model.call.DeviceCall;
import io.fenceline.model.call.OpenCall;
import io.fenceline.model.plan.NodeName;
import io.fenceline.model.plan.Plan;
import io.fenceline.model.plan.PlanName;
import io.fenceline.model.plan.Site;
import io.fenceline.model.plan.SiteName;
import io.fenceline.model.state.ArmingRecord;
import io.fenceline.model.state.Phase;
import io.fenceline.model.state.PlanState;
import io.fenceline.model.state.Tick;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/**
 * A read-only view of a plan's state and of what this node has observed. Rules, refusals and the
 * status all ask their questions through it.
 *
 * <p>Time is asked about through timers. A timer is any {@link Tick} that is stored in the state,
 * and its age is how long ago this node first saw it there. When a timer has not run out yet, the
 * context notes how long is left, so that the leader decides again at that moment ({@link
 * #wakeIn}).
 */
public class PlanContext {
  private final Facts facts;
  private final Tick now;
  private final List<OpenCall> openCalls;
  private PlanState state;
  private @Nullable Duration wakeIn;

  public PlanContext(PlanState state, Facts facts) {
    this.state = state;
    this.facts = facts;
    this.now = state.tick().next();
    this.openCalls = new ArrayList<>(facts.calls());
  }

  public final PlanState state() {
    return state;
  }

  public final Facts facts() {
    return facts;
  }

  public final Plan plan() {
    return state.plan();
  }

  public final PlanName name() {
    return plan().name();
  }

  /** The tick that the next commit will have. */
  public final Tick now() {
    return now;
  }

  public final SiteEvidence at(Site site) {
    return new SiteEvidence(this, site, state.site(site.name()));
  }

  public final SiteEvidence at(SiteName site) {
    return at(plan().site(site));
  }

  public final List<SiteEvidence> othersThan(@Nullable SiteName site) {
    List<SiteEvidence> others = new ArrayList<>();
    for (Site other : plan().sites().values()) {
      if (site == null || !other.name().equals(site)) {
        others.add(at(other));
      }
    }
    return others;
  }

  public final List<SiteEvidence> allSites() {
    return othersThan(null);
  }

  public final List<SiteEvidence> nonOwners() {
    return othersThan(state.ownership().owner());
  }

  public final Optional<SiteEvidence> owner() {
    return Optional.ofNullable(state.ownership().owner()).map(this::at);
  }

  /** Whether the owner's workload was running when last read, and its node is still reporting. */
  public final boolean ownerIsServing() {
    return state.phase() == Phase.ACTIVE
        && owner().filter(owner -> !owner.nodeIsSilent() && owner.workloadIsActive()).isPresent();
  }

  /** What the owner's node has recorded about its self-fence for the present generation. */
  public final Optional<ArmingRecord> currentArming() {
    return Optional.ofNullable(facts.arming()).filter(arming -> arming.isFor(state));
  }

  public final List<OpenCall> openCalls() {
    return Collections.unmodifiableList(openCalls);
  }

  /**
   * Whether a node is sending heartbeats, and so can be given calls. Null means the leader, which
   * is always live.
   */
  public final boolean isLive(@Nullable NodeName node) {
    Facts.NodeFacts seen = node == null ? null : facts.nodes().get(node);
    return node == null || (seen != null && seen.isLive());
  }

  /** How long a node has sent no heartbeat, not counting outages of the store. */
  public final Duration silence(NodeName node) {
    Facts.NodeFacts seen = facts.nodes().get(node);
    return seen == null ? facts.storeConnectedFor() : seen.silence();
  }

  /** Whether the process that claimed a call can no longer be relied on to finish it. */
  public final boolean isAbandoned(CallRecord record) {
    CallRecord.Claim claim = record.claim();
    if (claim == null) {
      return false;
    }
    Facts.NodeFacts seen = facts.nodes().get(claim.node());
    boolean deposed = record.call().node() == null && !claim.node().equals(facts.leader());
    return deposed
        || seen == null
        || !seen.isLive()
        || !seen.incarnation().equals(claim.incarnation());
  }

  /** Whether a call can still be expected to give a result that counts. */
  public final boolean isCurrent(CallRecord record) {
    DeviceCall call = record.call();
    return call.targetIn(state).isPresent()
        && call.generation().equals(state.generation())
        && isLive(call.node())
        && !isAbandoned(record)
        && !record.cancelled();
  }

  /**
   * How long ago this node first saw a tick in the state. It is zero for a tick that is first
   * stored by this decision.
   */
  public final Duration age(Tick tick) {
    return facts.ages().getOrDefault(tick, Duration.ZERO);
  }

  /** Whether a timer has run for the given time. If not, the plan is decided again when it has. */
  public final boolean timedOut(Tick timer, Duration length) {
    return hasReached(age(timer), length);
  }

  /** Whether a node is silent, and has been for a length of time. */
  public final boolean isSilentFor(NodeName node, Duration length) {
    return !isLive(node) && hasReached(silence(node), length);
  }

  /**
   * Whether a growing time has reached its limit. If not, the plan is decided again when it has.
   */
  public final boolean hasReached(Duration elapsed, Duration limit) {
    Duration left = limit.minus(elapsed);
    if (left.isNegative() || left.isZero()) {
      return true;
    }
    if (wakeIn == null || left.compareTo(wakeIn) < 0) {
      wakeIn = left;
    }
    return false;
  }

  /**
   * Whether a tick is from before this node last reconnected to the store. Anything may have
   * happened unrecorded during the outage, so a reading from before it is not fresh.
   */
  public final boolean predatesOutage(Tick tick) {
    return age(tick).compareTo(facts.storeConnectedFor()) > 0;
  }

  /** The time until the earliest timer that was asked about runs out; null if there is none. */
  public final @Nullable Duration wakeIn() {
    return wakeIn;
  }

  protected final void setState(PlanState changed) {
    state = changed;
  }

  protected final void removeOpenCall(OpenCall call) {
    openCalls.remove(call);
  }
}
