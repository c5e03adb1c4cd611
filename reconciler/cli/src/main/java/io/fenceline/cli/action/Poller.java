package io.fenceline.cli.action;

import io.fenceline.driver.Deadline;
import io.fenceline.support.UserException;
import java.time.Duration;
import java.util.Optional;
import java.util.function.Consumer;
import java.util.function.Function;
import java.util.function.Supplier;

/**
 * The loop in which a command watches something that runs on the leader. It polls quickly while
 * there is progress and slowly otherwise, prints a reminder when nothing has happened for a while,
 * and rides out an outage of up to a minute, such as the loss of a node.
 */
final class Poller {
  private static final Duration FAST_INTERVAL = Duration.ofMillis(100);
  private static final Duration SLOW_INTERVAL = Duration.ofSeconds(1);
  private static final Duration QUIET_PERIOD = Duration.ofSeconds(15);
  private static final Duration MAX_OUTAGE = Duration.ofSeconds(60);

  private final Consumer<String> printReminder;
  private Deadline fastUntil = Deadline.after(QUIET_PERIOD);
  private Deadline nextReminder = fastUntil;

  Poller(Consumer<String> printReminder) {
    this.printReminder = printReminder;
  }

  void sawProgress() {
    fastUntil = Deadline.after(QUIET_PERIOD);
    nextReminder = fastUntil;
  }

  /**
   * Polls until there is a result.
   *
   * @param poll throws {@link UserException} while no node can answer
   * @param onLostContact makes the result from the cause, if the outage lasts too long
   */
  <T> T until(
      Supplier<Optional<T>> poll, Supplier<String> reminder, Function<String, T> onLostContact) {
    Deadline contact = Deadline.after(MAX_OUTAGE);
    while (true) {
      try {
        Optional<T> result = poll.get();
        if (result.isPresent()) {
          return result.get();
        }
        contact = Deadline.after(MAX_OUTAGE);
        remind(reminder.get());
      } catch (UserException outage) {
        if (contact.expired()) {
          return onLostContact.apply(String.valueOf(outage.getMessage()));
        }
        remind("still trying: " + outage.getMessage());
      }
      try {
        Thread.sleep((fastUntil.expired() ? SLOW_INTERVAL : FAST_INTERVAL).toMillis());
      } catch (InterruptedException e) {
        Thread.currentThread().interrupt();
        return onLostContact.apply("interrupted");
      }
    }
  }

  private void remind(String text) {
    if (nextReminder.expired()) {
      printReminder.accept(text);
      nextReminder = Deadline.after(QUIET_PERIOD);
    }
  }
}
