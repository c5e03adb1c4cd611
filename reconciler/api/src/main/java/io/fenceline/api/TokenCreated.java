package io.fenceline.api;

import io.fenceline.model.access.Token;
import io.fenceline.model.access.TokenRole;
import java.time.Instant;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * The answer to the creation of a token.
 *
 * @param token the secret, which is not kept and cannot be shown again
 */
public record TokenCreated(
    String name, TokenRole role, List<String> plans, @Nullable Instant expires, String token) {
  public static TokenCreated of(Token made, String secret) {
    return new TokenCreated(
        made.name(), made.role(), made.plans().patterns(), made.expires(), secret);
  }

  @Override
  public String toString() {
    return "the new token " + name;
  }
}
