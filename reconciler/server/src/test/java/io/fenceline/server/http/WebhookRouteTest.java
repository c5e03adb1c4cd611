package io.fenceline.server.http;

import static org.assertj.core.api.Assertions.assertThat;

import io.fenceline.model.access.TokenRole;
import java.io.IOException;
import java.net.http.HttpResponse;
import java.util.Optional;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class WebhookRouteTest extends ApiFixture {
  private static final String ROUTE = "/api/v1/webhook";

  // Test case 2 of RFC 4231. The body is not even JSON, since nothing in it is read.
  private static final String SECRET = "Jefe";
  private static final String BODY = "what do ya want for nothing?";
  private static final String HMAC =
      "5bdcc146bf60754e6a042426089575c75a003f089d2739839dec58b964ec3843";

  @BeforeEach
  void setSecret() {
    webhookSecret = Optional.of(SECRET);
  }

  @ParameterizedTest
  @CsvSource({
    "X-Hub-Signature-256,sha256=" + HMAC,
    "X-Gitea-Signature," + HMAC,
    "X-Gitlab-Token," + SECRET
  })
  void eachForgesSignatureTriggersAFetchAndAWrongOneDoesNot(String header, String proof) {
    problem(hook(BODY, header, proof + "0"), 401);
    assertThat(repositoryRefreshes).hasValue(0);

    assertThat(hook(BODY, header, proof).statusCode()).isEqualTo(202);
    assertThat(repositoryRefreshes).hasValue(1);
  }

  @Test
  void anAlteredBodyOrABearerTokenProvesNothing() {
    problem(hook(BODY + " ", "X-Gitea-Signature", HMAC), 401);
    problem(send(tokens.get(TokenRole.ADMIN), "POST", ROUTE, BODY), 401);

    assertThat(repositoryRefreshes).hasValue(0);
  }

  @Test
  void aNodeWithNoSecretRefusesWebhooks() {
    webhookSecret = Optional.empty();

    assertThat(problem(hook(BODY, "X-Gitlab-Token", ""), 404).path("detail").asString())
        .contains("--webhook-secret-file");
    assertThat(repositoryRefreshes).hasValue(0);
  }

  @Test
  void aBodyPastTheLimitIsRefused() throws IOException {
    assertThat(hook("x".repeat(2 << 20), "X-Gitlab-Token", SECRET).statusCode()).isEqualTo(202);
    assertTooLarge(ROUTE, (2 << 20) + 1);
  }

  private HttpResponse<String> hook(String body, String header, String value) {
    return send("", "POST", ROUTE, body, header, value);
  }
}
