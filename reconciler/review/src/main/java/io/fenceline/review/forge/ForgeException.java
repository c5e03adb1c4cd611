package io.fenceline.review.forge;

import java.time.Duration;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/** A forge did not do what was asked. The message is one line for a user, and holds no secret. */
public final class ForgeException extends Exception {
  private final @Nullable Duration retryAfter;

  public ForgeException(String message) {
    this(message, null);
  }

  public ForgeException(String message, @Nullable Duration retryAfter) {
    super(message);
    this.retryAfter = retryAfter;
  }

  /** How long the forge asked us to wait, if it did: from a second to an hour. */
  public Optional<Duration> retryAfter() {
    return Optional.ofNullable(retryAfter);
  }
}
