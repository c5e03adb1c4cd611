package io.fenceline.review.forge;

import static org.assertj.core.api.Assertions.assertThat;

import io.fenceline.review.forge.FakeForge.Access;
import io.fenceline.review.forge.FakeForge.Request;
import io.fenceline.review.forge.FakeForge.Response;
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

  private void run(String word) throws ForgeException {
    with(server.createToken(ACTIONS, Access.APP)).comment(pull.number(), key, text(word), true);
  }
}
