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
import io.fenceline.model.state.ArmingRecord.Stage;
import io.fenceline.model.state.ArmingRecord.Timings;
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
 * Decides, on the owner's node, when one site of one plan is armed, disarmed and fenced. The
 * protocol is described in {@link io.fenceline.core.selffence this package's comment}.
 *
 * <p>It does no I/O and reads no clock. On every heartbeat, change of the plan and timer, its
 * runner in {@code SelfFenceManager} calls {@link #observe}, and then carries out the answers of
 * {@link #beginFence}, {@link #updateDeadmanDemand}, {@link #journalEntry} and {@link
 * #armingToWrite}. All moments are on the node's monotonic clock.
 */
public final class SelfFenceController {
  /**
   * How long a restarted node waits for the store before it fences its own site. The first restart
   * in an outage waits the full {@code after_seconds}, unless a fence had already begun. If every
   * restart did, a crash-looping node would never fence. So the next two wait only this long, and
   * later ones not at all.
   */
  private static final Duration REPEATED_RESTART_GRACE = Duration.ofSeconds(3);

  private static final int MAX_RESTARTS_WITH_GRACE = 3;

  /**
   * A node that has no grace left still cuts no power this soon after its start. Otherwise a host
   * that once powered itself off would do so at every boot, before it could reach the store.
   */
  private static final Duration MIN_UPTIME_TO_CUT_POWER = Duration.ofSeconds(15);

  /** How an attempt to fence the site ended. */
  public enum FenceResult {
    /** The fence survives a reboot, so the dead-man switch is no longer needed. */
    DURABLE,
    FENCED,
    FAILED
  }

  private final SiteName site;
  private final NodeName node;
  private final String incarnation;
  private final Duration startedAt;
  private LastSeenPlan lastSeen = new LastSeenPlan(null, null, null, false, false);

  /** Null while the node has no duty towards this site. */
  private @Nullable SelfFenceJournalEntry journalEntry;

  /** When the newest heartbeat that counted was sent; null if none has counted in this process. */
  private @Nullable Duration countedHeartbeatSentAt;

  /** When a node that has just started, or was just given the duty, fences if nothing counts. */
  private Duration graceEndsAt;

  private @Nullable Duration shutdownDeadline;
  private @Nullable Duration nextFenceAt;
  private boolean durablyFenced;
  private boolean awaitingUpgrade;

  /** Begins with what the journal had when this process started, and counts the restart in it. */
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

  /** What the node's journal must hold for this site. */
  public Optional<SelfFenceJournalEntry> journalEntry() {
    return Optional.ofNullable(journalEntry);
  }

  /** Takes in the node's latest view of the plan, and decides whether its heartbeat counts. */
  public void observe(LastSeenPlan next, Duration now) {
    lastSeen = next;
    PlanState state = next.state();
    SelfFenceJournalEntry before = journalEntry;
    if (state != null) {
      journalEntry = SelfFenceJournalEntry.next(before, site, node, state, next.arming());
    }
    if (journalEntry == null) {
      return;
    }
    if (before == null
        || !before.generation().equals(journalEntry.generation())
        || (before.fenced() && !journalEntry.fenced())) {
      // The site has a new grant or runs again, so an earlier self-fence no longer holds.
      durablyFenced = false;
      nextFenceAt = null;
    }
    if (before == null || !before.binding() || journalEntry.after().compareTo(before.after()) < 0) {
      // Self-fencing was just enabled, or its time shortened. Measured from an older heartbeat,
      // the new time might be over already.
      graceEndsAt = now.plus(journalEntry.after());
    }
    Duration sentAt = next.heartbeatSentAt();
    if (sentAt != null
        && !sentAt.equals(countedHeartbeatSentAt)
        && (next.isOwner(site) || next.isFrozenFor(site))) {
      countedHeartbeatSentAt = sentAt;
      awaitingUpgrade = false;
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

  /** The next moment at which an answer changes only because time has passed. */
  public Optional<Duration> nextWakeUp(Duration now) {
    return Stream.of(fenceDeadline(), shutdownDeadline, nextFenceAt)
        .filter(moment -> moment != null && moment.compareTo(now) > 0)
        .min(Comparator.naturalOrder());
  }

  // Fencing the site

  /**
   * Whether the site must be stopped now. An escalation tries no further level once this is false.
   * A site that an operator has marked with {@code prepare} is being worked on, and is left alone.
   */
  public boolean mustFence(Duration now) {
    PlanState state = lastSeen.state();
    boolean prepared =
        lastSeen.storeReachable()
            && state != null
            && state.sites().containsKey(site)
            && state.site(site).preparing() != null;
    // After the revoke the arming record cannot be changed, and a failover may be waiting on it.
    boolean tooLateToDisarm =
        state != null
            && !state.isOwner(site)
            && !lastSeen.isFrozenFor(site)
            && (shutdownDeadline != null || !SelfFenceJournalEntry.isArmingWanted(state));
    boolean outOfTime =
        now.compareTo(fenceDeadline()) >= 0
            || (shutdownDeadline != null && now.compareTo(shutdownDeadline) >= 0);
    return isObligedToFence() && !prepared && (tooLateToDisarm || outOfTime);
  }

  /** Which of the conditions of {@link #mustFence} holds, for the log. */
  public String fenceCause(Duration now) {
    if (now.compareTo(fenceDeadline()) >= 0) {
      return "no heartbeat was confirmed in time";
    }
    if (shutdownDeadline != null && now.compareTo(shutdownDeadline) >= 0) {
      return "the node is shutting down, and the store did not confirm the disarm in time";
    }
    return "the site no longer owns the plan, and it is too late to disarm its self-fence";
  }

  /**
   * Begins an attempt to fence the site if one is due, and returns whether it did. That uses up the
   * full grace, so a restart from now on does not get another {@code after_seconds}.
   */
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
   * An attempt has ended. A failure is repeated after {@code retry_seconds}. A success is repeated
   * after {@code recheck_seconds}, in case somebody has started the workload again.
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

  /**
   * Whether an escalation may go on to a level that cuts power. It may not just after the node's
   * start. Nor may it while the node can see a planned failover that will stop the workload,
   * because that needs the host up to fetch its last writes.
   */
  public boolean mayCutPower(Duration now) {
    if (journalEntry == null) {
      return false;
    }
    Operation operation = lastSeen.storeReachable() ? lastSeen.operation() : null;
    boolean handingOver =
        operation != null
            && FailoverSteps.of(operation).has(Step.STOP_OLD_OWNER)
            && journalEntry.site().workloadLevel().isPresent();
    Duration minUptime = Collections.min(List.of(journalEntry.after(), MIN_UPTIME_TO_CUT_POWER));
    boolean justStarted =
        countedHeartbeatSentAt == null
            && shutdownDeadline == null
            && now.minus(startedAt).compareTo(minUptime) < 0;
    return !handingOver && !justStarted;
  }

  /**
   * Whether another plan's self-fence may fire a power device that it shares with this plan. It may
   * only if this plan would fire it too. A device that this plan knows to be miswired is not in the
   * journal entry, so it is never agreed to.
   */
  public boolean agreesToPowerOff(Target power, Duration now) {
    return journalEntry != null
        && mustFence(now)
        && mayCutPower(now)
        && journalEntry.site().fences().stream()
            .anyMatch(own -> own.device().equals(power.device()));
  }

  /** For the metrics: how long until it fences if no heartbeat counts. Zero once it must or has. */
  public Optional<Duration> timeUntilFence(Duration now) {
    if (mustFence(now) || (isObligedToFence() && requireNonNull(journalEntry).fenced())) {
      return Optional.of(Duration.ZERO);
    }
    return isObligedToFence() && now.compareTo(fenceDeadline()) < 0
        ? Optional.of(fenceDeadline().minus(now))
        : Optional.empty();
  }

  /**
   * {@code after_seconds} from the last heartbeat that counted. A grace may make that later, but
   * never later than the arming record has promised.
   */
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

  /**
   * Whether this process has the duty to fence the site. A shutdown ends it once no failover can be
   * relying on it. The journal keeps the duty, so the next process takes it up again.
   */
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

  // The dead-man switch

  /**
   * Decides what this plan needs of its switch now. A switch that is to be armed is entered in the
   * {@link #journalEntry}, which the caller must write before it passes the demand on.
   */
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

  /** The switch that this plan no longer needs has stopped, or runs on for other plans only. */
  public void deadmanReleased() {
    journalEntry = requireNonNull(journalEntry).withRunning(null);
  }

  /** When a commit lengthens the switch's time-out, the arming record must say so first. */
  private boolean isWithinPromisedExpiry(Target wanted) {
    return promisedTimings()
        .map(Timings::expiry)
        .filter(expiry -> expiry.compareTo(wanted.expiresAfter()) < 0)
        .isEmpty();
  }

  /** The switch stops only once no failover can rely on it, or the site is fenced for good. */
  private boolean mayStopDeadman(Target running) {
    boolean fenced = requireNonNull(journalEntry).fenced();
    // During a shutdown or after a self-fence, it is not enough that the record promises nothing:
    // an ARMED that was sent earlier may still land. Only seeing a later write rules that out.
    boolean nothingPromised =
        lastSeen.isOwner(site)
            && !shouldBeArmed()
            && shutdownDeadline == null
            && !fenced
            && promisedTimings().isEmpty();
    boolean selfFenceRecorded =
        fenced
            && lastSeen
                .armingOf(site)
                .filter(record -> record.stage() == Stage.SELF_FENCED)
                .isPresent();
    return !isObligedToFence()
        || durablyFenced
        || nothingPromised
        || selfFenceRecorded
        || (running.isShared() && isRevokedByPlannedFailover());
  }

  /**
   * Whether a planned failover has revoked this site's grant, and will never wait for its switch.
   * The site's heartbeats no longer count, so a shared switch would fire under the other plans if
   * the failover were slow.
   */
  private boolean isRevokedByPlannedFailover() {
    PlanState state = lastSeen.state();
    Operation operation = lastSeen.operation();
    return state != null
        && operation != null
        && OwnerChange.of(operation).handsOver(site)
        && operation.backedGrant() == null
        && state.generation().equals(requireNonNull(journalEntry).generation().next());
  }

  // The arming record

  /**
   * The record to write, if the one in the store is out of date. A pause or a commit that waits for
   * the disarm gets a new record even if nothing else in it changes, as the node's answer.
   */
  public Optional<ArmingRecord> armingToWrite(DeadmanStatus deadman) {
    PlanState state = lastSeen.state();
    if (state == null || journalEntry == null || !state.isOwner(site)) {
      return Optional.empty();
    }
    ArmingRecord written = lastSeen.armingOf(site).orElse(null);
    Optional<Tick> disarmAsked = state.automation().disarmSince();
    Timings timings = null;
    Stage stage =
        journalEntry.fenced()
            ? Stage.SELF_FENCED
            : journalEntry.running() == null ? Stage.IDLE : Stage.RELEASED;
    if (shouldBeArmed()) {
      timings = timingsToPromise(journalEntry, deadman);
      if (timings == null) {
        return Optional.empty();
      }
      stage = Stage.ARMED;
    } else if (written == null
        && !(state.plan().fencing().selfFence().enabled()
            && (journalEntry.fenced() || shutdownDeadline != null || disarmAsked.isPresent()))) {
      // There is no promise to withdraw, and nobody is waiting for a record.
      return Optional.empty();
    }
    // The switch is not stopped yet, or would not start.
    boolean troubled =
        stage == Stage.RELEASED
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
            && written.asOf().isAtLeast(disarmAsked.orElse(Tick.ZERO))
        ? Optional.empty()
        : Optional.of(next);
  }

  /**
   * A site is not armed before the plan is ACTIVE. Until then the leader may still unfence a site
   * that has fenced itself and stopped its switch. If a commit has named another device as the
   * switch, the site disarms first, and arms again once the old one has stopped.
   */
  private boolean shouldBeArmed() {
    PlanState state = lastSeen.state();
    if (state == null
        || journalEntry == null
        || !state.isOwner(site)
        || state.phase() != Phase.ACTIVE
        || !SelfFenceJournalEntry.isArmingWanted(state)
        || journalEntry.fenced()
        || shutdownDeadline != null) {
      return false;
    }
    Target running = journalEntry.running();
    return running == null
        || journalEntry
            .site()
            .deadman()
            .filter(wanted -> wanted.device().equals(running.device()))
            .isPresent();
  }

  /**
   * The timings that the node can promise. They have no expiry if the site has no switch or it will
   * not start. Null while it is not yet known whether the switch runs within the plan's time-out.
   */
  private static @Nullable Timings timingsToPromise(
      SelfFenceJournalEntry entry, DeadmanStatus deadman) {
    Duration after = entry.rates().selfFence().after();
    Duration wanted = entry.site().deadman().map(Target::expiresAfter).orElse(null);
    Duration confirmed = deadman.expiry();
    if (wanted == null || (confirmed == null && deadman.failure() != null)) {
      return new Timings(after, null);
    }
    return confirmed != null && confirmed.compareTo(wanted) <= 0
        ? new Timings(after, wanted)
        : null;
  }

  private Optional<Timings> promisedTimings() {
    return lastSeen.armingOf(site).map(ArmingRecord::timings);
  }

  /** The wording of a failure may change with every try, and is not worth a write. */
  private static boolean saysTheSame(ArmingRecord written, ArmingRecord next) {
    return written.incarnation().equals(next.incarnation())
        && written.stage() == next.stage()
        && Objects.equals(written.timings(), next.timings())
        && written.closing() == next.closing()
        && (written.trouble() == null) == (next.trouble() == null);
  }

  // Shutdown

  /** The node got SIGTERM. It must disarm by the deadline, or else fence the site. */
  public void beginShutdown(Duration deadline) {
    shutdownDeadline = deadline;
  }

  /** Whether the process may exit: it leaves no switch running and no promise unkept. */
  public boolean isShutdownComplete() {
    return journalEntry == null
        || (journalEntry.running() == null
            && (!isObligedToFence() || journalEntry.fenced())
            && (!lastSeen.storeReachable() || armingToWrite(DeadmanStatus.UNKNOWN).isEmpty()));
  }
}
