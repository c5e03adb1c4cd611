package io.fenceline.review.forge;

import static java.nio.charset.StandardCharsets.UTF_8;

import com.google.common.hash.Hashing;
import io.fenceline.engine.store.Sha256;
import io.fenceline.support.StandardWebhooks;
import java.security.MessageDigest;
import java.util.function.Function;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** Checks that a webhook's sender knows the shared secret. The payload is never parsed. */
public final class WebhookSignature {
  private WebhookSignature() {}

  /**
   * Nothing is valid under an empty secret.
   *
   * @param header a request header's value by its name, or null
   * @param body the bytes as they arrived
   */
  public static boolean isValid(
      ForgeKind kind, Function<String, @Nullable String> header, byte[] body, String secret) {
    if (secret.isEmpty()) {
      return false;
    }
    return switch (kind) {
      case GITHUB -> same(header.apply("X-Hub-Signature-256"), "sha256=" + hmac(secret, body));
      case GITLAB ->
          same(header.apply("X-Gitlab-Token"), secret) || hasSigningToken(header, body, secret);
      case GITEA -> {
        String signature = hmac(secret, body);
        yield same(header.apply("X-Gitea-Signature"), signature)
            || same(header.apply("X-Forgejo-Signature"), signature);
      }
    };
  }

  /**
   * A GitLab webhook with a signing token sends no secret token. Its age is not checked, since a
   * repeated webhook only causes a poll.
   */
  private static boolean hasSigningToken(
      Function<String, @Nullable String> header, byte[] body, String secret) {
    String id = header.apply("webhook-id");
    String timestamp = header.apply("webhook-timestamp");
    String signatures = header.apply("webhook-signature");
    if (id == null || timestamp == null || signatures == null) {
      return false;
    }
    return StandardWebhooks.key(secret)
        .filter(key -> key.length > 0)
        .map(key -> StandardWebhooks.signature(key, id, timestamp, body))
        .filter(expected -> Stream.of(signatures.split(" ")).anyMatch(one -> same(one, expected)))
        .isPresent();
  }

  /** Compares digests, so that timing reveals neither a common prefix nor a length. */
  private static boolean same(@Nullable String given, String expected) {
    return given != null
        && MessageDigest.isEqual(
            Sha256.of(given).getBytes(UTF_8), Sha256.of(expected).getBytes(UTF_8));
  }

  private static String hmac(String secret, byte[] body) {
    return Hashing.hmacSha256(secret.getBytes(UTF_8)).hashBytes(body).toString();
  }
}
