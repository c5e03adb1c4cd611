package io.fenceline.server.notify;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.stream.Collectors.joining;

import io.fenceline.support.StandardWebhooks;
import java.util.List;

/**
 * Signs a request as the Standard Webhooks specification says. Each line of the secret is a key and
 * gives one signature, so an old and a new key can overlap during a rotation.
 */
final class NotificationSignature {
  private static final int MIN_KEY_BYTES = 16;
  private static final int MAX_KEYS = 2;

  private NotificationSignature() {}

  static void check(NotifySecret secret) {
    var unused = keys(secret);
  }

  /** The value of the header {@code webhook-signature}. */
  static String of(NotifySecret secret, String id, long epochSeconds, String body) {
    return keys(secret).stream()
        .map(
            key ->
                StandardWebhooks.signature(
                    key, id, Long.toString(epochSeconds), body.getBytes(UTF_8)))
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
    return StandardWebhooks.key(line)
        .orElseThrow(() -> secret.mustHold("Base64 after " + StandardWebhooks.BASE64_KEY_PREFIX));
  }
}
