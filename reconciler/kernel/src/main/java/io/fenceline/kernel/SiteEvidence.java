package io.fenceline.kernel;

import io.fenceline.driver.FenceState;
import io.fenceline.driver.Layer;
import io.fenceline.driver.Outcome;
import io.fenceline.driver.Place;
import io.fenceline.driver.Reading;
import io.fenceline.model.call.DeviceCall;
import io.fenceline.model.call.OpenCall;
import io.fenceline.model.call.Want;
import io.fenceline.model.plan.Level;
import io.fenceline.model.plan.NodeName;
import io.fenceline.model.plan.Site;
import io.fenceline.model.plan.SiteName;
import io.fenceline.model.plan.Target;
import io.fenceline.model.state.Action;
import io.fenceline.model.state.Evidence;
import io.fenceline.model.state.Exposure;
import io.fenceline.model.state.SiteState;
import io.fenceline.model.state.TargetState;
import io.fenceline.model.state.Tick;
import java.util.List;
import java.util.Objects;
import java.util.Optional;
import java.util.function.Predicate;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * Answers questions about one site from its latest readings and open calls: is it fenced, is its
 * workload running, can a call still change it? {@link #verdict} is the definition of "fenced" for
 * the whole product.
 *
 * <p>It is a snapshot. After changing the draft, get a new one from {@link PlanContext#at}.
 */
public final class SiteEvidence {
  private final PlanContext context;
  private final Site site;
  private final SiteState state;

  SiteEvidence(PlanContext context, Site site, SiteState state) {
    this.context = context;
    this.site = site;
    this.state = state;
  }

  public Site site() {
    return site;
  }

  public SiteName name() {
    return site.name();
  }

  public SiteState state() {
    return state;
  }

  public Exposure exposure() {
    return state.exposure();
  }

  public boolean mayBeActive() {
    return exposure().mayBeActive();
  }

  public boolean owesFence() {
    return exposure().debt() != null;
  }

  public boolean isDecommissioned() {
    return state.decommission() != null;
  }

  public TargetState of(Target target) {
    return state.target(target.name());
  }

  public SharedPower shared(Target target) {
    return new SharedPower(
        this,
        target,
        target.isShared()
            ? context
                .facts()
                .otherDeviceUsers()
                .getOrDefault(target.device(), OtherDeviceUsers.NONE)
            : OtherDeviceUsers.NONE);
  }

  /** Whether this plan, or another on the same device, has found it wired to the wrong host. */
  public boolean isMiswired(Target target) {
    return of(target).miswired()
        || (target.isShared() && shared(target).others().any(SharedDeviceUsage::miswired));
  }

  /**
   * Whether the site is fenced.
   *
   * <ul>
   *   <li>FENCED if every target of some level proves it. A durable level is preferred.
   *   <li>NOT_FENCED if a workload is running, if the level that last proved it has come undone, or
   *       if every level has a target that reads NOT_FENCED.
   *   <li>UNKNOWN otherwise. Silence and errors end here, and never count as FENCED.
   * </ul>
   */
  public FenceVerdict verdict() {
    List<Level> levels = site.levels();
    Level proving = null;
    for (Level level : levels) {
      if (level.targets().stream().allMatch(this::provesDurably)) {
        return new FenceVerdict(FenceState.FENCED, true, level);
      }
      if (proving == null && level.targets().stream().allMatch(this::proves)) {
        proving = level;
      }
    }
    if (proving != null) {
      return new FenceVerdict(FenceState.FENCED, false, proving);
    }
    boolean proofUndone =
        levels.stream()
            .anyMatch(
                level ->
                    Objects.equals(exposure().provedBy(), level.number()) && readsNotFenced(level));
    boolean notFenced =
        workloadIsActive() || proofUndone || levels.stream().allMatch(this::readsNotFenced);
    return new FenceVerdict(notFenced ? FenceState.NOT_FENCED : FenceState.UNKNOWN, false, null);
  }

  private boolean readsNotFenced(Level level) {
    return level.targets().stream().anyMatch(target -> of(target).reads(FenceState.NOT_FENCED));
  }

  /**
   * Whether a target's reading counts as proof. It must read FENCED, the reading must have begun
   * after the last event that could have undone the fence, and no unfence may be in flight or
   * pending. A BMC that says "off" is not believed while the workload or the probe answers, because
   * it then controls some other host.
   */
  public boolean proves(Target target) {
    TargetState known = of(target);
    boolean doubtedPower =
        target.layer() == Layer.POWER
            && (isMiswired(target)
                || workloadIsActive()
                || probeAnsweringAfterPowerOff(target).isPresent());
    return known.reads(FenceState.FENCED)
        && known.readSince(exposure().proofFloor())
        && (!target.isShared() || known.readSince(shared(target).share().othersChangeSeen()))
        && !doubtedPower
        && !isPowerOnPending(target)
        && !isBeingUnfenced();
  }

  /** Whether a power-on that this plan or another has sent may still take effect. */
  public boolean isPowerOnPending(Target target) {
    return of(target).powerOnPending() != null
        || (target.isShared() && shared(target).others().any(SharedDeviceUsage::powerOnPending));
  }

  public boolean provesDurably(Target target) {
    return proves(target) && of(target).reading().durable();
  }

  /**
   * Whether a target reads FENCED but the reading is not proof yet, so that it must be read again.
   */
  public boolean isFencedButUnconfirmed(Target target) {
    return of(target).reads(FenceState.FENCED)
        && !isMiswired(target)
        && !isPowerOnPending(target)
        && !proves(target);
  }

  public boolean workloadIsActive() {
    return workloadSeenActiveSince(Tick.ZERO);
  }

  public boolean workloadSeenActiveSince(Tick since) {
    return site.workloads().stream()
        .anyMatch(target -> readsSince(target, FenceState.NOT_FENCED, since));
  }

  /**
   * The site's probe, unless a workload reads as fenced. A standby answers a probe too, so the
   * answer would then say nothing about a second writer.
   */
  public Optional<Target> probeUnlessStandby() {
    return Optional.ofNullable(site.probe())
        .filter(
            probe ->
                site.workloads().stream()
                    .noneMatch(
                        workload ->
                            of(workload).reads(FenceState.FENCED)
                                && canReach(workload, Action.CHECK)));
  }

  /**
   * Whether the site has been seen serving since a tick. A probe's answer counts only for the old
   * owner, because at any other site it may come from a standby.
   */
  public boolean seenServingSince(Tick since, @Nullable SiteName oldOwner) {
    return workloadSeenActiveSince(since)
        || (name().equals(oldOwner)
            && probeUnlessStandby()
                .filter(probe -> readsSince(probe, FenceState.NOT_FENCED, since))
                .isPresent());
  }

  /**
   * Whether a fence may have to be undone before the site can run. A host whose workload answers
   * has power, even if its BMC cannot be read.
   */
  public boolean needsRelease(Target fence) {
    boolean hostAnswers =
        fence.layer() == Layer.POWER
            && site.workloads().stream()
                .anyMatch(
                    workload ->
                        proves(workload)
                            || (of(workload).readsEmpty() && canReach(workload, Action.CHECK)));
    return of(fence).reads(FenceState.FENCED)
        || (of(fence).reads(FenceState.UNKNOWN) && !hostAnswers);
  }

  /** The probe, if it has answered since a power target read off. */
  public Optional<Target> probeAnsweringAfterPowerOff(Target power) {
    Evidence off = of(power).evidence();
    return Optional.ofNullable(site.probe())
        .filter(
            probe ->
                off != null
                    && readsSince(
                        probe, FenceState.NOT_FENCED, off.since().max(of(power).lastChanged())));
  }

  public boolean readsSince(Target target, FenceState expected, Tick since) {
    return of(target).reads(expected) && of(target).readSince(since);
  }

  /** A check of each target that can be reached and has not been read since a tick. */
  public List<Want> missingReadings(List<Target> targets, Tick since) {
    return targets.stream()
        .filter(target -> !isReadOrUnreachableSince(target, since))
        .map(target -> Want.of(site, target, Action.CHECK))
        .toList();
  }

  /** Whether a target has been read since a tick, or is known to be out of reach. */
  public boolean isReadOrUnreachableSince(Target target, Tick since) {
    return of(target).readSince(since)
        || (!canReach(target, Action.CHECK) && of(target).reads(FenceState.UNKNOWN));
  }

  /**
   * Whether a BMC answers but cannot be read, as happens with a wrong password. Fast retries would
   * lock the account.
   */
  public boolean mayBeLockedOut(Target target) {
    TargetState known = of(target);
    return target.layer() == Layer.POWER
        && known.evidence() != null
        && known.reads(FenceState.UNKNOWN)
        && known.reading().answered();
  }

  /**
   * The site's probe, if its last failure is older than the workload's start and so should be
   * checked again.
   */
  public Optional<Target> probeWithStaleFailure() {
    return Optional.ofNullable(site.probe())
        .filter(probe -> of(probe).evidence() != null && of(probe).reads(FenceState.UNKNOWN))
        .filter(
            probe ->
                site.workloads().stream()
                    .flatMap(workload -> Stream.ofNullable(of(workload).evidence()))
                    .anyMatch(
                        running ->
                            running.reading().state() == FenceState.NOT_FENCED
                                && !of(probe).readSince(running.since())));
  }

  /**
   * The required fences, other than the workloads, that must answer before this site can be
   * promoted. Power fences are left out if the workload answers, because the host is then clearly
   * on.
   */
  public List<Target> fencesToRelease() {
    boolean evidentlyOn =
        site.workloads().stream()
            .anyMatch(
                workload ->
                    canReach(workload, Action.CHECK)
                        && of(workload).evidence() != null
                        && of(workload).reading().answered());
    return site.requiredFences().stream()
        .filter(
            target ->
                target.layer() != Layer.WORKLOAD && !(target.layer() == Layer.POWER && evidentlyOn))
        .toList();
  }

  /** Whether any power fence, even one that proves nothing, says that its host is off. */
  public boolean readsOff() {
    return site.fences().stream()
            .anyMatch(
                target ->
                    target.layer() == Layer.POWER
                        && of(target).reads(FenceState.FENCED)
                        && !isMiswired(target))
        && !workloadIsActive();
  }

  /**
   * The fences other than power that read FENCED. Optional ones are included: they prove nothing,
   * but they can still keep an owner from serving.
   */
  public List<Target> closedNonPowerFences() {
    return site.fences().stream()
        .filter(target -> target.layer() != Layer.POWER && of(target).reads(FenceState.FENCED))
        .toList();
  }

  public boolean isPoweredOff() {
    return site.requiredFences(Layer.POWER).stream().anyMatch(this::proves);
  }

  /** Whether a shield reads as up, and nothing can have lowered it since. */
  public boolean isUp(Target shield) {
    return readsSince(shield, FenceState.FENCED, of(shield).ended(Action.UNFENCE))
        && hasCurrentRules(shield)
        && !hasOpenCall(
            call -> call.target().equals(shield.name()) && call.action() == Action.UNFENCE);
  }

  /**
   * Not every driver's check compares the rules, so a change of debtors needs a call to raise it.
   */
  private boolean hasCurrentRules(Target shield) {
    return state.refused() == null
        || of(shield)
            .attemptSince(Action.FENCE, state.refusedSince())
            .filter(attempt -> attempt.is(Outcome.Kind.DONE))
            .isPresent();
  }

  public boolean canReach(Target target, Action action) {
    return context.isLive(executor(site, target, action));
  }

  public boolean nodeIsSilent() {
    return context.plan().needsNode(site) && !context.isLive(site.node());
  }

  /** The node that runs a call; null for the leader. */
  public static @Nullable NodeName executor(Site site, Target target, Action action) {
    return (action == Action.UNFENCE ? target.unfenceOn() : target.runOn()) == Place.SITE
        ? site.node()
        : null;
  }

  public boolean isBeingUnfenced() {
    return hasOpenCall(call -> call.role() == Target.Role.FENCE && call.action() == Action.UNFENCE)
        || anyShared(SharedPower::isBeingPoweredOn);
  }

  /** Whether an unfence of this plan could still land on one target. */
  public boolean isBeingUnfenced(Target target) {
    return hasOpenCall(
        call -> call.target().equals(target.name()) && call.action() == Action.UNFENCE);
  }

  public boolean anyShared(Predicate<SharedPower> test) {
    for (Target target : site.targets()) {
      if (target.isShared() && target.isFence() && test.test(shared(target))) {
        return true;
      }
    }
    return false;
  }

  /** Whether a fence could still land here. */
  public boolean isBeingFenced() {
    return hasOpenCall(
            call -> call.role() == Target.Role.FENCE && call.action().opposes(Action.UNFENCE))
        || anyShared(power -> power.others().isChanging(Action.FENCE));
  }

  /** Whether a fence could still land on one target. */
  public boolean isBeingFenced(Target target) {
    return hasOpenCall(call -> call.target().equals(target.name()) && call.action() == Action.FENCE)
        || shared(target).others().isChanging(Action.FENCE);
  }

  public boolean isChanging(Target target) {
    return hasOpenCall(call -> call.target().equals(target.name()) && call.action().changes());
  }

  /**
   * Whether such a call is open and its result is still expected. A call whose node has died is
   * open until it expires, but is not under way.
   */
  public boolean isUnderWay(Target target, Action action) {
    return context.openCalls().stream()
        .anyMatch(
            open ->
                open.call().isAt(name(), target.name())
                    && open.call().action() == action
                    && context.isCurrent(open.record()));
  }

  /**
   * Whether a restart call is running here, so that the workload is expected to be down. The call
   * may outlast an aborted restart. It stops counting at its time-out, or when its node is silent.
   */
  public boolean isDownForRestart() {
    return context.openCalls().stream()
        .filter(open -> open.call().site().equals(name()) && open.call().action() == Action.RESTART)
        .filter(open -> open.record().claim() != null && context.isCurrent(open.record()))
        .anyMatch(open -> !context.hasReached(open.age(), open.call().timeout()));
  }

  private boolean hasOpenCall(Predicate<DeviceCall> which) {
    for (OpenCall open : context.openCalls()) {
      if (open.call().site().equals(name()) && which.test(open.call())) {
        return true;
      }
    }
    return false;
  }

  /** A line for each target's reading, for the history. */
  public List<String> describe(List<Target> targets) {
    return targets.stream()
        .filter(target -> !target.isDeadman())
        .map(target -> name() + "/" + target.name() + " " + describe(of(target).reading()))
        .toList();
  }

  public static String describe(Reading reading) {
    String durability =
        reading.state() != FenceState.FENCED
            ? ""
            : reading.durable() ? " (durable)" : " (transient)";
    return reading.state()
        + durability
        + (reading.detail().isEmpty() ? "" : ": " + reading.detail());
  }
}
