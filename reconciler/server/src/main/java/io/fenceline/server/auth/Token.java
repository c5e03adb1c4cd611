package io.fenceline.server.auth;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.fenceline.engine.store.Sha256;
import io.fenceline.model.plan.PlanName;
import java.security.MessageDigest;
import java.security.SecureRandom;
import java.time.Instant;
import java.util.HexFormat;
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

  static String newSecret() {
    byte[] random = new byte[32];
    new SecureRandom().nextBytes(random);
    return "fl_" + HexFormat.of().formatHex(random);
  }

  static String hash(String secret) {
    return Sha256.of(secret);
  }

  boolean hasHash(String hash) {
    return MessageDigest.isEqual(sha256.getBytes(UTF_8), hash.getBytes(UTF_8));
  }
}
