package io.fenceline.support;

import static java.nio.charset.StandardCharsets.UTF_8;

import com.google.common.hash.Hashing;
import com.google.common.primitives.Bytes;
import java.util.Base64;
import java.util.Optional;

/** The signatures of the Standard Webhooks specification, which Fenceline sends and GitLab too. */
public final class StandardWebhooks {
  public static final String BASE64_KEY_PREFIX = "whsec_";

  private StandardWebhooks() {}

  /** The bytes of a secret. Empty if it has the prefix and the rest is not Base64. */
  public static Optional<byte[]> key(String secret) {
    try {
      return Optional.of(
          secret.startsWith(BASE64_KEY_PREFIX)
              ? Base64.getDecoder().decode(secret.substring(BASE64_KEY_PREFIX.length()))
              : secret.getBytes(UTF_8));
    } catch (IllegalArgumentException quotesTheKey) {
      return Optional.empty();
    }
  }

  /** One of the space-separated entries of the header {@code webhook-signature}. */
  public static String signature(byte[] key, String id, String timestamp, byte[] body) {
    byte[] signed = Bytes.concat((id + "." + timestamp + ".").getBytes(UTF_8), body);
    return "v1,"
        + Base64.getEncoder().encodeToString(Hashing.hmacSha256(key).hashBytes(signed).asBytes());
  }
}
