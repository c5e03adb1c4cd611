package io.fenceline.model.access;

import io.fenceline.model.plan.PlanName;
import java.time.Instant;
import org.jspecify.annotations.Nullable;

/**
 * What is kept of a token. A plain hash is enough, because a token is 256 random bits.
 *
 * @param name who the history says acted
 * @param sha256 in lower-case hexadecimal
 * @param expires null for never
 */
public record Token(
    String name, TokenRole role, String sha256, PlanScope plans, @Nullable Instant expires) {
  public boolean covers(PlanName plan) {
    return plans.covers(plan);
  }

  public boolean isExpiredAt(Instant now) {
    return expires != null && !now.isBefore(expires);
  }

  /** A token that every node accepts, and the name of the token that created it. */
  public record Issued(Token token, String by, Instant at) {}

  /** Ends a token on every node, whether it was issued or is in a tokens file. */
  public record Revocation(String name, String sha256, String by, Instant at) {}
}
