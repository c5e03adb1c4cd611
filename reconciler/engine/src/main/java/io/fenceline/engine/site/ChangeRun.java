package io.fenceline.engine.site;

import static java.util.Objects.requireNonNull;

import io.fenceline.core.calls.CallRecord;
import io.fenceline.core.calls.CallResult;
import io.fenceline.core.calls.DeviceCall;
import io.fenceline.core.plan.PlanName;
import io.fenceline.core.state.Action;
import io.fenceline.driver.Outcome;
import io.fenceline.driver.Reading;
import io.fenceline.engine.mirror.Seen;
import io.fenceline.engine.port.Devices;
import io.fenceline.engine.port.Store;
import io.fenceline.engine.port.Transaction;
import io.fenceline.engine.records.Stored;
import io.fenceline.engine.support.Alarm;
import java.time.Duration;
import java.util.Collections;
import java.util.List;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * One call that changes a device: wait for the target, claim, journal, act, read back, report. The
 * deadline runs from before the claim is sent, so it ends before any leader can count the call as
 * expired.
 */
final class ChangeRun {
  private static final Logger LOG = LoggerFactory.getLogger(ChangeRun.class);

  /** The least that a leader waits beyond a deadline. */
  private static final Duration LEADER_MARGIN = Duration.ofSeconds(1);

  /** Keeps a standing call on a device that is slow to time out from leaving it no peace. */
  private static final Duration LEAST_REST = Duration.ofMillis(100);

  private static final Duration OLDEST_VIEW = Duration.ofSeconds(1);

  /** How a run ended. */
  enum Ending {
    NEVER_CLAIMED,
    OVER
  }

  private final Workshop shop;
  private final PlanName plan;
  private final CallSlip slip;
  private final DeviceCall call;
  private final Consumer<Ending> onEnd;
  private final Alarm repeat;
  private TargetQueue.@Nullable Turn turn;
  private Duration attemptBegan = Duration.ZERO;
  private Duration deadlineFrom = Duration.ZERO;
  private @Nullable CallResult last;

  private boolean idle = true;
  private boolean late;

  ChangeRun(Workshop shop, PlanName plan, Stored<CallRecord> record, Consumer<Ending> onEnd) {
    this.shop = shop;
    this.plan = plan;
    this.slip = new CallSlip(shop, plan, record);
    this.call = slip.call();
    this.onEnd = onEnd;
    this.repeat = new Alarm(shop.loop(), this::start);
  }

  void start() {
    turn =
        shop.queue()
            .enter(
                new TargetQueue.Key(plan, call.site(), call.target()),
                call.action(),
                mine -> {
                  if (idle && mine.equals(turn)) {
                    begin();
                  }
                });
  }

  /** Ends the run if it is only waiting. An attempt in flight is never cut short. */
  void withdraw() {
    if (idle) {
      idle = false;
      repeat.cancel();
      giveUp("it was withdrawn");
    }
  }

  private void begin() {
    idle = false;
    attemptBegan = shop.loop().now();
    deadlineFrom = attemptBegan;
    if (!isCurrent()) {
      giveUp("it is no longer current");
    } else if (last == null) {
      claim(
          call.node() == null
              ? List.of(shop.self().holdsName(), shop.mirror().roster().term())
              : List.of(shop.self().holdsName()));
    } else if (slip.hasAttempt()) {
      confirmRepeat();
    } else {
      // Until its first attempt is on record, the leader times the call from its claim.
      slip.recordAttempt(
          last,
          written -> {
            if (written) {
              confirmed(CallSlip.Hold.HELD);
            } else {
              slip.confirm(this::confirmed);
            }
          });
    }
  }

  /**
   * The mirror has every write from before this node's last report was sent, so it is as good as a
   * read sent then, if the deadline runs from then. Thousands of debts so ask the store nothing.
   */
  private void confirmRepeat() {
    Duration asOf = shop.mirror().roster().hearing().currentAsOf();
    Duration oldest = Collections.min(List.of(OLDEST_VIEW, call.timeout().dividedBy(10)));
    if (asOf != null
        && shop.loop().since(asOf).compareTo(oldest) <= 0
        && slip.isUnchangedInMirror()) {
      deadlineFrom = asOf;
      confirmed(CallSlip.Hold.HELD);
    } else {
      slip.confirm(this::confirmed);
    }
  }

  private boolean isCurrent() {
    return !call.generation().isBelow(shop.memory().generation(plan))
        && (call.node() != null || shop.isLeading())
        && shop.task(plan, call, call.action(), call.timeout()).isPresent();
  }

  private void claim(List<Transaction.Guard> conditions) {
    slip.claim(
        conditions,
        hold -> {
          if (hold == CallSlip.Hold.HELD) {
            journal();
          } else if (hold == CallSlip.Hold.LOST) {
            giveUp("it was withdrawn");
          } else if (timeLeft().isNegative()) {
            notMade("the store did not confirm it in time");
          } else {
            shop.loop().retry(() -> claim(conditions));
          }
        });
  }

  private void confirmed(CallSlip.Hold hold) {
    if (hold == CallSlip.Hold.UNKNOWN || (hold == CallSlip.Hold.HELD && !slip.hasAttempt())) {
      rest();
    } else if (hold == CallSlip.Hold.HELD && !slip.isCancelled()) {
      act();
    } else {
      giveUp("it was withdrawn");
    }
  }

  // A full disk is a common reason to fail over, and must not stand in the way of the fence.
  private void journal() {
    shop.loop()
        .when(
            shop.memory().synced(plan),
            done -> act(),
            cause -> {
              if (call.action() == Action.FENCE) {
                act();
              } else {
                finish(
                    CallResult.error(
                        call.action(),
                        call.issued(),
                        "node " + shop.self().name() + " cannot write its journal: " + cause));
              }
            });
  }

  private void act() {
    Duration left = timeLeft();
    Devices.Task task = shop.task(plan, call, call.action(), left).orElse(null);
    if (task == null || call.generation().isBelow(shop.memory().generation(plan))) {
      notMade("the plan has moved on");
    } else if (left.isNegative() || left.isZero() || slip.isCancelled()) {
      notMade("its time ran out first");
    } else {
      shop.perform(task, this::acted);
    }
  }

  private void acted(CallResult change) {
    late = timeLeft().plus(LEADER_MARGIN).isNegative();
    Outcome outcome = requireNonNull(change.outcome());
    boolean unanswered = outcome.kind() == Outcome.Kind.NO_ANSWER;
    if (last == null || !unanswered) {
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
    // A device that has had its whole time, or is silent once more, is not waited for twice.
    if (unanswered && (last != null || timeLeft().compareTo(Duration.ZERO) <= 0)) {
      attempted(change.readBack(change.began(), Reading.noAnswer(outcome.detail())));
    } else {
      readBack(change);
    }
  }

  private void readBack(CallResult change) {
    Devices.Task check =
        shop.task(plan, call, Action.CHECK, call.timeout())
            .flatMap(
                task ->
                    shop.task(
                        plan,
                        call,
                        Action.CHECK,
                        Collections.min(List.of(call.timeout(), task.target().timeout()))))
            .orElse(null);
    if (check == null) {
      attempted(change);
    } else {
      shop.perform(check, read -> attempted(change.readBack(read.began(), read.reading())));
    }
  }

  private void attempted(CallResult result) {
    if (!call.isStanding() || !result.wentUnanswered() || late) {
      finish(result);
      return;
    }
    last = result;
    if (slip.hasAttempt()) {
      rest();
    } else {
      slip.recordAttempt(result, written -> rest());
    }
  }

  private void rest() {
    leaveQueue();
    idle = true;
    Seen<CallRecord> seen = shop.mirror().plan(plan).calls().get(call.id());
    if ((seen != null && seen.value().cancelled()) || !isCurrent()) {
      withdraw();
    } else {
      repeat.set(
          Collections.max(
              List.of(
                  LEAST_REST,
                  requireNonNull(call.repeatEvery()).minus(shop.loop().since(attemptBegan)))));
    }
  }

  private void giveUp(String why) {
    if (last == null) {
      leaveQueue();
      onEnd.accept(Ending.NEVER_CLAIMED);
    } else {
      notMade(why);
    }
  }

  private void notMade(String why) {
    // A stall of the store is not the device's failure, and must not send a climb up a level.
    boolean stalled = shop.loop().since(attemptBegan).compareTo(Store.DEADLINE) >= 0;
    finish(
        last != null
            ? last
            : stalled
                ? CallResult.notMade(call.issued())
                : CallResult.of(
                    call.issued(), Outcome.noAnswer("the call was not made: " + why), null));
  }

  private void finish(CallResult result) {
    leaveQueue();
    slip.finish(
        result,
        written -> {
          if (late && !written) {
            LOG.warn(
                "{}: {} {}/{} ended after its time",
                plan,
                call.action(),
                call.site(),
                call.target());
            slip.reportOvertaken(() -> onEnd.accept(Ending.OVER));
          } else {
            onEnd.accept(Ending.OVER);
          }
        });
  }

  private void leaveQueue() {
    if (turn != null) {
      turn.leave();
      turn = null;
    }
  }

  private Duration timeLeft() {
    return call.timeout().minus(shop.loop().since(deadlineFrom));
  }
}
