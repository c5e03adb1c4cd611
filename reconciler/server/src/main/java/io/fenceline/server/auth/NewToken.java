package io.fenceline.server.auth;

import io.fenceline.engine.store.Sha256;
import io.fenceline.model.access.PlanScope;
import io.fenceline.model.access.Token;
import io.fenceline.model.access.TokenRole;
import java.security.SecureRandom;
import java.time.Instant;
import java.util.HexFormat;
import org.jspecify.annotations.Nullable;

/** A token that has just been made. Its secret is shown once, and only its hash is kept. */
public record NewToken(String secret, Token token) {
  /** Throws {@link UserException} for a name that is not allowed. */
  public static NewToken of(
      String name, TokenRole role, PlanScope plans, @Nullable Instant expires) {
    byte[] random = new byte[32];
    new SecureRandom().nextBytes(random);
    String secret = "fl_" + HexFormat.of().formatHex(random);
    return new NewToken(
        secret, new Token(TokenSyntax.name(name), role, Sha256.of(secret), plans, expires));
  }

  @Override
  public String toString() {
    return token.toString();
  }
}
