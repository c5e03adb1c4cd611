package io.fenceline.core.site;

import static java.util.Objects.requireNonNull;

import io.fenceline.core.evidence.Verdict;
import io.fenceline.core.plan.Generation;
import io.fenceline.core.plan.NodeName;
import io.fenceline.core.plan.SiteName;
import io.fenceline.core.plan.Target;
import io.fenceline.core.state.Action;
import io.fenceline.core.state.Arming;
import io.fenceline.core.state.Phase;
import io.fenceline.core.state.PlanState;
import io.fenceline.core.state.Tick;
import io.fenceline.driver.Outcome;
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
public final class Sentry {
  /** A call of a dead-man switch. */
  public record SwitchCall(Action action, Target target, Duration timeout) {}

  /** When a call of the switch was sent, and why it failed if it did. */
  private record Sent(SwitchCall call, Duration at, @Nullable String failure) {}

  private final SiteName site;
  private final NodeName node;
  private final String incarnation;
  private final Duration graceEnds;
  private Sight sight = new Sight(null, null, null, false, false);
  private @Nullable Charge charge;
  private @Nullable Duration counted;
  private @Nullable Duration closingUntil;
  private @Nullable Sent lastCall;
  private @Nullable Sent confirmed;
  private @Nullable Duration nextFence;
  private boolean durablyFenced;

  /** Begins with what the journal had when this process started. */
  public Sentry(
      SiteName site, NodeName node, String incarnation, @Nullable Charge journalled, Duration now) {
    this.site = site;
    this.node = node;
    this.incarnation = incarnation;
    this.graceEnds =
        journalled == null || journalled.graceSpent() ? now : now.plus(journalled.after());
    this.charge = journalled == null ? null : journalled.withGraceSpent(true);
  }

  /** What the journal must hold. */
  public Optional<Charge> charge() {
    return Optional.ofNullable(charge);
  }

  public void saw(Sight next) {
    sight = next;
    PlanState state = next.state();
    Charge before = charge;
    if (state != null) {
      charge = Charge.following(before, site, node, state, next.record());
    }
    if (charge == null) {
      return;
    }
    if (before == null
        || !before.generation().equals(charge.generation())
        || (before.fenced() && !charge.fenced())) {
      durablyFenced = false;
      nextFence = null;
    }
    Duration reported = next.reported();
    if (reported != null
        && !reported.equals(counted)
        && (next.isOwner(site) || next.isFrozenFor(site))) {
      counted = reported;
      charge = charge.withGraceSpent(false);
    }
  }

  /** Begins a clean shutdown: disarm by a time, or else fence. */
  public void close(Duration until) {
    closingUntil = until;
  }

  /** Whether the process may end without leaving a promise, or a switch, behind. */
  public boolean isClosed(Duration now) {
    return charge == null
        || (charge.running() == null
            && (!isBound() || charge.fenced())
            && (!sight.current() || recordToWrite(now).isEmpty()));
  }

  /** When something is due if nothing else happens. */
  public Optional<Duration> nextDue(Duration now) {
    return Stream.of(
            lapsesAt(), closingUntil, nextFence, lastCall == null ? null : dueAfter(lastCall))
        .filter(moment -> moment != null && moment.compareTo(now) > 0)
        .min(Comparator.naturalOrder());
  }

  /** Whether the site must be stopped now. A climb goes no further once this is false. */
  public boolean mustFence(Duration now) {
    PlanState state = sight.state();
    boolean prepared =
        sight.current()
            && state != null
            && state.sites().containsKey(site)
            && state.site(site).preparing() != null;
    return isBound() && !prepared && hasLapsed(now);
  }

  /** Whether to begin fencing the site now. */
  public boolean beginFence(Duration now) {
    if (charge == null || !mustFence(now) || (nextFence != null && now.compareTo(nextFence) < 0)) {
      return false;
    }
    charge = charge.withGraceSpent(true);
    return true;
  }

  /**
   * A climb has ended; it is made again in case the fence comes undone, and sooner if it fell
   * short.
   */
  public void fenceEnded(Generation generation, Verdict verdict, Duration now) {
    if (charge != null && charge.generation().equals(generation)) {
      durablyFenced = verdict.durable();
      charge = charge.withFenced(charge.fenced() || verdict.isFenced());
      nextFence = now.plus(verdict.isFenced() ? charge.rates().recheck() : charge.rates().retry());
    }
  }

  /**
   * The call of the switch to make now. An ARM may be sent only once {@link #charge} is journalled.
   */
  public Optional<SwitchCall> beginSwitchCall(Duration now) {
    SwitchCall call = wantedCall(now);
    if (charge == null
        || call == null
        || (lastCall != null
            && isRepeat(lastCall, call)
            && now.compareTo(dueAfter(lastCall)) < 0)) {
      return Optional.empty();
    }
    if (call.action() == Action.ARM) {
      charge = charge.withRunning(call.target());
    }
    return Optional.of(call);
  }

  /** Whether a renewal, which arming is too, may still be sent. */
  public boolean mayRenew(Duration now) {
    return counted != null && !hasLapsed(now);
  }

  public void switchCallEnded(SwitchCall call, Duration sentAt, Outcome outcome) {
    boolean done = outcome.kind() == Outcome.Kind.DONE;
    lastCall = new Sent(call, sentAt, done ? null : outcome.detail());
    if (call.action() == Action.DISARM) {
      confirmed = null;
      charge = charge != null && done ? charge.withRunning(null) : charge;
    } else if (done) {
      confirmed = lastCall;
    }
  }

  /** The record that the store should have, if it has another. */
  public Optional<Arming> recordToWrite(Duration now) {
    PlanState state = sight.state();
    if (state == null || charge == null || !state.isOwner(site)) {
      return Optional.empty();
    }
    Arming written = sight.recordOf(site).orElse(null);
    Arming.Timings timings = null;
    Arming.Stage stage =
        charge.fenced()
            ? Arming.Stage.SELF_FENCED
            : charge.running() == null ? Arming.Stage.IDLE : Arming.Stage.RELEASED;
    if (shouldBeArmed()) {
      Target wanted = charge.site().deadman().orElse(null);
      boolean running =
          wanted != null
              && isConfirmed(now)
              && requireNonNull(confirmed)
                      .call()
                      .target()
                      .expiresAfter()
                      .compareTo(wanted.expiresAfter())
                  <= 0;
      if (wanted != null
          && !running
          && (lastCall == null || lastCall.failure() == null || isConfirmed(now))) {
        return Optional.empty();
      }
      stage = Arming.Stage.ARMED;
      timings =
          new Arming.Timings(
              charge.rates().selfFence().after(),
              wanted != null && running ? wanted.expiresAfter() : null);
    } else if (written == null
        && !(state.plan().fencing().selfFence().enabled()
            && (charge.fenced()
                || closingUntil != null
                || state.automation().disarmSince().isPresent()))) {
      return Optional.empty();
    }
    boolean troubled =
        stage == Arming.Stage.RELEASED || (timings != null && timings.expiry() == null);
    Arming next =
        new Arming(
            site,
            state.generation(),
            incarnation,
            state.tick(),
            stage,
            timings,
            closingUntil != null,
            troubled && lastCall != null ? lastCall.failure() : null);
    return written != null
            && says(written, next)
            && written.asOf().isAtLeast(state.automation().disarmSince().orElse(Tick.ZERO))
        ? Optional.empty()
        : Optional.of(next);
  }

  private static boolean says(Arming written, Arming next) {
    return written.incarnation().equals(next.incarnation())
        && written.stage() == next.stage()
        && Objects.equals(written.timings(), next.timings())
        && written.closing() == next.closing()
        && (written.trouble() == null) == (next.trouble() == null);
  }

  // Not before ACTIVE: until then the leader may yet unfence a site that has fenced itself and
  // stopped its switch.
  private boolean shouldBeArmed() {
    PlanState state = sight.state();
    Charge now = charge;
    if (state == null
        || now == null
        || !state.isOwner(site)
        || state.phase() != Phase.ACTIVE
        || !Charge.isWanted(state)
        || now.fenced()
        || closingUntil != null) {
      return false;
    }
    Target running = now.running();
    return running == null
        || now.site()
            .deadman()
            .filter(wanted -> wanted.device().equals(running.device()))
            .isPresent();
  }

  private @Nullable SwitchCall wantedCall(Duration now) {
    if (charge == null) {
      return null;
    }
    Target running = charge.running();
    if (running != null && mayStopSwitch()) {
      return call(Action.DISARM, running);
    }
    Target wanted =
        shouldBeArmed()
            ? charge.site().deadman().filter(this::isWithinPromise).orElse(running)
            : running;
    if (wanted == null || !mayRenew(now)) {
      return null;
    }
    boolean inGoodOrder =
        lastCall != null && lastCall.equals(confirmed) && lastCall.call().target().equals(wanted);
    return call(inGoodOrder ? Action.RENEW : Action.ARM, wanted);
  }

  /** A longer time-out waits until the record has it. */
  private boolean isWithinPromise(Target wanted) {
    return sight
        .recordOf(site)
        .map(Arming::timings)
        .map(Arming.Timings::expiry)
        .filter(promised -> promised.compareTo(wanted.expiresAfter()) < 0)
        .isEmpty();
  }

  private boolean mayStopSwitch() {
    boolean unpromised =
        sight.isOwner(site)
            && !shouldBeArmed()
            && closingUntil == null
            && !requireNonNull(charge).fenced()
            && sight.recordOf(site).map(Arming::timings).isEmpty();
    boolean withdrawn =
        sight
                .recordOf(site)
                .filter(record -> record.stage() == Arming.Stage.SELF_FENCED)
                .isPresent()
            && requireNonNull(charge).fenced();
    return !isBound() || durablyFenced || unpromised || withdrawn;
  }

  /** Whether the node still owes a self-fence. A shutdown ends that for this process alone. */
  private boolean isBound() {
    boolean released =
        closingUntil != null
            && ((sight.current() && sight.isFrozenFor(site))
                || sight
                    .recordOf(site)
                    .filter(record -> record.closing() && record.incarnation().equals(incarnation))
                    .isPresent());
    return charge != null && charge.binding() && !released;
  }

  private boolean hasLapsed(Duration now) {
    PlanState state = sight.state();
    boolean revoked = state != null && !state.isOwner(site) && !sight.isFrozenFor(site);
    boolean disarmRefused =
        state != null && revoked && (closingUntil != null || !Charge.isWanted(state));
    return disarmRefused
        || now.compareTo(lapsesAt()) >= 0
        || (closingUntil != null && now.compareTo(closingUntil) >= 0);
  }

  private Duration lapsesAt() {
    return counted == null || charge == null ? graceEnds : counted.plus(charge.after());
  }

  /**
   * A switch that has not been renewed within its time-out would have fired, so it is not running.
   */
  private boolean isConfirmed(Duration now) {
    return confirmed != null
        && now.minus(confirmed.at()).compareTo(confirmed.call().target().expiresAfter()) < 0;
  }

  private static boolean isRepeat(Sent last, SwitchCall next) {
    return last.call().target().equals(next.target())
        && (last.call().action() == Action.DISARM) == (next.action() == Action.DISARM);
  }

  /** Two renewals in a row can fail without the switch firing. */
  private static Duration dueAfter(Sent last) {
    return last.at().plus(last.call().target().expiresAfter().dividedBy(4));
  }

  private static SwitchCall call(Action action, Target target) {
    return new SwitchCall(
        action,
        target,
        Collections.min(List.of(target.timeout(), target.expiresAfter().dividedBy(2))));
  }
}
