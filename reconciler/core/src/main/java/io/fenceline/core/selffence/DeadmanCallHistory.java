package io.fenceline.core.selffence;

import static java.util.Objects.requireNonNull;

import io.fenceline.driver.Outcome;
import io.fenceline.model.plan.Target;
import io.fenceline.model.state.Action;
import java.time.Duration;
import java.util.Collections;
import java.util.List;
import java.util.Objects;
import java.util.Optional;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * The calls that this process has made to one dead-man switch. From them it works out, for the
 * {@link DeadmanController}, whether the switch is running and when the next call is due.
 */
final class DeadmanCallHistory {
  /** When a call was sent, and why it failed if it did. */
  private record Sent(DeadmanCall call, Duration at, @Nullable String failure) {}

  private @Nullable Sent last;

  /** The last arm or renewal that succeeded, unless a disarm has been sent since. */
  private @Nullable Sent confirmed;

  private @Nullable Duration disarmFailedAt;

  /**
   * The longest time-out in the confirmed call or any later one. A call that failed may still have
   * reached the switch.
   */
  private Duration longestExpirySent = Duration.ZERO;

  /** It begins as the present, because an earlier process may have renewed the switch just now. */
  private Duration lastRenewalSentAt;

  private Duration lastKnownRunningAt;

  DeadmanCallHistory(Duration now) {
    lastRenewalSentAt = now;
    lastKnownRunningAt = now;
  }

  void began(DeadmanCall call) {
    if (call.action() == Action.DISARM) {
      confirmed = null;
    }
    longestExpirySent = Collections.max(List.of(longestExpirySent, call.target().expiresAfter()));
  }

  void ended(DeadmanCall call, Duration sentAt, Outcome outcome) {
    boolean done = outcome.kind() == Outcome.Kind.DONE;
    last = new Sent(call, sentAt, done ? null : outcome.detail());
    if (call.action() == Action.DISARM) {
      disarmFailedAt = done ? null : sentAt;
      return;
    }
    lastRenewalSentAt = sentAt;
    if (done) {
      confirmed = last;
      lastKnownRunningAt = sentAt;
      longestExpirySent = call.target().expiresAfter();
    }
  }

  /** Why the last call failed. */
  @Nullable String failure() {
    return last == null ? null : last.failure();
  }

  /**
   * The longest time-out that the switch can be running with. Empty if the last confirmed renewal
   * is older than its time-out: a running switch would have stopped this host by now.
   */
  Optional<Duration> confirmedExpiry(Duration now) {
    return Optional.ofNullable(confirmed)
        .filter(sent -> now.minus(sent.at()).compareTo(sent.call().target().expiresAfter()) < 0)
        .map(sent -> longestExpirySent);
  }

  /**
   * Whether a switch that cannot be disarmed must be stopped after all. It has not been renewed for
   * twice its time-out, and this host is still up.
   */
  boolean wouldHaveFired(Target running, Duration now) {
    return disarmFailedAt != null
        && now.minus(lastRenewalSentAt).compareTo(running.expiresAfter().multipliedBy(2)) > 0;
  }

  /**
   * The call that keeps the switch running, if one is due. It is an ARM at first, after a failure
   * and when the settings have changed, and otherwise a RENEW.
   *
   * @param sooner an interval to use if it is shorter than the usual one
   */
  Optional<DeadmanCall> nextRenewal(Target wanted, @Nullable Duration sooner, Duration now) {
    // Targets cannot be compared whole, because each plan has its own name for a shared switch.
    boolean same =
        last != null
            && last.call().target().settings().equals(wanted.settings())
            && last.call().target().expiresAfter().equals(wanted.expiresAfter())
            && last.call().action() != Action.DISARM;
    if (same && now.compareTo(renewalDueAt(requireNonNull(last), sooner)) < 0) {
      return Optional.empty();
    }
    return Optional.of(
        DeadmanCall.of(
            same && Objects.equals(last, confirmed) ? Action.RENEW : Action.ARM, wanted));
  }

  /**
   * The next call towards stopping the switch. A disarm that failed is repeated after one time-out.
   * Meanwhile the switch is renewed, so that it does not stop a healthy host.
   */
  Optional<DeadmanCall> nextCallToStop(Target running, boolean mayRenew, Duration now) {
    Duration timeout = running.expiresAfter();
    if (disarmFailedAt == null || now.minus(disarmFailedAt).compareTo(timeout) >= 0) {
      return Optional.of(DeadmanCall.of(Action.DISARM, running));
    }
    return mayRenew && now.minus(lastKnownRunningAt).compareTo(timeout) < 0
        ? nextRenewal(running, null, now)
        : Optional.empty();
  }

  Stream<Duration> wakeUps(@Nullable Duration sooner) {
    Sent sent = last;
    return sent == null
        ? Stream.empty()
        : Stream.concat(
            Stream.of(renewalDueAt(sent, sooner)),
            Stream.ofNullable(disarmFailedAt)
                .map(at -> at.plus(sent.call().target().expiresAfter())));
  }

  /** Four renewals are sent per time-out, so two in a row can fail without the switch firing. */
  private static Duration renewalDueAt(Sent sent, @Nullable Duration sooner) {
    Duration usual = sent.call().target().expiresAfter().dividedBy(4);
    return sent.at().plus(sooner == null ? usual : Collections.min(List.of(usual, sooner)));
  }
}
