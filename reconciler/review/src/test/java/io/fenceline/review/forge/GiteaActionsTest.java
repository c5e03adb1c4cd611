package io.fenceline.review.forge;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.tuple;

import io.fenceline.engine.store.Sha256;
import io.fenceline.review.forge.FakeForge.Request;
import io.fenceline.review.forge.FakeForge.Response;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import org.junit.jupiter.api.Test;

/** Only a runner can get an Actions token, so Gitea's replies to one are staged. */
class GiteaActionsTest {
  @Test
  void aTokenThatIsNoUserOwnsTheCommentsOfTheActionsAccount() throws ForgeException {
    String body = "<!-- fenceline " + Sha256.of("key").substring(0, 16) + " -->\n\nold";
    List<Map<String, ?>> comments =
        List.of(
            Map.of("id", 1, "body", body, "user", Map.of("id", 7)),
            Map.of("id", 2, "body", body, "user", Map.of("id", -2)));
    try (FakeForge server = new FakeGitHub()) {
      server.intercept(
          request ->
              Optional.of(
                  request.path().endsWith("/user")
                      ? Response.refusal(401, "token is required")
                      : Response.of(200, request.method().equals("GET") ? comments : Map.of())));

      Forge.of(new ForgeOptions(ForgeKind.GITEA, server.apiUrl(), "ops/plans", () -> "job", null))
          .comment(1, "key", "new", true);

      assertThat(server.requests())
          .filteredOn(request -> !request.method().equals("GET"))
          .extracting(Request::method, Request::path)
          .containsExactly(tuple("PATCH", "/api/v3/repos/ops/plans/issues/comments/2"));
    }
  }
}
