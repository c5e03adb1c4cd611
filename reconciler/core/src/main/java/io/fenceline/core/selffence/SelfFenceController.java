package io.fenceline.core.selffence;

import static java.util.Objects.requireNonNull;

import io.fenceline.core.failover.FailoverSteps;
import io.fenceline.core.failover.FailoverSteps.Step;
import io.fenceline.core.failover.OwnerChange;
import io.fenceline.model.plan.Generation;
import io.fenceline.model.plan.NodeName;
import io.fenceline.model.plan.SiteName;
import io.fenceline.model.plan.Target;
import io.fenceline.model.state.ArmingRecord;
import io.fenceline.model.state.Operation;
import io.fenceline.model.state.Phase;
import io.fenceline.model.state.PlanState;
import io.fenceline.model.state.Tick;
import java.time.Duration;
import java.util.Collections;
import java.util.Comparator;
import java.util.List;
import java.util.Objects;
import java.util.Optional;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * A node's decisions about fencing one site of one plan by itself. It does no I/O and reads no
 * clock: it is told what was seen and how calls ended, and says what to do.
 *
 * <p>The rule behind all of it: the node acts on timings no longer than those in the store's
 * record, and keeps the switch running while that record promises one.
 */
public final class SelfFenceController {
  /**
   * With its grace spent, a start still tries the store once. A loop of starts does not even do
   * that.
   */
  private static final Duration REPEATED_RESTART_GRACE = Duration.ofSeconds(3);

  private static final int MAX_RESTARTS_WITH_GRACE = 3;

  /**
   * A host that cut its own power must get far enough at its next boot to hear that it may stay on.
   */
  private static final Duration MIN_UPTIME_TO_CUT_POWER = Duration.ofSeconds(15);

  /** How a climb ended. */
  public enum FenceResult {
    DURABLE,
    FENCED,
    FAILED
  }

  private final SiteName site;
  private final NodeName node;
  private final String incarnation;
  private final Duration startedAt;
  private Duration graceEndsAt;
  private LastSeenPlan lastSeen = new LastSeenPlan(null, null, null, false, false);
  private @Nullable SelfFenceJournalEntry journalEntry;
  private @Nullable Duration countedHeartbeatSentAt;
  private @Nullable Duration shutdownDeadline;
  private @Nullable Duration nextFenceAt;
  private boolean durablyFenced;
  private boolean awaitingUpgrade;

  /** Begins with what the journal had when this process started. */
  public SelfFenceController(
      SiteName site,
      NodeName node,
      String incarnation,
      @Nullable SelfFenceJournalEntry journalled,
      Duration now) {
    this.site = site;
    this.node = node;
    this.incarnation = incarnation;
    this.startedAt = now;
    this.graceEndsAt =
        journalled == null || journalled.starts() >= MAX_RESTARTS_WITH_GRACE
            ? now
            : now.plus(journalled.starts() == 0 ? journalled.after() : REPEATED_RESTART_GRACE);
    this.journalEntry =
        journalled == null
            ? null
            : journalled.withStarts(Math.min(MAX_RESTARTS_WITH_GRACE, journalled.starts() + 1));
  }

  /** What the journal must hold. */
  public Optional<SelfFenceJournalEntry> journalEntry() {
    return Optional.ofNullable(journalEntry);
  }

  public void observe(LastSeenPlan next, Duration now) {
    lastSeen = next;
    PlanState state = next.state();
    SelfFenceJournalEntry before = journalEntry;
    if (state != null) {
      awaitingUpgrade = false;
      journalEntry = SelfFenceJournalEntry.next(before, site, node, state, next.arming());
    }
    if (journalEntry == null) {
      return;
    }
    if (before == null
        || !before.generation().equals(journalEntry.generation())
        || (before.fenced() && !journalEntry.fenced())) {
      durablyFenced = false;
      nextFenceAt = null;
    }
    if (before == null || !before.binding() || journalEntry.after().compareTo(before.after()) < 0) {
      // A duty that is new, or stricter, runs from now and not from an older report.
      graceEndsAt = now.plus(journalEntry.after());
    }
    Duration reported = next.heartbeatSentAt();
    if (reported != null
        && !reported.equals(countedHeartbeatSentAt)
        && (next.isOwner(site) || next.isFrozenFor(site))) {
      countedHeartbeatSentAt = reported;
      journalEntry = journalEntry.withStarts(0);
    }
  }

  /**
   * The node has just reached the store, but may not send heartbeats until older nodes have
   * stopped. The site still owns the plan, and no arming record promises a self-fence, so no
   * failover can wait for one. This counts as a heartbeat does, and a shutdown then has nothing to
   * disarm.
   */
  public void storeReachedDuringUpgrade(Duration now) {
    if (journalEntry != null) {
      awaitingUpgrade = true;
      graceEndsAt = now.plus(journalEntry.after());
      journalEntry = journalEntry.withStarts(0);
    }
  }

  /** Begins a clean shutdown: disarm by a time, or else fence. */
  public void beginShutdown(Duration until) {
    shutdownDeadline = until;
  }

  /** Whether the process may end without leaving a promise, or a switch, behind. */
  public boolean isShutdownComplete() {
    return journalEntry == null
        || (journalEntry.running() == null
            && (!isObligedToFence() || journalEntry.fenced())
            && (!lastSeen.storeReachable() || armingToWrite(DeadmanStatus.UNKNOWN).isEmpty()));
  }

  /** When something is due if nothing else happens. */
  public Optional<Duration> nextWakeUp(Duration now) {
    return Stream.of(fenceDeadline(), shutdownDeadline, nextFenceAt)
        .filter(moment -> moment != null && moment.compareTo(now) > 0)
        .min(Comparator.naturalOrder());
  }

  /** Whether the site must be stopped now. A climb goes no further once this is false. */
  public boolean mustFence(Duration now) {
    PlanState state = lastSeen.state();
    boolean prepared =
        lastSeen.storeReachable()
            && state != null
            && state.sites().containsKey(site)
            && state.site(site).preparing() != null;
    boolean disarmRefused =
        state != null
            && !state.isOwner(site)
            && !lastSeen.isFrozenFor(site)
            && (shutdownDeadline != null || !SelfFenceJournalEntry.isArmingWanted(state));
    boolean outOfTime =
        now.compareTo(fenceDeadline()) >= 0
            || (shutdownDeadline != null && now.compareTo(shutdownDeadline) >= 0);
    return isObligedToFence() && !prepared && (disarmRefused || outOfTime);
  }

  /** How long until it fences if no report counts: zero once it must, or has. Only for showing. */
  public Optional<Duration> timeUntilFence(Duration now) {
    if (mustFence(now) || (isObligedToFence() && requireNonNull(journalEntry).fenced())) {
      return Optional.of(Duration.ZERO);
    }
    return isObligedToFence() && now.compareTo(fenceDeadline()) < 0
        ? Optional.of(fenceDeadline().minus(now))
        : Optional.empty();
  }

  /** Whether a climb may go on to a level that cuts power. */
  public boolean mayCutPower(Duration now) {
    PlanState state = lastSeen.state();
    Operation operation = state == null || !lastSeen.storeReachable() ? null : state.operation();
    boolean handingOver =
        operation != null
            && FailoverSteps.of(operation).has(Step.STOP_OLD_OWNER)
            && journalEntry != null
            && journalEntry.site().workloadLevel().isPresent();
    return !handingOver
        && journalEntry != null
        && (countedHeartbeatSentAt != null
            || shutdownDeadline != null
            || now.minus(startedAt)
                    .compareTo(
                        Collections.min(List.of(journalEntry.after(), MIN_UPTIME_TO_CUT_POWER)))
                >= 0);
  }

  /**
   * Whether another plan's self-fence may fire a shared power fence, as this one's would. One that
   * this plan knows to be miswired is not in its charge.
   */
  public boolean agreesToPowerOff(Target power, Duration now) {
    return journalEntry != null
        && mustFence(now)
        && mayCutPower(now)
        && journalEntry.site().fences().stream()
            .anyMatch(own -> own.device().equals(power.device()));
  }

  /** Whether to begin fencing the site now. */
  public boolean beginFence(Duration now) {
    if (journalEntry == null
        || !mustFence(now)
        || (nextFenceAt != null && now.compareTo(nextFenceAt) < 0)) {
      return false;
    }
    journalEntry = journalEntry.withStarts(Math.max(1, journalEntry.starts()));
    return true;
  }

  /**
   * A climb has ended; it is made again in case the fence comes undone, and sooner if it fell
   * short.
   */
  public void fenceEnded(Generation generation, FenceResult result, Duration now) {
    if (journalEntry != null && journalEntry.generation().equals(generation)) {
      boolean fenced = result != FenceResult.FAILED;
      durablyFenced = result == FenceResult.DURABLE;
      journalEntry = journalEntry.withFenced(journalEntry.fenced() || fenced);
      nextFenceAt =
          now.plus(fenced ? journalEntry.rates().recheck() : journalEntry.rates().retry());
    }
  }

  /** What it needs of its switch now. That enters the switch in the {@link #journalEntry}. */
  public Optional<DeadmanDemand> updateDeadmanDemand(Duration now) {
    if (journalEntry == null) {
      return Optional.empty();
    }
    Duration renewUntil =
        countedHeartbeatSentAt == null ? null : countedHeartbeatSentAt.plus(journalEntry.after());
    Target running = journalEntry.running();
    if (running != null && mayStopDeadman(running)) {
      return Optional.of(new DeadmanDemand(running, false, renewUntil));
    }
    if (shouldBeArmed() && renewUntil != null && now.compareTo(renewUntil) < 0) {
      running = journalEntry.site().deadman().filter(this::isWithinPromisedExpiry).orElse(running);
      journalEntry = journalEntry.withRunning(running);
    }
    return Optional.ofNullable(running).map(target -> new DeadmanDemand(target, true, renewUntil));
  }

  /** The switch that it no longer held has stopped, or runs on for other plans alone. */
  public void deadmanReleased() {
    journalEntry = requireNonNull(journalEntry).withRunning(null);
  }

  /** The record that the store should have, if it has another. */
  public Optional<ArmingRecord> armingToWrite(DeadmanStatus deadman) {
    PlanState state = lastSeen.state();
    if (state == null || journalEntry == null || !state.isOwner(site)) {
      return Optional.empty();
    }
    ArmingRecord written = lastSeen.armingOf(site).orElse(null);
    Optional<Tick> asked = state.automation().disarmSince();
    ArmingRecord.Timings timings = null;
    ArmingRecord.Stage stage =
        journalEntry.fenced()
            ? ArmingRecord.Stage.SELF_FENCED
            : journalEntry.running() == null
                ? ArmingRecord.Stage.IDLE
                : ArmingRecord.Stage.RELEASED;
    if (shouldBeArmed()) {
      timings = timingsToPromise(journalEntry, deadman);
      if (timings == null) {
        return Optional.empty();
      }
      stage = ArmingRecord.Stage.ARMED;
    } else if (written == null
        && !(state.plan().fencing().selfFence().enabled()
            && (journalEntry.fenced() || shutdownDeadline != null || asked.isPresent()))) {
      return Optional.empty();
    }
    boolean troubled =
        stage == ArmingRecord.Stage.RELEASED
            || (timings != null && timings.expiry() == null && journalEntry.running() != null);
    String trouble =
        troubled
            ? Optional.ofNullable(deadman.failure())
                .orElse(written != null && written.stage() == stage ? written.trouble() : null)
            : null;
    ArmingRecord next =
        new ArmingRecord(
            site,
            state.generation(),
            incarnation,
            state.tick(),
            stage,
            timings,
            shutdownDeadline != null,
            trouble);
    return written != null
            && saysTheSame(written, next)
            && written.asOf().isAtLeast(asked.orElse(Tick.ZERO))
        ? Optional.empty()
        : Optional.of(next);
  }

  /**
   * Null until the switch is known to be running within the plan's time-out, or known not to be.
   */
  private static ArmingRecord.@Nullable Timings timingsToPromise(
      SelfFenceJournalEntry of, DeadmanStatus deadman) {
    Duration after = of.rates().selfFence().after();
    Duration wanted = of.site().deadman().map(Target::expiresAfter).orElse(null);
    Duration confirmed = deadman.expiry();
    if (wanted == null || (confirmed == null && deadman.failure() != null)) {
      return new ArmingRecord.Timings(after, null);
    }
    return confirmed != null && confirmed.compareTo(wanted) <= 0
        ? new ArmingRecord.Timings(after, wanted)
        : null;
  }

  private static boolean saysTheSame(ArmingRecord written, ArmingRecord next) {
    return written.incarnation().equals(next.incarnation())
        && written.stage() == next.stage()
        && Objects.equals(written.timings(), next.timings())
        && written.closing() == next.closing()
        && (written.trouble() == null) == (next.trouble() == null);
  }

  // Not before ACTIVE: until then the leader may yet unfence a site that has fenced itself and
  // stopped its switch.
  private boolean shouldBeArmed() {
    PlanState state = lastSeen.state();
    SelfFenceJournalEntry held = journalEntry;
    if (state == null
        || held == null
        || !state.isOwner(site)
        || state.phase() != Phase.ACTIVE
        || !SelfFenceJournalEntry.isArmingWanted(state)
        || held.fenced()
        || shutdownDeadline != null) {
      return false;
    }
    Target running = held.running();
    return running == null
        || held.site()
            .deadman()
            .filter(wanted -> wanted.device().equals(running.device()))
            .isPresent();
  }

  /** A longer time-out waits until the record has it. */
  private boolean isWithinPromisedExpiry(Target wanted) {
    return promisedTimings()
        .map(ArmingRecord.Timings::expiry)
        .filter(expiry -> expiry.compareTo(wanted.expiresAfter()) < 0)
        .isEmpty();
  }

  private Optional<ArmingRecord.Timings> promisedTimings() {
    return lastSeen.armingOf(site).map(ArmingRecord::timings);
  }

  private boolean mayStopDeadman(Target running) {
    boolean fenced = requireNonNull(journalEntry).fenced();
    // While closing or after a self-fence, an earlier write may still be on its way. Only a later
    // one rules it out.
    boolean unpromised =
        lastSeen.isOwner(site)
            && !shouldBeArmed()
            && shutdownDeadline == null
            && !fenced
            && promisedTimings().isEmpty();
    boolean withdrawn =
        fenced
            && lastSeen
                .armingOf(site)
                .filter(record -> record.stage() == ArmingRecord.Stage.SELF_FENCED)
                .isPresent();
    return !isObligedToFence()
        || durablyFenced
        || unpromised
        || withdrawn
        || (running.isShared() && isRevokedByPlannedFailover());
  }

  /**
   * Whether a planned failover has taken the grant, and given up for good the right to wait for its
   * switch. However long that takes, it must not cost the other plans their host.
   */
  private boolean isRevokedByPlannedFailover() {
    PlanState state = lastSeen.state();
    Operation operation = state == null ? null : state.operation();
    return state != null
        && operation != null
        && OwnerChange.of(operation).handsOver(site)
        && operation.backedGrant() == null
        && state.generation().equals(requireNonNull(journalEntry).generation().next());
  }

  /** Whether the node still owes a self-fence. A shutdown ends that for this process alone. */
  private boolean isObligedToFence() {
    boolean released =
        shutdownDeadline != null
            && (awaitingUpgrade
                || (lastSeen.storeReachable() && lastSeen.isFrozenFor(site))
                || lastSeen
                    .armingOf(site)
                    .filter(record -> record.closing() && record.incarnation().equals(incarnation))
                    .isPresent());
    return journalEntry != null && journalEntry.binding() && !released;
  }

  private Duration fenceDeadline() {
    Duration since = countedHeartbeatSentAt;
    if (since == null || journalEntry == null) {
      return graceEndsAt;
    }
    Duration own = Collections.max(List.of(graceEndsAt, since.plus(journalEntry.after())));
    return promisedTimings()
        .map(timings -> Collections.min(List.of(own, since.plus(timings.after()))))
        .orElse(own);
  }
}
