package io.fenceline.review.forge;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class WebhookSignatureTest {
  // Test case 2 of RFC 4231.
  private static final String SECRET = "Jefe";
  private static final byte[] BODY = "what do ya want for nothing?".getBytes(UTF_8);
  private static final String HMAC =
      "5bdcc146bf60754e6a042426089575c75a003f089d2739839dec58b964ec3843";

  @Test
  void acceptsGitLabsSigningToken() {
    Map<String, String> sent =
        Map.of(
            "webhook-id", "msg_1",
            "webhook-timestamp", "1700000000",
            "webhook-signature", "v1,b2xk v1,GbBzxpdI9TiUTgayH/Hyn8G1QOZhR7Pm549s7y0QnmQ=");

    assertThat(WebhookSignature.isValid(ForgeKind.GITLAB, sent::get, BODY, "whsec_SmVmZQ=="))
        .isTrue();
    assertThat(WebhookSignature.isValid(ForgeKind.GITLAB, sent::get, new byte[0], "whsec_SmVmZQ=="))
        .isFalse();
    for (String wrong : List.of("whsec_amVmZQ==", "whsec_", "whsec_!")) {
      assertThat(WebhookSignature.isValid(ForgeKind.GITLAB, sent::get, BODY, wrong)).isFalse();
    }
  }

  @ParameterizedTest
  @CsvSource({
    "GITHUB, X-Hub-Signature-256, sha256=" + HMAC,
    "GITEA, X-Gitea-Signature, " + HMAC,
    "GITEA, X-Forgejo-Signature, " + HMAC,
    "GITLAB, X-Gitlab-Token, " + SECRET
  })
  void acceptsOnlyTheForgesOwnSignatureHeader(ForgeKind kind, String header, String proof) {
    Map<String, String> sent = Map.of(header, proof);

    for (ForgeKind expected : ForgeKind.values()) {
      assertThat(WebhookSignature.isValid(expected, sent::get, BODY, SECRET))
          .isEqualTo(expected == kind);
    }
    assertThat(WebhookSignature.isValid(kind, sent::get, BODY, "jefe")).isFalse();
    assertThat(WebhookSignature.isValid(kind, name -> proof.substring(0, 3), BODY, SECRET))
        .isFalse();
    assertThat(WebhookSignature.isValid(kind, name -> "", BODY, "")).isFalse();
    // GitLab's proof alone does not cover the body.
    assertThat(WebhookSignature.isValid(kind, sent::get, new byte[0], SECRET))
        .isEqualTo(kind == ForgeKind.GITLAB);
  }
}
