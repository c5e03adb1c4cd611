package io.fenceline.core.site;

import static java.util.Objects.requireNonNull;

import io.fenceline.core.plan.Target;
import io.fenceline.core.state.Action;
import io.fenceline.driver.Outcome;
import java.time.Duration;
import java.util.Objects;
import java.util.Optional;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** What this process has asked of a dead-man switch, and how that went. */
final class SwitchLog {
  /** When a call was sent, and why it failed if it did. */
  private record Sent(SwitchCall call, Duration at, @Nullable String failure) {}

  private @Nullable Sent last;
  private @Nullable Sent confirmed;
  private @Nullable Duration disarmFailedAt;

  /** An earlier process may have renewed the switch until this one began. */
  private Duration lastRenewalSent;

  private Duration lastKnownRunning;

  SwitchLog(Duration now) {
    lastRenewalSent = now;
    lastKnownRunning = now;
  }

  void ended(SwitchCall call, Duration sentAt, Outcome outcome) {
    boolean done = outcome.kind() == Outcome.Kind.DONE;
    last = new Sent(call, sentAt, done ? null : outcome.detail());
    if (call.action() == Action.DISARM) {
      confirmed = null;
      disarmFailedAt = done ? null : sentAt;
      return;
    }
    lastRenewalSent = sentAt;
    if (done) {
      confirmed = last;
      lastKnownRunning = sentAt;
    }
  }

  /** Why the last call failed. */
  @Nullable String failure() {
    return last == null ? null : last.failure();
  }

  /**
   * The time-out that it runs with. One that has not been renewed within that would have fired, so
   * it is not running.
   */
  Optional<Duration> confirmedExpiry(Duration now) {
    Sent sent = confirmed;
    return Optional.ofNullable(sent)
        .map(found -> found.call().target().expiresAfter())
        .filter(expiry -> now.minus(requireNonNull(sent).at()).compareTo(expiry) < 0);
  }

  /**
   * Whether a switch that will not stop cannot be running after all, since this process has
   * outlived it.
   */
  boolean isOutlived(Target running, Duration now) {
    return disarmFailedAt != null
        && now.minus(lastRenewalSent).compareTo(running.expiresAfter().multipliedBy(2)) > 0;
  }

  /** The call that keeps a switch running, once one is due. */
  Optional<SwitchCall> keepRunning(Target wanted, Duration now) {
    boolean same =
        last != null
            && last.call().target().equals(wanted)
            && last.call().action() != Action.DISARM;
    if (same && now.compareTo(dueAfter(requireNonNull(last))) < 0) {
      return Optional.empty();
    }
    return Optional.of(
        SwitchCall.of(same && Objects.equals(last, confirmed) ? Action.RENEW : Action.ARM, wanted));
  }

  /**
   * The call that stops a switch. Between failed tries, one that may be running is kept from
   * firing.
   */
  Optional<SwitchCall> stop(Target running, boolean mayRenew, Duration now) {
    Duration timeout = running.expiresAfter();
    if (disarmFailedAt == null || now.minus(disarmFailedAt).compareTo(timeout) >= 0) {
      return Optional.of(SwitchCall.of(Action.DISARM, running));
    }
    return mayRenew && now.minus(lastKnownRunning).compareTo(timeout) < 0
        ? keepRunning(running, now)
        : Optional.empty();
  }

  Stream<Duration> moments() {
    Sent sent = last;
    return sent == null
        ? Stream.empty()
        : Stream.concat(
            Stream.of(dueAfter(sent)),
            Stream.ofNullable(disarmFailedAt)
                .map(at -> at.plus(sent.call().target().expiresAfter())));
  }

  /** Two renewals in a row can fail without the switch firing. */
  private static Duration dueAfter(Sent sent) {
    return sent.at().plus(sent.call().target().expiresAfter().dividedBy(4));
  }
}
