package io.fenceline.core.site;

import static java.util.Objects.requireNonNull;

import io.fenceline.core.plan.Generation;
import io.fenceline.core.plan.NodeName;
import io.fenceline.core.plan.SiteName;
import io.fenceline.core.plan.Target;
import io.fenceline.core.state.Arming;
import io.fenceline.core.state.Operation;
import io.fenceline.core.state.Phase;
import io.fenceline.core.state.PlanState;
import io.fenceline.core.state.Tick;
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
  /**
   * With its grace spent, a start still tries the store once. A loop of starts does not even do
   * that.
   */
  private static final Duration ONE_TRY = Duration.ofSeconds(3);

  private static final int STARTS_OF_A_LOOP = 3;

  /**
   * A host that cut its own power must get far enough at its next boot to hear that it may stay on.
   */
  private static final Duration LEAST_UPTIME_TO_CUT_POWER = Duration.ofSeconds(15);

  /** How a climb ended. */
  public enum Climbed {
    DURABLE,
    FENCED,
    FELL_SHORT
  }

  private final SiteName site;
  private final NodeName node;
  private final String incarnation;
  private final Duration started;
  private Duration graceEnds;
  private Sight sight = new Sight(null, null, null, false, false);
  private @Nullable Charge charge;
  private @Nullable Duration counted;
  private @Nullable Duration closingUntil;
  private @Nullable Duration nextFence;
  private boolean durablyFenced;

  /** Begins with what the journal had when this process started. */
  public Sentry(
      SiteName site, NodeName node, String incarnation, @Nullable Charge journalled, Duration now) {
    this.site = site;
    this.node = node;
    this.incarnation = incarnation;
    this.started = now;
    this.graceEnds =
        journalled == null || journalled.starts() >= STARTS_OF_A_LOOP
            ? now
            : now.plus(journalled.starts() == 0 ? journalled.after() : ONE_TRY);
    this.charge =
        journalled == null
            ? null
            : journalled.withStarts(Math.min(STARTS_OF_A_LOOP, journalled.starts() + 1));
  }

  /** What the journal must hold. */
  public Optional<Charge> charge() {
    return Optional.ofNullable(charge);
  }

  public void saw(Sight next, Duration now) {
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
    if (before == null || !before.binding() || charge.after().compareTo(before.after()) < 0) {
      // A duty that is new, or stricter, runs from now and not from an older report.
      graceEnds = now.plus(charge.after());
    }
    Duration reported = next.reported();
    if (reported != null
        && !reported.equals(counted)
        && (next.isOwner(site) || next.isFrozenFor(site))) {
      counted = reported;
      charge = charge.withStarts(0);
    }
  }

  /** Begins a clean shutdown: disarm by a time, or else fence. */
  public void close(Duration until) {
    closingUntil = until;
  }

  /** Whether the process may end without leaving a promise, or a switch, behind. */
  public boolean isClosed() {
    return charge == null
        || (charge.running() == null
            && (!isBound() || charge.fenced())
            && (!sight.current() || recordToWrite(SwitchStatus.UNKNOWN).isEmpty()));
  }

  /** When something is due if nothing else happens. */
  public Optional<Duration> nextDue(Duration now) {
    return Stream.of(lapsesAt(), closingUntil, nextFence)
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
    boolean disarmRefused =
        state != null
            && !state.isOwner(site)
            && !sight.isFrozenFor(site)
            && (closingUntil != null || !Charge.isWanted(state));
    boolean outOfTime =
        now.compareTo(lapsesAt()) >= 0
            || (closingUntil != null && now.compareTo(closingUntil) >= 0);
    return isBound() && !prepared && (disarmRefused || outOfTime);
  }

  /** How long until it fences if no report counts: zero once it must, or has. Only for showing. */
  public Optional<Duration> timeLeft(Duration now) {
    if (mustFence(now) || (isBound() && requireNonNull(charge).fenced())) {
      return Optional.of(Duration.ZERO);
    }
    return isBound() && now.compareTo(lapsesAt()) < 0
        ? Optional.of(lapsesAt().minus(now))
        : Optional.empty();
  }

  /** Whether a climb may go on to a level that cuts power. */
  public boolean mayCutPower(Duration now) {
    PlanState state = sight.state();
    Operation operation = state == null || !sight.current() ? null : state.operation();
    boolean handingOver =
        operation != null
            && operation.kind() == Operation.Kind.PLANNED
            && charge != null
            && charge.site().workloadLevel().isPresent();
    return !handingOver
        && charge != null
        && (counted != null
            || closingUntil != null
            || now.minus(started)
                    .compareTo(Collections.min(List.of(charge.after(), LEAST_UPTIME_TO_CUT_POWER)))
                >= 0);
  }

  /**
   * Whether another plan's self-fence may fire a shared power fence, as this one's would. One that
   * this plan knows to be miswired is not in its charge.
   */
  public boolean consentsTo(Target power, Duration now) {
    return charge != null
        && mustFence(now)
        && mayCutPower(now)
        && charge.site().fences().stream().anyMatch(own -> own.device().equals(power.device()));
  }

  /** Whether to begin fencing the site now. */
  public boolean beginFence(Duration now) {
    if (charge == null || !mustFence(now) || (nextFence != null && now.compareTo(nextFence) < 0)) {
      return false;
    }
    charge = charge.withStarts(Math.max(1, charge.starts()));
    return true;
  }

  /**
   * A climb has ended; it is made again in case the fence comes undone, and sooner if it fell
   * short.
   */
  public void fenceEnded(Generation generation, Climbed climbed, Duration now) {
    if (charge != null && charge.generation().equals(generation)) {
      boolean fenced = climbed != Climbed.FELL_SHORT;
      durablyFenced = climbed == Climbed.DURABLE;
      charge = charge.withFenced(charge.fenced() || fenced);
      nextFence = now.plus(fenced ? charge.rates().recheck() : charge.rates().retry());
    }
  }

  /** What it needs of its switch now. That enters the switch in the {@link #charge}. */
  public Optional<SwitchClaim> claimSwitch(Duration now) {
    if (charge == null) {
      return Optional.empty();
    }
    Duration renewUntil = counted == null ? null : counted.plus(charge.after());
    Target running = charge.running();
    if (running != null && mayStopSwitch(running)) {
      return Optional.of(new SwitchClaim(running, false, renewUntil));
    }
    if (shouldBeArmed() && renewUntil != null && now.compareTo(renewUntil) < 0) {
      running = charge.site().deadman().filter(this::isWithinPromise).orElse(running);
      charge = charge.withRunning(running);
    }
    return Optional.ofNullable(running).map(target -> new SwitchClaim(target, true, renewUntil));
  }

  /** The switch that it no longer held has stopped, or runs on for other plans alone. */
  public void switchReleased() {
    charge = requireNonNull(charge).withRunning(null);
  }

  /** The record that the store should have, if it has another. */
  public Optional<Arming> recordToWrite(SwitchStatus device) {
    PlanState state = sight.state();
    if (state == null || charge == null || !state.isOwner(site)) {
      return Optional.empty();
    }
    Arming written = sight.recordOf(site).orElse(null);
    Optional<Tick> asked = state.automation().disarmSince();
    Arming.Timings timings = null;
    Arming.Stage stage =
        charge.fenced()
            ? Arming.Stage.SELF_FENCED
            : charge.running() == null ? Arming.Stage.IDLE : Arming.Stage.RELEASED;
    if (shouldBeArmed()) {
      timings = timingsToPromise(charge, device);
      if (timings == null) {
        return Optional.empty();
      }
      stage = Arming.Stage.ARMED;
    } else if (written == null
        && !(state.plan().fencing().selfFence().enabled()
            && (charge.fenced() || closingUntil != null || asked.isPresent()))) {
      return Optional.empty();
    }
    boolean troubled =
        stage == Arming.Stage.RELEASED
            || (timings != null && timings.expiry() == null && charge.running() != null);
    String trouble =
        troubled
            ? Optional.ofNullable(device.failure())
                .orElse(written != null && written.stage() == stage ? written.trouble() : null)
            : null;
    Arming next =
        new Arming(
            site,
            state.generation(),
            incarnation,
            state.tick(),
            stage,
            timings,
            closingUntil != null,
            trouble);
    return written != null
            && says(written, next)
            && written.asOf().isAtLeast(asked.orElse(Tick.ZERO))
        ? Optional.empty()
        : Optional.of(next);
  }

  /**
   * Null until the switch is known to be running within the plan's time-out, or known not to be.
   */
  private static Arming.@Nullable Timings timingsToPromise(Charge of, SwitchStatus device) {
    Duration after = of.rates().selfFence().after();
    Duration wanted = of.site().deadman().map(Target::expiresAfter).orElse(null);
    Duration confirmed = device.expiry();
    if (wanted == null || (confirmed == null && device.failure() != null)) {
      return new Arming.Timings(after, null);
    }
    return confirmed != null && confirmed.compareTo(wanted) <= 0
        ? new Arming.Timings(after, wanted)
        : null;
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
    Charge held = charge;
    if (state == null
        || held == null
        || !state.isOwner(site)
        || state.phase() != Phase.ACTIVE
        || !Charge.isWanted(state)
        || held.fenced()
        || closingUntil != null) {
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
  private boolean isWithinPromise(Target wanted) {
    return promised()
        .map(Arming.Timings::expiry)
        .filter(expiry -> expiry.compareTo(wanted.expiresAfter()) < 0)
        .isEmpty();
  }

  private Optional<Arming.Timings> promised() {
    return sight.recordOf(site).map(Arming::timings);
  }

  private boolean mayStopSwitch(Target running) {
    boolean fenced = requireNonNull(charge).fenced();
    // While closing or after a self-fence, an earlier write may still be on its way. Only a later
    // one rules it out.
    boolean unpromised =
        sight.isOwner(site)
            && !shouldBeArmed()
            && closingUntil == null
            && !fenced
            && promised().isEmpty();
    boolean withdrawn =
        fenced
            && sight
                .recordOf(site)
                .filter(record -> record.stage() == Arming.Stage.SELF_FENCED)
                .isPresent();
    return !isBound()
        || durablyFenced
        || unpromised
        || withdrawn
        || (running.isShared() && isHandedOverUnbacked());
  }

  /**
   * Whether a planned failover has taken the grant, and given up for good the right to wait for its
   * switch. However long that takes, it must not cost the other plans their host.
   */
  private boolean isHandedOverUnbacked() {
    PlanState state = sight.state();
    Operation operation = state == null ? null : state.operation();
    return state != null
        && operation != null
        && operation.kind() == Operation.Kind.PLANNED
        && site.equals(operation.from())
        && operation.backedGrant() == null
        && state.generation().equals(requireNonNull(charge).generation().next());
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

  private Duration lapsesAt() {
    Duration since = counted;
    if (since == null || charge == null) {
      return graceEnds;
    }
    Duration own = Collections.max(List.of(graceEnds, since.plus(charge.after())));
    return promised()
        .map(timings -> Collections.min(List.of(own, since.plus(timings.after()))))
        .orElse(own);
  }
}
