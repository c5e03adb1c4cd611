package io.fenceline.core.selffence;

import java.time.Duration;
import org.jspecify.annotations.Nullable;

/**
 * What one plan may believe of its dead-man switch.
 *
 * @param expiry the longest time-out that it can be running with; null unless it is known to run
 * @param failure why it is not doing as it should
 */
public record DeadmanStatus(@Nullable Duration expiry, @Nullable String failure) {
  public static final DeadmanStatus UNKNOWN = new DeadmanStatus(null, null);
}
