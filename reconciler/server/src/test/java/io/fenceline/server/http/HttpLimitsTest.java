package io.fenceline.server.http;

import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import io.fenceline.api.ApiClient;
import io.fenceline.api.ApiPath;
import io.fenceline.api.LeaseClient;
import io.fenceline.model.access.TokenRole;
import io.fenceline.model.plan.PlanName;
import io.fenceline.model.plan.SiteName;
import io.fenceline.review.LiveState;
import java.io.IOException;
import java.net.URI;
import java.net.http.HttpResponse;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import java.util.Optional;
import java.util.concurrent.atomic.AtomicLong;
import org.junit.jupiter.api.RepeatedTest;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** Limits on the size of a request, and on failed logins. */
class HttpLimitsTest extends ApiFixture {
  @Test
  void everyPostRefusesAHugeBodyBeforeItIsSent() {
    webhookSecret = Optional.of("secret");
    assertThat(server.routes())
        .filteredOn(route -> route.method().equals("POST"))
        .isNotEmpty()
        .allSatisfy(
            route ->
                assertThat(statusLine(example(route), "Content-Length: 5000000000", ""))
                    .contains(" 413 "));
  }

  @Test
  void aBodyOfUndeclaredLengthIsRefusedAtTheLimit() throws IOException {
    for (int size : List.of(RequestBodies.MAX_JSON_BYTES, RequestBodies.MAX_JSON_BYTES + 1)) {
      String chunks = "%x\r\n%s\r\n0\r\n\r\n".formatted(size, " ".repeat(size));
      assertThat(statusLine(PLAN + "/abort", "Transfer-Encoding: chunked", chunks))
          .contains(size > RequestBodies.MAX_JSON_BYTES ? " 413 " : " 202 ");
    }
  }

  /** Repeated, since the refusal often outruns the closing of the connection. */
  @RepeatedTest(20)
  void aClientIsToldWhyALargeBodyWasRefusedUnread() {
    ApiClient stranger = new ApiClient(List.of(URI.create(server.url())), "unknown");
    ApiClient viewer =
        new ApiClient(List.of(URI.create(server.url())), tokens.get(TokenRole.VIEWER));
    byte[] large = new byte[32 << 20];

    assertThat(stranger.query(new ApiPath(LiveState.ROUTE), large).status()).isEqualTo(401);
    assertThat(viewer.query(new ApiPath("/api/v1/restore"), large).status()).isEqualTo(403);
  }

  @Test
  void hugeHeadersAreRefused() throws IOException {
    assertThat(statusLine(PLAN + "/abort", "X-Filler: " + "x".repeat(8192), "")).contains(" 431 ");
  }

  @Test
  void failedLoginsAreLimitedAndLockNoGoodTokenOut() {
    for (int i = 0; i < FailedLogins.ALLOWED_PER_PERIOD; i++) {
      problem(send("wrong-" + i, "GET", PLAN, ""), 401);
    }
    HttpResponse<String> limited =
        await().until(() -> send("wrong", "GET", PLAN, ""), reply -> reply.statusCode() != 401);
    assertThat(problem(limited, 429).path("detail").asString()).contains("does not know the token");
    assertThat(limited.headers().firstValueAsLong("Retry-After").orElseThrow()).isBetween(1L, 61L);

    assertThat(get(PLAN + "/active?site=dc1").statusCode()).isEqualTo(200);
    assertThat(post(PLAN + "/failover", "{\"to\":\"dc2\"}").statusCode()).isEqualTo(202);
    assertThat(send(tokenFile.create("new", TokenRole.VIEWER), "GET", PLAN, "").statusCode())
        .isEqualTo(200);
    assertThat(send("", "GET", "/readyz", "").statusCode()).isEqualTo(200);
  }

  @Test
  void aClientPassesOverANodeThatLimitsItsToken(@TempDir Path directory) {
    ApiFixture other = new ApiFixture() {};
    other.listen(directory);
    try {
      String token = other.tokens.get(TokenRole.VIEWER);
      await()
          .pollInterval(Duration.ofMillis(1))
          .until(() -> send(token, "GET", PLAN, "").statusCode() == 429);
      List<URI> nodes = List.of(URI.create(server.url()), URI.create(other.server.url()));
      assertThat(
              new LeaseClient(new ApiClient(nodes, token), new PlanName("erp"), new SiteName("dc1"))
                  .ask()
                  .lease()
                  .active())
          .isTrue();
    } finally {
      other.stop();
    }
  }

  @Test
  void eachAddressHasItsOwnCountForAMinuteAndTheirNumberIsBounded() {
    AtomicLong nanos = new AtomicLong(-5);
    FailedLogins failures = new FailedLogins(nanos::get);
    for (int i = 0; i < FailedLogins.ALLOWED_PER_PERIOD; i++) {
      assertThat(failures.count("first")).isEmpty();
    }
    nanos.addAndGet(Duration.ofSeconds(45).toNanos());
    assertThat(failures.count("first")).contains(Duration.ofSeconds(15));
    for (int i = 1; i < FailedLogins.MAX_ADDRESSES + FailedLogins.ALLOWED_PER_PERIOD; i++) {
      assertThat(failures.count("address " + i)).isEmpty();
    }
    assertThat(failures.count("one more")).isPresent();
    nanos.addAndGet(Duration.ofSeconds(15).toNanos());
    assertThat(failures.count("first")).isEmpty();
  }
}
