package io.fenceline.drivers.support;

import io.fenceline.driver.ConfigurationException;
import io.fenceline.driver.DeviceException;
import java.time.Duration;
import java.util.function.LongSupplier;
import org.jspecify.annotations.Nullable;

/**
 * Keeps a driver from repeating a login that a BMC has refused. BMCs lock an account after a few
 * failures, and a locked account could not fence even once its password was corrected. Some also
 * refuse a good password now and then, so the back-off starts at the second refusal in a row.
 */
public final class LoginBackOff {
  public static final Duration DURATION = Duration.ofMinutes(2);

  private record Refusal(String login, String message, long untilNanos) {}

  private final LongSupplier nanoTime;
  private volatile @Nullable Refusal last;

  public LoginBackOff(LongSupplier nanoTime) {
    this.nanoTime = nanoTime;
  }

  /** Throws if this very login was refused recently. A changed secret is tried at once. */
  public void requireNotRefused(String login) {
    Refusal refusal = last;
    if (refusal != null
        && refusal.login().equals(login)
        && refusal.untilNanos() - nanoTime.getAsLong() > 0) {
      throw new ConfigurationException(refusal.message());
    }
  }

  /** Notes that the BMC has accepted a login. */
  public void accepted() {
    last = null;
  }

  /** Returns the exception to throw. A first refusal is transient, and any other backs off. */
  public synchronized DeviceException refused(String login, String reason) {
    Refusal before = last;
    if (before == null || !before.login().equals(login)) {
      last = new Refusal(login, reason, nanoTime.getAsLong());
      return new TransientDeviceException(reason);
    }
    String message =
        "%s. The same password is tried only every %s minutes, so that the account does not lock"
            .formatted(reason, DURATION.toMinutes());
    last = new Refusal(login, message, nanoTime.getAsLong() + DURATION.toNanos());
    return new ConfigurationException(message);
  }
}
