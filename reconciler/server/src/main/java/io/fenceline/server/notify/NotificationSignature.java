package io.fenceline.server.notify;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.stream.Collectors.joining;

import com.google.common.hash.Hashing;
import java.util.Base64;
import java.util.List;

/**
 * Signs a request as the Standard Webhooks specification says. Each line of the secret is a key and
 * gives one signature, so an old and a new key can overlap during a rotation.
 */
final class NotificationSignature {
  private static final String BASE64_KEY_PREFIX = "whsec_";
  private static final int MIN_KEY_BYTES = 16;
  private static final int MAX_KEYS = 2;

  private NotificationSignature() {}

  static void check(NotifySecret secret) {
    var unused = keys(secret);
  }

  /** The value of the header {@code webhook-signature}. */
  static String of(NotifySecret secret, String id, long epochSeconds, String body) {
    byte[] signed = (id + "." + epochSeconds + "." + body).getBytes(UTF_8);
    return keys(secret).stream()
        .map(
            key ->
                "v1,"
                    + Base64.getEncoder()
                        .encodeToString(Hashing.hmacSha256(key).hashBytes(signed).asBytes()))
        .collect(joining(" "));
  }

  private static List<byte[]> keys(NotifySecret secret) {
    List<byte[]> keys = secret.read().lines().map(line -> key(line.strip(), secret)).toList();
    if (keys.isEmpty()
        || keys.size() > MAX_KEYS
        || keys.stream().anyMatch(key -> key.length < MIN_KEY_BYTES)) {
      throw secret.mustHold("one or two lines, each a key of at least 16 bytes");
    }
    return keys;
  }

  private static byte[] key(String line, NotifySecret secret) {
    try {
      return line.startsWith(BASE64_KEY_PREFIX)
          ? Base64.getDecoder().decode(line.substring(BASE64_KEY_PREFIX.length()))
          : line.getBytes(UTF_8);
    } catch (IllegalArgumentException quotesTheKey) {
      throw secret.mustHold("Base64 after " + BASE64_KEY_PREFIX);
    }
  }
}
