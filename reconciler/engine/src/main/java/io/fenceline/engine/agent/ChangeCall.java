package io.fenceline.engine.agent;

import static java.util.Objects.requireNonNull;

import io.fenceline.driver.Outcome;
import io.fenceline.driver.Reading;
import io.fenceline.engine.device.DeviceCaller;
import io.fenceline.engine.device.TargetQueue;
import io.fenceline.engine.device.TaskFactory;
import io.fenceline.engine.journal.NodeJournal;
import io.fenceline.engine.mirror.Mirror;
import io.fenceline.engine.mirror.Seen;
import io.fenceline.engine.port.Devices;
import io.fenceline.engine.port.Store;
import io.fenceline.engine.port.TargetRef;
import io.fenceline.engine.port.Transaction;
import io.fenceline.engine.support.Alarm;
import io.fenceline.engine.support.Loop;
import io.fenceline.engine.support.NodeIdentity;
import io.fenceline.model.call.CallRecord;
import io.fenceline.model.call.CallResult;
import io.fenceline.model.call.DeviceCall;
import io.fenceline.model.plan.PlanName;
import io.fenceline.model.state.Action;
import io.fenceline.model.state.PlanState;
import java.time.Duration;
import java.util.Collections;
import java.util.List;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Runs one recorded call that changes a device. It waits for its turn at the target, claims the
 * call, syncs the journal, calls the driver, reads the device back, and writes the result. The
 * deadline runs from before the claim is sent, so it passes before any leader can count the call as
 * expired.
 */
final class ChangeCall {
  private static final Logger LOG = LoggerFactory.getLogger(ChangeCall.class);

  /** A leader waits at least this long after a call's deadline before it closes the call. */
  private static final Duration LEADER_MARGIN = Duration.ofSeconds(1);

  /** A device gets this pause even if an attempt took longer than the call's repeat interval. */
  private static final Duration MIN_PAUSE_BETWEEN_ATTEMPTS = Duration.ofMillis(100);

  private static final Duration MAX_MIRROR_AGE = Duration.ofSeconds(1);

  /** How the run ended. A call that was never claimed may be started again. */
  enum Ending {
    NEVER_CLAIMED,
    OVER
  }

  private final NodeIdentity self;
  private final Loop loop;
  private final Mirror mirror;
  private final NodeJournal journal;
  private final DeviceCaller devices;
  private final TaskFactory tasks;
  private final PlanName plan;
  private final CallClaim claim;
  private final DeviceCall call;
  private final Consumer<Ending> onEnd;
  private final Alarm repeat;
  private TargetQueue.@Nullable Ticket ticket;
  private Duration attemptBegan = Duration.ZERO;
  private Duration deadlineFrom = Duration.ZERO;

  /** Set once a repeating call has had an attempt that got no answer. */
  private @Nullable CallResult lastAttempt;

  private boolean idle = true;

  /** Read by the driver's thread. */
  private volatile boolean ownsPlan;

  /** Whether the driver returned so late that the leader may have closed the call. */
  private boolean late;

  ChangeCall(
      NodeIdentity self,
      Loop loop,
      Mirror mirror,
      NodeJournal journal,
      DeviceCaller devices,
      TaskFactory tasks,
      CallClaim claim,
      Consumer<Ending> onEnd) {
    this.self = self;
    this.loop = loop;
    this.mirror = mirror;
    this.journal = journal;
    this.devices = devices;
    this.tasks = tasks;
    this.claim = claim;
    this.plan = claim.plan();
    this.call = claim.call();
    this.onEnd = onEnd;
    this.repeat = new Alarm(loop, this::start);
  }

  void start() {
    ticket =
        devices
            .queue()
            .enter(
                new TargetRef(plan, call.site(), call.target()),
                call.action(),
                mine -> {
                  if (idle && mine.equals(ticket)) {
                    beginAttempt();
                  }
                });
  }

  /** Ends the run if it is queued or between attempts. An attempt in flight is never cut short. */
  void withdraw() {
    if (idle) {
      idle = false;
      repeat.cancel();
      giveUp("it was withdrawn");
    }
  }

  /**
   * Tells a running restart if a failover has taken the plan from its site. A freeze gives the plan
   * to nobody else, and is no reason to leave the workload stopped.
   */
  void stateChanged(PlanState state) {
    if (call.generation().isBelow(state.generation()) && !state.isFrozenOrRetired()) {
      ownsPlan = false;
    }
  }

  private boolean isOwnerAtCallsGeneration(PlanState state) {
    return state.isOwner(call.site()) && state.generation().equals(call.generation());
  }

  private void beginAttempt() {
    idle = false;
    attemptBegan = loop.now();
    deadlineFrom = attemptBegan;
    if (!isCurrent()) {
      giveUp("it is no longer current");
    } else if (lastAttempt == null) {
      acquireClaim(
          call.node() == null
              ? List.of(self.holdsName(), mirror.members().termGuard())
              : List.of(self.holdsName()));
    } else if (claim.hasAttempt()) {
      confirmRepeat();
    } else {
      // The first attempt could not be recorded. Until it is, the leader times the call from its
      // claim, and would count a repeat as expired.
      claim.recordAttempt(
          lastAttempt,
          written -> {
            if (written) {
              claimConfirmed(CallClaim.Status.HELD);
            } else {
              claim.confirm(this::claimConfirmed);
            }
          });
    }
  }

  /**
   * Before each repeat, the node must know that the leader has not cancelled the call. The mirror
   * has every write from before the last heartbeat was sent. So it can stand in for a read of the
   * store at that moment, if the deadline runs from then too. Thousands of debts then cost the
   * store nothing.
   */
  private void confirmRepeat() {
    Duration asOf = mirror.members().connectivity().currentAsOf();
    Duration oldest = Collections.min(List.of(MAX_MIRROR_AGE, call.timeout().dividedBy(10)));
    if (asOf != null && loop.since(asOf).compareTo(oldest) <= 0 && claim.isUnchangedInMirror()) {
      deadlineFrom = asOf;
      claimConfirmed(CallClaim.Status.HELD);
    } else {
      claim.confirm(this::claimConfirmed);
    }
  }

  private boolean isCurrent() {
    return !call.generation().isBelow(journal.generation(plan))
        && (call.node() != null || self.leads(mirror.members().leader()))
        && tasks.forCall(plan, call).isPresent();
  }

  private void acquireClaim(List<Transaction.Guard> conditions) {
    claim.acquire(
        conditions,
        status -> {
          if (status == CallClaim.Status.HELD) {
            awaitJournal();
          } else if (status == CallClaim.Status.LOST) {
            giveUp("it was withdrawn");
          } else if (timeLeft().isNegative()) {
            finishWithoutCalling("the store did not confirm it in time");
          } else {
            loop.retry(() -> acquireClaim(conditions));
          }
        });
  }

  private void claimConfirmed(CallClaim.Status status) {
    if (status == CallClaim.Status.UNKNOWN
        || (status == CallClaim.Status.HELD && !claim.hasAttempt())) {
      scheduleRepeat();
    } else if (status == CallClaim.Status.HELD && !claim.isCancelled()) {
      callDevice();
    } else {
      giveUp("it was withdrawn");
    }
  }

  /**
   * The journal must hold the call's generation first, so that the node can tell if the store later
   * loses it. A fence goes ahead even if that fails, because a full disk is a common reason to fail
   * over. So does the start of a fenced standby, which the catch-up may need.
   */
  private void awaitJournal() {
    loop.when(
        journal.sync(plan),
        done -> callDevice(),
        cause -> {
          if (call.action() == Action.FENCE || call.action() == Action.START_STANDBY) {
            callDevice();
          } else {
            finish(
                CallResult.error(
                    call.action(),
                    call.issued(),
                    "node " + self.name() + " cannot write its journal: " + cause));
          }
        });
  }

  private void callDevice() {
    Duration left = timeLeft();
    Devices.Task task = tasks.forCall(plan, call).orElse(null);
    if (task == null || call.generation().isBelow(journal.generation(plan))) {
      finishWithoutCalling("the plan's state has changed since the call was issued");
    } else if (left.isNegative() || left.isZero() || claim.isCancelled()) {
      finishWithoutCalling("it timed out before it could start");
    } else {
      ownsPlan = mirror.plan(plan).state().filter(this::isOwnerAtCallsGeneration).isPresent();
      devices.perform(task.withTimeout(left).withOwnsPlan(() -> ownsPlan), this::deviceReturned);
    }
  }

  private void deviceReturned(CallResult change) {
    late = timeLeft().plus(LEADER_MARGIN).isNegative();
    Outcome outcome = requireNonNull(change.outcome());
    boolean unanswered = outcome.kind() == Outcome.Kind.NO_ANSWER;
    if (lastAttempt == null || !unanswered) {
      LOG.info(
          "{}: {} {}/{} at generation {}: {} {}",
          plan,
          call.action(),
          call.site(),
          call.target(),
          call.generation(),
          outcome.kind(),
          outcome.detail());
    }
    // A read-back would only wait for the same silent device again.
    if (unanswered && (lastAttempt != null || timeLeft().compareTo(Duration.ZERO) <= 0)) {
      attemptEnded(change.withReadBack(change.began(), Reading.noAnswer(outcome.detail())));
    } else {
      readBack(change);
    }
  }

  private void readBack(CallResult change) {
    Devices.Task check = tasks.forReadBack(plan, call).orElse(null);
    if (check == null) {
      attemptEnded(change);
    } else {
      devices.perform(
          check, read -> attemptEnded(change.withReadBack(read.began(), read.reading())));
    }
  }

  private void attemptEnded(CallResult result) {
    if (!call.isRepeating() || !result.wentUnanswered() || late) {
      finish(result);
      return;
    }
    lastAttempt = result;
    if (claim.hasAttempt()) {
      scheduleRepeat();
    } else {
      claim.recordAttempt(result, written -> scheduleRepeat());
    }
  }

  private void scheduleRepeat() {
    leaveQueue();
    idle = true;
    Seen<CallRecord> seen = mirror.plan(plan).calls().get(call.id());
    if ((seen != null && seen.value().cancelled()) || !isCurrent()) {
      withdraw();
    } else {
      repeat.set(
          Collections.max(
              List.of(
                  MIN_PAUSE_BETWEEN_ATTEMPTS,
                  requireNonNull(call.repeatEvery()).minus(loop.since(attemptBegan)))));
    }
  }

  private void giveUp(String why) {
    if (lastAttempt == null) {
      leaveQueue();
      onEnd.accept(Ending.NEVER_CLAIMED);
    } else {
      finishWithoutCalling(why);
    }
  }

  private void finishWithoutCalling(String why) {
    // If the store used up the time, the device has not failed, and the leader must not escalate to
    // the next fence level.
    boolean stalled = loop.since(attemptBegan).compareTo(Store.DEADLINE) >= 0;
    finish(
        lastAttempt != null
            ? lastAttempt
            : stalled
                ? CallResult.notMade(call.issued())
                : CallResult.of(
                    call.issued(), Outcome.noAnswer("the call was not made: " + why), null));
  }

  private void finish(CallResult result) {
    leaveQueue();
    claim.finish(
        result,
        written -> {
          if (late && !written) {
            LOG.warn(
                "{}: {} {}/{} finished after its time-out",
                plan,
                call.action(),
                call.site(),
                call.target());
            claim.reportLateChange(() -> onEnd.accept(Ending.OVER));
          } else {
            onEnd.accept(Ending.OVER);
          }
        });
  }

  private void leaveQueue() {
    if (ticket != null) {
      ticket.leave();
      ticket = null;
    }
  }

  private Duration timeLeft() {
    return call.timeout().minus(loop.since(deadlineFrom));
  }
}
