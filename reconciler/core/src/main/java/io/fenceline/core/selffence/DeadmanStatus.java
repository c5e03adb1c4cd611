package io.fenceline.core.selffence;

import java.time.Duration;
import org.jspecify.annotations.Nullable;

/**
 * What a {@link DeadmanController} tells one plan about its switch.
 *
 * @param expiry the longest time-out that the switch can be running with; null unless it is known
 *     to be running
 * @param failure why it could not be armed, renewed or stopped
 */
public record DeadmanStatus(@Nullable Duration expiry, @Nullable String failure) {
  public static final DeadmanStatus UNKNOWN = new DeadmanStatus(null, null);
}
