package io.fenceline.review.forge;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.fenceline.review.forge.CommitStatus.State;
import io.fenceline.review.forge.FakeForge.Response;
import io.fenceline.review.forge.FakeForge.Status;
import java.util.Optional;
import org.junit.jupiter.api.Test;

class GitLabTest extends FakeForgeContract {
  private static final Response CONFLICT = Response.refusal(409, "another update is in progress");

  GitLabTest() {
    super(new FakeGitLab());
  }

  @Test
  void sendsAStatusAgainAfterAConflict() throws ForgeException {
    server.intercept(request -> Optional.of(CONFLICT).filter(c -> server.requests().size() < 3));

    succeed();

    assertThat(statuses()).extracting(Status::state).containsExactly("success");
  }

  @Test
  void leavesALastingConflictToTheCaller() {
    server.intercept(request -> Optional.of(CONFLICT));

    assertThatThrownBy(this::succeed)
        .isInstanceOfSatisfying(ForgeException.class, e -> assertThat(e.retryAfter()).isPresent());
    assertThat(server.requests()).hasSize(3);
  }

  @Test
  void aRefusedMoveFromAnotherStateIsAnError() {
    String message = "Cannot transition status via :succeed from :failed";
    server.intercept(request -> Optional.of(Response.refusal(400, message)));

    assertThatThrownBy(this::succeed).hasMessageContaining(message);
  }

  @Test
  void doesNotBlameTheTokenForAForksCommit() {
    server.intercept(
        request -> Optional.of(Response.refusal(404, "404 References for commit Not Found")));

    assertThatThrownBy(this::succeed).hasMessageContaining("fork").hasMessageNotContaining("token");
  }

  private void succeed() throws ForgeException {
    forge.status(pull.headCommit(), new CommitStatus(key, State.SUCCESS, "fine"));
  }
}
