package io.fenceline.review.forge;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.fenceline.review.forge.FakeForge.Access;
import io.fenceline.review.forge.FakeForge.Request;
import io.fenceline.review.forge.FakeForge.Response;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import org.junit.jupiter.api.Test;

class GitHubTest extends FakeForgeContract {
  private static final String ACTIONS = "github-actions[bot]";

  GitHubTest() {
    super(new FakeGitHub());
  }

  @Test
  void eachActionsRunUpdatesTheCommentOfTheLastAndNoOtherBots() throws ForgeException {
    post("other[bot]", marker() + "\n\n" + text("copy"));

    run("first");
    run("second");

    assertThat(lastWords()).containsExactly("copy", "second");
    assertThat(server.requests()).extracting(Request::method).doesNotContain("DELETE");
  }

  @Test
  void aTokenWhoseAccountCannotBeLookedUpStillKeepsOneComment() throws ForgeException {
    server.intercept(
        request ->
            Optional.of(Response.refusal(403, "no"))
                .filter(no -> request.path().endsWith("graphql")));
    post("other[bot]", marker() + "\n\n" + text("copy"));

    run("first");
    run("second");

    assertThat(lastWords()).containsExactly("copy", "second");
  }

  @Test
  void aFailedValidationGivesItsReason() {
    Map<String, ?> body =
        Map.of("message", "Validation Failed", "errors", List.of(Map.of("message", "too many")));
    server.intercept(request -> Optional.of(Response.of(422, body)));

    assertThatThrownBy(() -> run("first")).hasMessageContaining("Validation Failed: too many");
  }

  private void run(String word) throws ForgeException {
    with(server.createToken(ACTIONS, Access.APP)).comment(pull.number(), key, text(word), true);
  }
}
