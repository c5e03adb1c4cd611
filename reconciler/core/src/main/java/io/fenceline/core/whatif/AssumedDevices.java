package io.fenceline.core.whatif;

import io.fenceline.core.planchange.PlanDiff;
import io.fenceline.core.standby.StandbyAssessment;
import io.fenceline.driver.Ability;
import io.fenceline.driver.FenceState;
import io.fenceline.driver.Layer;
import io.fenceline.driver.Outcome;
import io.fenceline.driver.Place;
import io.fenceline.driver.Readiness;
import io.fenceline.driver.Reading;
import io.fenceline.driver.StandbyRoute;
import io.fenceline.driver.SwitchoverCheck;
import io.fenceline.kernel.Facts;
import io.fenceline.kernel.LastWriter;
import io.fenceline.kernel.OtherDeviceUsers;
import io.fenceline.kernel.PlanContext;
import io.fenceline.kernel.SharedDeviceUsage;
import io.fenceline.kernel.SiteEvidence;
import io.fenceline.kernel.StandbyReadiness;
import io.fenceline.model.call.CallResult;
import io.fenceline.model.call.DeviceCall;
import io.fenceline.model.plan.NodeName;
import io.fenceline.model.plan.Site;
import io.fenceline.model.plan.SiteName;
import io.fenceline.model.plan.Target;
import io.fenceline.model.state.Action;
import io.fenceline.model.state.Attempt;
import io.fenceline.model.state.CommitReport;
import io.fenceline.model.state.Evidence;
import io.fenceline.model.state.PlanState;
import io.fenceline.model.state.ReadinessSample;
import io.fenceline.model.state.ReplicationState;
import io.fenceline.model.state.SiteState;
import io.fenceline.model.state.TargetState;
import io.fenceline.model.state.Tick;
import java.time.Duration;
import java.util.Collections;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.TreeMap;
import java.util.function.Predicate;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * The devices, the nodes and the other plans on shared hosts, as a {@link WhatIf} run assumes them
 * to behave. They start from the last readings: a device that could be read does what it is asked,
 * and one that could not be read fails. An instance serves one run, and remembers its changes.
 *
 * <p>Some devices are <em>in doubt</em>, because no reading shows whether a call would work:
 *
 * <ul>
 *   <li>a workload that has crashed, since its node may or may not be able to start it again;
 *   <li>a device that has not yet answered the dry run's own reading;
 *   <li>a device that reads well, but has just failed the same call;
 *   <li>a standby that is asked to catch up, and was not ready;
 *   <li>a standby that is asked to catch up from a site whose network is fenced, since that may
 *       have cut it off before it had the last writes;
 *   <li>a shield that may have been up when its host went down, once the host has booted again;
 *   <li>another plan on a shared host, if it must get ready for a power-on and is in trouble
 *       itself, or if it may fail over by itself and so allow a power-off.
 * </ul>
 */
public final class AssumedDevices {
  /** How long a call takes, unless it is assumed to time out. */
  static final Duration CALL_TIME = Duration.ofMillis(10);

  /** A device that has not answered a check by now may not answer at all. */
  private static final Duration OVERDUE = Duration.ofSeconds(1);

  private static final String DETAIL = "assumed";

  /** What is assumed where the readings do not tell. */
  public enum Assumption {
    /** The devices in doubt work, and a call that fails does so at once. */
    EXPECTED,
    /** Some or all of the devices in doubt fail, and a call that fails takes its whole time-out. */
    WORST_CASE,
    /** No device answers at the sites to be fenced, so that every fallback level is tried. */
    NO_FENCE_ANSWERS,
    /** Reads are answered and changes never end, which shows what a commit starts at once. */
    READS_ONLY
  }

  /** A device in doubt, with its two cases in words, such as "dc1/db works" and "dc1/db fails". */
  record Doubt(String label, String goodCase, String badCase) {}

  private final PlanContext start;
  private final Tick fresh;
  private final Assumption assumption;

  /** By {@code SITE/TARGET}, the readings that differ from the last real ones. */
  private final Map<String, Reading> changed = new HashMap<>();

  /** The workloads that this run has pointed at the owner, or takes to be good standbys. */
  private final Set<String> inStep = new HashSet<>();

  /** Whether each site whose power was switched in this run is now on. */
  private final Map<SiteName, Boolean> switchedOn = new HashMap<>();

  /** The doubts that the run has met, by {@code SITE/TARGET}. */
  private final Map<String, Doubt> doubts = new TreeMap<>();

  /** In the worst case, which of the devices in doubt turn out badly. */
  private Predicate<String> turnsOutBadly = label -> false;

  private boolean anyCallFailed;
  private PlanState state;

  /** Readings from the tick {@code fresh} on were taken for this run. */
  public AssumedDevices(PlanContext start, Tick fresh, Assumption assumption) {
    this.start = start;
    this.fresh = fresh;
    this.assumption = assumption;
    this.state = start.state();
  }

  /** Called after each decision. */
  void setState(PlanState state) {
    this.state = state;
  }

  /**
   * For the worst case: chooses the devices in doubt that turn out badly, by {@code SITE/TARGET}.
   */
  AssumedDevices failing(Predicate<String> labels) {
    turnsOutBadly = labels;
    return this;
  }

  List<Doubt> doubts() {
    return List.copyOf(doubts.values());
  }

  /** Whether a call has failed, or a node is silent. In the worst case, either costs time-outs. */
  boolean metFailure() {
    return anyCallFailed || start.allSites().stream().anyMatch(SiteEvidence::nodeIsSilent);
  }

  /** Whether some device's last reading leaves it in doubt. This takes no run to find out. */
  boolean anyInDoubt() {
    return start.plan().sites().values().stream()
        .anyMatch(
            site ->
                site.requiredFences().stream()
                    .filter(target -> start.at(site).canReach(target, Action.FENCE))
                    .anyMatch(target -> isInDoubt(site, target, Action.FENCE)));
  }

  /** Empty for a call that never ends. */
  Optional<CallResult> perform(DeviceCall call, Duration elapsed) {
    Target target = call.targetIn(state).orElse(null);
    if (target == null || (assumption == Assumption.READS_ONLY && !call.action().onlyReads())) {
      return Optional.empty();
    }
    Site site = state.plan().site(call.site());
    Action action = call.action();
    Tick now = state.tick();
    if (action == Action.LAST_IN_STEP) {
      return Optional.of(CallResult.of(now, Outcome.done(""), lastInStep(site, target, elapsed)));
    }
    if (action == Action.WATCH_COMMITS) {
      return commitReport(site, target).map(report -> CallResult.of(now, report));
    }
    if (isAssumedDark(site)) {
      return Optional.of(CallResult.noAnswer(action, now, DETAIL));
    }
    if (action == Action.CATCH_UP && isCutOffFromSource(call)) {
      return Optional.of(CallResult.error(action, now, "its source's network is fenced"));
    }
    if (action == Action.CATCH_UP && needsSourceStarted(call, target)) {
      return Optional.of(CallResult.of(now, Outcome.failed("its source is stopped"), null));
    }
    Reading reading = read(site, target);
    boolean inDoubt = isInDoubt(site, target, action);
    String label = label(site, target);
    boolean fails = inDoubt && turnsOutBadly.test(label);
    if (inDoubt) {
      doubts.put(label, new Doubt(label, label + " works", label + " fails"));
    }
    if (fails && reading.state() != FenceState.UNKNOWN) {
      // A catch-up that stays behind is refused, and that makes Fenceline start its source.
      return Optional.of(
          action == Action.CATCH_UP
              ? CallResult.of(now, Outcome.failed("assumed to fail"), null)
              : CallResult.noAnswer(action, now, "assumed to fail"));
    }

    // The last reading of a device on a host that was off says nothing about it once the host is
    // on.
    boolean booted =
        switchedOn.getOrDefault(site.name(), false)
            && (target.runOn() == Place.SITE || target.layer() == Layer.WORKLOAD);
    boolean works =
        inDoubt
            ? !fails
            : booted || action == Action.SEAL_EMPTY || reading.state() != FenceState.UNKNOWN;
    anyCallFailed |= !works && target.role() != Target.Role.PROBE;

    if (action == Action.CHECK) {
      return Optional.of(CallResult.of(now, reading));
    }
    if (!works) {
      return Optional.of(
          reading.answered()
              ? CallResult.error(action, now, reading.detail()).withReadBack(now, reading)
              : CallResult.noAnswer(action, now, reading.detail()));
    }
    return Optional.of(succeed(call, target, reading));
  }

  /**
   * A network fence at the source of a catch-up may stop replication too. The catch-up then works
   * only if the last writes had already arrived, which no earlier reading can show.
   */
  private boolean isCutOffFromSource(DeviceCall catchUp) {
    if (catchUp.source() == null) {
      return false;
    }
    Site source = state.plan().site(catchUp.source());
    boolean cutOff = false;
    for (Target fence : source.fences()) {
      if (fence.layer() == Layer.NETWORK && read(source, fence).state() == FenceState.FENCED) {
        String label = label(source, fence);
        String key = "replication through " + label;
        String writes = "%s's last writes reach %s".formatted(source.name(), catchUp.site());
        doubts.put(
            key,
            new Doubt(
                key,
                writes + " despite the fence " + label,
                "the fence " + label + " stops replication before " + writes));
        cutOff |= turnsOutBadly.test(key);
      }
    }
    return cutOff;
  }

  Duration timeTaken(DeviceCall call, CallResult result) {
    boolean failed =
        result.wentUnanswered()
            || (result.reading() != null && result.reading().state() == FenceState.UNKNOWN);
    return failed && assumption == Assumption.WORST_CASE ? call.timeout() : CALL_TIME;
  }

  private CallResult succeed(DeviceCall call, Target target, Reading before) {
    Site site = state.plan().site(call.site());
    Tick now = state.tick();
    CallResult done = CallResult.of(now, Outcome.done(""), null);
    return switch (call.action()) {
      case FENCE, UNFENCE -> done.withReadBack(now, change(site, target, call.action(), before));
      case SEAL_EMPTY -> done.withReadBack(now, change(site, target, Action.FENCE, before));
      case STANDBY -> {
        // A standby that has rejoined is running, so it needs no start of its own.
        Outcome outcome = rejoin(call, target);
        boolean started = outcome.kind() == Outcome.Kind.DONE && before.isStoppedStandby();
        yield CallResult.of(now, outcome, null)
            .withReadBack(now, started ? startAsStandby(site, target) : before);
      }
      case START_STANDBY -> done.withReadBack(now, startAsStandby(site, target));
      case READINESS -> CallResult.of(now, readiness(site, target));
      case RESTART -> done.withReadBack(now, restart(site, target));
      case CHECK_RESTART ->
          known(site, target)
              .attemptSince(Action.CHECK_RESTART, fresh)
              .map(check -> CallResult.of(now, check.outcome(), check.value()))
              .orElse(done);
      case POSITION -> done.withValue(DETAIL);
      case CHECK_SWITCHOVER ->
          done.withSwitchover(
              known(site, target)
                  .attemptSince(Action.CHECK_SWITCHOVER, fresh)
                  .map(Attempt::switchover)
                  .orElse(SwitchoverCheck.CLEAR));
      case PROGRESS ->
          done.withValue(
              known(site, target).attempt(Action.PROGRESS).map(Attempt::value).orElse("0"));
      default -> done;
    };
  }

  private Reading change(Site site, Target target, Action action, Reading before) {
    boolean fence = action == Action.FENCE;
    if (target.layer() == Layer.POWER && fence != (before.state() == FenceState.FENCED)) {
      switchedOn.put(site.name(), !fence);
    }
    // A fence that is already in place without being durable is not assumed to become so.
    Reading fenced =
        before.state() == FenceState.FENCED
            ? before
            : target.can(Ability.STANDBY_START)
                ? Reading.stoppedByFence(DETAIL)
                : Reading.fenced(target.isFence(), DETAIL);
    Reading after = fence ? fenced : Reading.notFenced(DETAIL);
    changed.put(label(site, target), after);
    return after;
  }

  private Reading restart(Site site, Target workload) {
    String label = label(site, workload);
    Reading after =
        state.isOwner(site.name()) ? Reading.notFenced(DETAIL) : Reading.fenced(true, DETAIL);
    changed.put(label, after);
    inStep.add(label);
    return after;
  }

  private Reading startAsStandby(Site site, Target workload) {
    Reading running = Reading.fenced(true, DETAIL);
    changed.put(label(site, workload), running);
    return running;
  }

  /**
   * Whether the source of a catch-up has to be started first. Its last writes have arrived if it
   * was serving until this run stopped it. Another standby is a source only if it holds more.
   */
  private boolean needsSourceStarted(DeviceCall catchUp, Target standby) {
    Site source = catchUp.source() == null ? null : state.plan().site(catchUp.source());
    Target workload =
        source == null ? null : StandbyReadiness.counterpart(standby, source).orElse(null);
    if (source == null || workload == null || !read(source, workload).isStoppedStandby()) {
      return false;
    }
    if (LastWriter.of(start).filter(writer -> !writer.equals(source.name())).isPresent()) {
      return true;
    }
    ReadinessSample trusted = known(state.plan().site(catchUp.site()), standby).trusted();
    if (start.at(source).workloadIsActive() && trusted != null && trusted.readiness().ready()) {
      return false;
    }
    String key = "writes of " + label(source, workload);
    doubts.put(
        key,
        new Doubt(
            key,
            "%s has all of %s's writes".formatted(catchUp.site(), source.name()),
            "%s lacks some of %s's writes".formatted(catchUp.site(), source.name())));
    return turnsOutBadly.test(key);
  }

  private Outcome rejoin(DeviceCall call, Target workload) {
    Site site = state.plan().site(call.site());
    StandbyRoute route = StandbyAssessment.route(start.at(site), workload, fresh);
    if (StandbyAssessment.discardsHistory(route) && !call.discardDiverged()) {
      return Outcome.diverged(route.detail());
    } else if (route.kind() == StandbyRoute.Kind.BLOCKED) {
      return Outcome.failed(route.detail());
    }
    inStep.add(label(site, workload));
    return Outcome.done("");
  }

  private Reading read(Site site, Target target) {
    if (target.runOn() == Place.SITE && !switchedOn.getOrDefault(site.name(), true)) {
      return Reading.noAnswer("its host is off");
    }
    if (target.role() == Target.Role.PROBE && isFenced(site)) {
      return Reading.noAnswer("its site is fenced");
    }
    String label = label(site, target);
    if (!changed.containsKey(label) && isUnreadAndNew(site, target)) {
      boolean standby = target.layer() == Layer.WORKLOAD && !state.isOwner(site.name());
      changed.put(label, standby ? Reading.fenced(true, DETAIL) : Reading.notFenced(DETAIL));
      inStep.add(label);
    }
    if (changed.containsKey(label)) {
      return changed.get(label);
    } else if (target.isShield() && switchedOn.containsKey(site.name())) {
      return readShieldAfterBoot(site, target);
    }
    return target.role() == Target.Role.PROBE && isStale(site, known(site, target))
        ? Reading.noAnswer("its workload does not answer")
        : known(site, target).reading();
  }

  /**
   * A probe's last answer may be from before its site's workload stopped, or its node fell silent.
   */
  private boolean isStale(Site site, TargetState probe) {
    Tick workloadsChanged =
        site.workloads().stream()
            .filter(workload -> !known(site, workload).reads(FenceState.NOT_FENCED))
            .flatMap(workload -> Stream.ofNullable(known(site, workload).evidence()))
            .map(Evidence::since)
            .reduce(Tick.ZERO, Tick::max);
    boolean silent = start.plan().needsNode(site) && !start.isLive(site.node());
    return !probe.readSince(silent ? fresh : workloadsChanged);
  }

  private boolean isFenced(Site site) {
    return site.fences().stream().anyMatch(fence -> read(site, fence).state() == FenceState.FENCED);
  }

  /**
   * A boot empties the firewall. The node raises a shield again if its journal still asks for it.
   * Only a recorded lowering rules that out: after a loss of the store, a shield can be in the
   * journal although the state has no call that raised it.
   */
  private Reading readShieldAfterBoot(Site site, Target shield) {
    TargetState known = known(site, shield);
    if (known.ended(Action.FENCE).isAtLeast(known.ended(Action.UNFENCE))) {
      String label = label(site, shield);
      doubts.put(
          label,
          new Doubt(label, label + " is down after the boot", label + " is up after the boot"));
      if (turnsOutBadly.test(label)) {
        return Reading.fenced(false, DETAIL);
      }
    }
    return Reading.notFenced(DETAIL);
  }

  /** A standby that is ready, or that this run has pointed at the owner, has caught up. */
  private Readiness readiness(Site site, Target workload) {
    if (inStep.contains(label(site, workload))) {
      return new Readiness(true, null, DETAIL);
    }
    ReadinessSample last = known(site, workload).trusted();
    if (last == null) {
      return Readiness.notReady("its readiness has not been checked since the owner changed");
    }
    return last.readiness().ready() && last.readiness().lagBytes() != null
        ? new Readiness(true, 0L, DETAIL, last.readiness().quorum())
        : last.readiness();
  }

  /**
   * The standbys that are ready confirm a setting that this run has brought about. Nothing is
   * assumed about a real one that is still under way, because the real run does not wait for it
   * either.
   */
  private Optional<CommitReport> commitReport(Site owner, Target workload) {
    ReplicationState replication = state.replication();
    Set<SiteName> required = replication.required();
    if (required == null
        || replication.version().equals(start.state().replication().version())
        || read(owner, workload).state() != FenceState.NOT_FENCED) {
      return Optional.empty();
    }
    Set<SiteName> ready =
        state.plan().sitesOtherThan(owner.name()).stream()
            .filter(
                site ->
                    StandbyReadiness.counterpart(workload, site)
                        .filter(standby -> readiness(site, standby).ready())
                        .isPresent())
            .map(Site::name)
            .collect(Collectors.toSet());
    Set<SiteName> holding = ready.stream().filter(required::contains).collect(Collectors.toSet());
    return Optional.of(
        new CommitReport(
            replication.version(),
            true,
            ready,
            holding,
            Set.of(),
            holding.size() < required.size(),
            required.size(),
            holding.size(),
            null));
  }

  /** In milliseconds. It grows from the node's last answer, unless the standby is keeping up. */
  private @Nullable String lastInStep(Site site, Target workload, Duration elapsed) {
    Attempt last = known(site, workload).attempt(Action.LAST_IN_STEP).orElse(null);
    ReadinessSample latest = known(site, workload).latest();
    boolean keepingUp =
        latest != null && StandbyReadiness.isInStep(latest.readiness(), start.plan());
    if (last == null || start.predatesOutage(last.ended())) {
      return keepingUp ? "0" : null;
    } else if (last.value() == null) {
      return null;
    }
    Duration since =
        keepingUp && start.owner().filter(AssumedDevices::isServing).isPresent()
            ? Duration.ZERO
            : start.age(last.ended()).plus(elapsed);
    return Long.toString(Long.parseLong(last.value()) + since.toMillis());
  }

  private static boolean isServing(SiteEvidence site) {
    return site.workloadIsActive() && !site.nodeIsSilent();
  }

  private boolean isInDoubt(Site site, Target target, Action action) {
    TargetState known = known(site, target);
    boolean wasReady =
        known.trusted() != null
            && known.trusted().readiness().ready()
            && StandbyReadiness.wasCompared(known.trusted().readiness());
    if (action == Action.CATCH_UP && !wasReady) {
      return true;
    }
    if (target.role() == Target.Role.PROBE
        || changed.containsKey(label(site, target))
        || switchedOn.containsKey(site.name())) {
      return false;
    }
    if (known.reads(FenceState.UNKNOWN)) {
      return target.layer() == Layer.WORKLOAD
          && target.runOn() == Place.SITE
          && !known.readsEmpty()
          && !known.reading().isMisconfigured();
    }
    if (hasJustFailed(known, target, action)) {
      return true;
    }

    return !known.readSince(fresh)
        && start.openCalls().stream()
            .filter(
                open -> open.call().isAt(site.name(), target.name()) && !open.record().finished())
            .anyMatch(
                open -> open.call().action() == Action.CHECK && open.age().compareTo(OVERDUE) > 0);
  }

  /**
   * Whether the call failed within the time in which it is retried, and the reading is as it was
   * then.
   */
  private boolean hasJustFailed(TargetState known, Target target, Action action) {
    Duration retriedWithin = start.plan().fencing().backoff().plus(target.timeout());
    return known
        .attempt(action)
        .filter(last -> last.is(Outcome.Kind.FAILED) || last.is(Outcome.Kind.NO_ANSWER))
        .filter(last -> start.age(last.ended()).compareTo(retriedWithin) < 0)
        .filter(
            last -> known.evidence() == null || last.ended().isAtLeast(known.evidence().since()))
        .isPresent();
  }

  private boolean isAssumedDark(Site site) {
    return assumption == Assumption.NO_FENCE_ANSWERS
        && (state.operation() != null || !state.isOwner(site.name()))
        && !state.isDestination(site.name())
        && state.site(site.name()).exposure().mayBeActive();
  }

  /** A target that has never been read stays so, unless it is new. */
  boolean answersRoutineCheck(Site site, Target target) {
    boolean reachable =
        target.runOn() != Place.SITE
            || switchedOn.getOrDefault(site.name(), start.isLive(site.node()));
    return reachable
        && (isUnreadAndNew(site, target)
            || changed.containsKey(label(site, target))
            || known(site, target).evidence() != null);
  }

  /**
   * A target whose settings come from a previewed commit cannot be read, and is assumed to work.
   */
  private boolean isUnreadAndNew(Site site, Target target) {
    return state.site(site.name()).target(target.name()).evidence() == null
        && (site.trials().contains(target)
            || (!state.plan().equals(start.plan())
                && new PlanDiff(start.plan(), state.plan())
                    .isUntested(site.name(), target.name())));
  }

  /** A node stays live or silent, unless this run switches its host's power. */
  Map<NodeName, Facts.NodeFacts> nodes(Duration elapsed) {
    Map<NodeName, Facts.NodeFacts> nodes = new HashMap<>(start.facts().nodes());
    for (Site site : state.plan().sites().values()) {
      Facts.NodeFacts node = start.facts().nodes().get(site.node());
      if (node == null) {
        continue;
      }
      boolean live = switchedOn.getOrDefault(site.name(), node.isLive() || isAssumedDark(site));
      nodes.put(
          site.node(),
          new Facts.NodeFacts(
              node.incarnation(),
              live
                  ? Duration.ZERO
                  : Collections.max(List.of(node.silence(), node.silentAfter())).plus(elapsed),
              node.silentAfter(),
              node.isLive() ? node.heartbeatAge() : node.heartbeatAge().plus(elapsed),
              node.checksOverdueBy(),
              node.toolkit(),
              node.machine(),
              switchedOn.containsKey(site.name()) ? Map.of() : node.gateProblems(),
              node.journalProblem(),
              Set.of()));
    }
    return nodes;
  }

  /**
   * The other plans on a shared host do their part: those that are about to leave it do, and the
   * rest raise their shields for a power-on and then collect their debts.
   */
  Map<String, OtherDeviceUsers> sharers() {
    if (assumption == Assumption.READS_ONLY) {
      return start.facts().otherDeviceUsers();
    }
    Map<String, OtherDeviceUsers> all = new HashMap<>(start.facts().otherDeviceUsers());
    all.replaceAll(
        (device, others) ->
            new OtherDeviceUsers(
                others.usages().stream()
                    .map(
                        other ->
                            leavesLostHost(device, other)
                                ? other.withSiteUse(SharedDeviceUsage.SiteUse.LEAVING)
                                : other)
                    .map(other -> cooperating(other).withOnGuard(getsOnGuard(device, other)))
                    .toList(),
                null));
    return all;
  }

  /** If the node of a host that is to be fenced is silent, its other plans may fail over too. */
  private boolean leavesLostHost(String device, SharedDeviceUsage other) {
    boolean lost =
        state.operation() != null
            && start.allSites().stream()
                .filter(site -> site.nodeIsSilent() && !state.isDestination(site.name()))
                .flatMap(site -> site.site().sharedFences().stream())
                .anyMatch(fence -> fence.device().equals(device));
    if (!lost
        || other.siteUse() != SharedDeviceUsage.SiteUse.OWNER
        || other.whyNoAutomaticFailover() != null) {
      return false;
    }
    String plan = "plan " + other.plan();
    String label = plan + " leaves";
    doubts.put(
        label, new Doubt(label, plan + " fails over by itself", plan + " stays on the host"));
    return !turnsOutBadly.test(label);
  }

  private boolean getsOnGuard(String device, SharedDeviceUsage other) {
    if (other.isUnmanaged()) {
      return other.onGuard();
    }
    boolean inTrouble = other.mayDelayPowerOn() || !start.isLive(other.shieldNode());
    if (other.onGuard() || !inTrouble) {
      return true;
    } else if (!wantsPowerOn(device)) {
      return false;
    }
    String plan = "plan " + other.plan();
    doubts.put(
        plan,
        new Doubt(
            plan,
            plan + " gets ready for the power-on",
            plan + " cannot get ready for the power-on"));
    return !turnsOutBadly.test(plan);
  }

  private boolean wantsPowerOn(String device) {
    SharedDeviceUsage own = SharedDeviceUsage.byDevice(state, true).get(device);
    return own != null && own.wantsPowerOn();
  }

  private static SharedDeviceUsage cooperating(SharedDeviceUsage other) {
    return other.isUnmanaged()
        ? other
        : other
            .withSiteUse(other.isStaying() ? other.siteUse() : SharedDeviceUsage.SiteUse.NONE)
            .withWantsPowerOn(false)
            .withCollectingDebt(false);
  }

  private TargetState known(Site site, Target target) {
    SiteState known = start.state().sites().get(site.name());
    return known == null ? TargetState.UNREAD : known.target(target.name());
  }

  static String label(Site site, Target target) {
    return site.name() + "/" + target.name();
  }
}
