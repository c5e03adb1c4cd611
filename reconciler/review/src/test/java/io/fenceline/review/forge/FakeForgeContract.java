package io.fenceline.review.forge;

import static io.fenceline.review.forge.FakeForge.BOT;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.fenceline.review.forge.FakeForge.Access;
import io.fenceline.review.forge.FakeForge.Comment;
import io.fenceline.review.forge.FakeForge.Request;
import io.fenceline.review.forge.FakeForge.Response;
import io.fenceline.review.forge.FakeForge.Status;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.atomic.AtomicReference;
import java.util.stream.IntStream;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;

/** The contract on a {@link FakeForge}, and the crowds and races that only it can stage. */
abstract class FakeForgeContract extends ForgeContract {
  final FakeForge server;
  private int lastNumber;

  FakeForgeContract(FakeForge server) {
    this.server = server;
  }

  @AfterEach
  void stop() {
    server.close();
  }

  @Test
  void pagesThroughPullRequestsUpToTheLimit() throws ForgeException {
    IntStream.range(0, 650).forEach(i -> open("busy"));

    List<PullRequest> found = forge.openPullRequests("busy");

    assertThat(found).hasSize(Forge.MAX_PULL_REQUESTS).doesNotHaveDuplicates();
    assertThat(found.get(0).number()).isEqualTo(lastNumber);
    assertThat(server.requests()).hasSize(5);
  }

  @Test
  void findsItsCommentAmongHundreds() throws ForgeException {
    IntStream.range(0, 150).forEach(i -> post(STRANGER, "before"));
    say("old");
    IntStream.range(0, 150).forEach(i -> post(STRANGER, "after"));

    say("new");

    assertThat(lastWords()).containsExactly("new");
  }

  @Test
  void pagingEndsAndIgnoresWhereALinkPoints() {
    try (FakeForge other = new FakeGitHub()) {
      Map<String, String> link = Map.of("Link", "<" + other.apiUrl() + ">; rel=\"next\"");
      server.intercept(request -> Optional.of(new Response(200, link, List.of(Map.of("id", 1)))));

      assertThatThrownBy(() -> say("lost")).hasMessageContaining("over 30 pages");
      assertThat(server.requests()).hasSize(30).extracting(Request::method).containsOnly("GET");
      assertThat(other.requests()).isEmpty();
    }
  }

  @Test
  void twoRunsThatPostAtOnceLeaveOneComment() throws ForgeException {
    server.intercept(
        request -> {
          if (request.method().equals("POST")) {
            post(BOT, marker() + "\n\n" + text("theirs"));
          }
          return Optional.empty();
        });

    say("ours");

    assertThat(lastWords()).containsExactly("ours");
  }

  @Test
  void aCommentDeletedJustBeforeItsEditIsPostedAgain() throws ForgeException {
    say("old");
    long id = comments().get(0).id();
    server.intercept(
        request -> {
          if (request.path().endsWith("/" + id)) {
            server.deleteComment(id);
          }
          return Optional.empty();
        });

    say("new");

    assertThat(lastWords()).containsExactly("new");
  }

  @Test
  void aTokenOfAnotherAccountLeavesTheEarlierCommentAlone() throws ForgeException {
    AtomicReference<String> token = new AtomicReference<>(server.token());
    forge =
        Forge.of(
            new ForgeOptions(
                options().kind(), server.apiUrl(), FakeForge.PROJECT, token::get, null));
    say("old");

    token.set(server.createToken("successor", Access.WRITE));
    say("new");

    assertThat(lastWords()).containsExactly("old", "new");
  }

  @Override
  ForgeOptions options() {
    return server.options();
  }

  @Override
  String readOnlyToken() {
    return server.createToken(BOT, Access.READ);
  }

  @Override
  PullRequest pullRequest() {
    return open("main");
  }

  @Override
  PullRequest open(String base) {
    lastNumber++;
    PullRequest opened = new PullRequest(lastNumber, true, base, "%040x".formatted(lastNumber));
    server.put(opened);
    return opened;
  }

  @Override
  void touch(PullRequest request) {
    server.put(request);
  }

  @Override
  void close(PullRequest request) {
    server.put(
        new PullRequest(request.number(), false, request.baseBranch(), request.headCommit()));
  }

  @Override
  void post(String author, String body) {
    server.addComment(pull.number(), author, body);
  }

  @Override
  List<Comment> allComments() {
    return server.comments(pull.number());
  }

  @Override
  List<Status> allStatuses() {
    return server.statuses(pull.headCommit());
  }
}
