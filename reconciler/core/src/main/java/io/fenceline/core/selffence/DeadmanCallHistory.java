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

/** What this process has asked of a dead-man switch, and how that went. */
final class DeadmanCallHistory {
  /** When a call was sent, and why it failed if it did. */
  private record Sent(DeadmanCall call, Duration at, @Nullable String failure) {}

  private @Nullable Sent last;
  private @Nullable Sent confirmed;
  private @Nullable Duration disarmFailedAt;

  /** The longest time-out sent with the confirmed call or since. A failed call may have landed. */
  private Duration longestExpirySent = Duration.ZERO;

  /** An earlier process may have renewed the switch until this one began. */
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
   * The longest time-out that it can be running with. One that has not been renewed within that
   * would have fired, so it is not running.
   */
  Optional<Duration> confirmedExpiry(Duration now) {
    return Optional.ofNullable(confirmed)
        .filter(sent -> now.minus(sent.at()).compareTo(sent.call().target().expiresAfter()) < 0)
        .map(sent -> longestExpirySent);
  }

  /**
   * Whether a switch that will not stop cannot be running after all, since this process has
   * outlived it.
   */
  boolean wouldHaveFired(Target running, Duration now) {
    return disarmFailedAt != null
        && now.minus(lastRenewalSentAt).compareTo(running.expiresAfter().multipliedBy(2)) > 0;
  }

  /**
   * The call that keeps a switch running, once one is due.
   *
   * @param sooner how long after the last call, if that is sooner than usual
   */
  Optional<DeadmanCall> nextRenewal(Target wanted, @Nullable Duration sooner, Duration now) {
    // Each plan has its own name for a shared switch.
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
   * The call that stops a switch. Between failed tries, one that may be running is kept from
   * firing.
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

  /** Two renewals in a row can fail without the switch firing. */
  private static Duration renewalDueAt(Sent sent, @Nullable Duration sooner) {
    Duration usual = sent.call().target().expiresAfter().dividedBy(4);
    return sent.at().plus(sooner == null ? usual : Collections.min(List.of(usual, sooner)));
  }
}
