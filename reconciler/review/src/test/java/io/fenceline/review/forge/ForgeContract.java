package io.fenceline.review.forge;

import static io.fenceline.review.forge.FakeForge.BOT;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.assertj.core.api.Assertions.tuple;
import static org.awaitility.Awaitility.await;

import io.fenceline.engine.store.Sha256;
import io.fenceline.review.forge.CommitStatus.State;
import io.fenceline.review.forge.FakeForge.Comment;
import io.fenceline.review.forge.FakeForge.Status;
import java.time.Duration;
import java.util.List;
import java.util.UUID;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;

/** What every forge must do. Tests may share a pull request, so each has a key of its own. */
abstract class ForgeContract {
  static final String STRANGER = "stranger";

  final String key = UUID.randomUUID().toString();
  Forge forge;
  PullRequest pull;

  /** With a token of {@link FakeForge#BOT}'s that can write. */
  abstract ForgeOptions options();

  /** Another token of the same account. */
  abstract String readOnlyToken();

  /** An open one. */
  abstract PullRequest pullRequest();

  /** Opens one into this branch. */
  abstract PullRequest open(String base);

  abstract void touch(PullRequest request);

  abstract void close(PullRequest request);

  abstract void post(String author, String body);

  abstract List<Comment> allComments();

  abstract List<Status> allStatuses();

  @BeforeEach
  void connect() {
    forge = Forge.of(options());
    pull = pullRequest();
  }

  @Test
  void listsOpenPullRequestsIntoOneBranchMostRecentlyUpdatedFirst() throws ForgeException {
    String base = "release/a+b&é";
    PullRequest first = open(base);
    PullRequest second = open(base);

    // Update times count whole seconds.
    await()
        .atMost(Duration.ofMinutes(2))
        .untilAsserted(
            () -> {
              touch(first);
              assertThat(forge.openPullRequests(base)).containsExactly(first, second);
            });
    assertThat(forge.openPullRequests("elsewhere")).isEmpty();

    close(second);
    assertThat(forge.openPullRequests(base)).containsExactly(first);
    assertThat(forge.pullRequest(second.number()))
        .contains(new PullRequest(second.number(), false, base, second.headCommit()));
  }

  @Test
  void findsAPullRequestByItsNumber() throws ForgeException {
    assertThat(forge.pullRequest(pull.number())).contains(pull);
    assertThat(forge.pullRequest(9999)).isEmpty();
  }

  @Test
  void aMisspeltProjectIsNotTakenForAMissingPullRequest() {
    ForgeOptions right = options();
    Forge lost =
        Forge.of(new ForgeOptions(right.kind(), right.apiUrl(), "ops/plan", right.token(), null));

    assertThatThrownBy(() -> lost.pullRequest(1))
        .hasMessageContainingAll("ops/plan ", "status 404", "the token needs");
  }

  @Test
  void updatesItsCommentInPlace() throws ForgeException {
    say("first");
    long id = comments().get(0).id();
    Forge.of(options()).comment(pull.number(), key, text("sécond 🚧"), false);

    assertThat(comments()).extracting(Comment::id).containsExactly(id);
    assertThat(comments().get(0).body()).startsWith("<!--").endsWith("-->\n\n" + text("sécond 🚧"));
  }

  @Test
  void keepsOneCommentForEachKey() throws ForgeException {
    say("one");
    forge.comment(pull.number(), key + " --> other", text("two"), true);
    say("three");

    assertThat(lastWords()).containsExactly("three", "two");
  }

  @Test
  void createsNothingUnlessAsked() throws ForgeException {
    forge.comment(pull.number(), key, text("quiet"), false);

    assertThat(comments()).isEmpty();
  }

  @Test
  void writesNothingWhenTheCommentIsUnchanged() throws ForgeException {
    say("same\r\n");
    Forge reader = with(readOnlyToken());

    reader.comment(pull.number(), key, text("same\r\n"), true);
    assertThatThrownBy(() -> reader.comment(pull.number(), key, text("new"), true))
        .hasMessageContainingAll("status 403", RequestPurpose.COMMENT.permission(options().kind()));
  }

  @Test
  void removesItsOwnDuplicatesAndKeepsTheOldest() throws ForgeException {
    say("old");
    Comment original = comments().get(0);
    post(BOT, original.body());
    post(BOT, original.body());

    say("new");

    assertThat(comments()).extracting(Comment::id).containsExactly(original.id());
    assertThat(lastWords()).containsExactly("new");
  }

  @Test
  void aCopiedOrQuotedMarkerNeitherGetsEditedNorSilencesUs() throws ForgeException {
    String copy = marker() + "\n\n" + text("true");
    post(STRANGER, copy);
    post(BOT, "> " + copy);
    List<Comment> others = comments();

    forge.comment(pull.number(), key, text("unasked"), false);
    assertThat(comments()).isEqualTo(others);

    say("true");
    say("changed");
    assertThat(comments()).startsWith(others.get(0), others.get(1));
    assertThat(lastWords()).containsExactly("true", "true", "changed");
  }

  @Test
  void takesACommentOfTheStatedLimitAndRefusesALongerOne() throws ForgeException {
    String longest = key + "é".repeat(options().kind().commentLimit() - key.length());

    forge.comment(pull.number(), key, longest, true);
    assertThatThrownBy(() -> forge.comment(pull.number(), key, longest + "x", true))
        .isInstanceOf(ForgeException.class)
        .hasMessageContaining("the limit is " + longest.length());

    assertThat(comments()).singleElement().matches(comment -> comment.body().endsWith(longest));
    say("short, for the tests that follow");
  }

  @Test
  void setsEachStateEvenTwiceOver() throws ForgeException {
    String failure = options().kind() == ForgeKind.GITLAB ? "failed" : "failure";
    for (State state : List.of(State.PENDING, State.FAILURE, State.SUCCESS)) {
      forge.status(pull.headCommit(), new CommitStatus(key, state, "is " + state));
      forge.status(pull.headCommit(), new CommitStatus(key, state, "is " + state));
    }

    assertThat(statuses().stream().distinct())
        .extracting(Status::state, Status::description)
        .containsExactly(
            tuple("pending", "is PENDING"),
            tuple(failure, "is FAILURE"),
            tuple("success", "is SUCCESS"));
  }

  @Test
  void fitsADescriptionToTheForge() throws ForgeException {
    forge.status(pull.headCommit(), new CommitStatus(key, State.SUCCESS, "a\nb 🚧 ".repeat(99)));

    assertThat(statuses().get(0).description())
        .startsWith("a b ? a")
        .endsWith("…")
        .hasSize(options().kind() == ForgeKind.GITHUB ? 140 : 255);
  }

  @Test
  void namesThePermissionThatAStatusNeeds() {
    Forge reader = with(readOnlyToken());

    assertThatThrownBy(
            () -> reader.status(pull.headCommit(), new CommitStatus(key, State.SUCCESS, "")))
        .hasMessageContaining(RequestPurpose.STATUS.permission(options().kind()))
        .isInstanceOfSatisfying(ForgeException.class, e -> assertThat(e.retryAfter()).isEmpty());
  }

  @Test
  void saysThatATokenIsWrongWithoutShowingIt() {
    assertThatThrownBy(() -> with("not-the-token").openPullRequests("main"))
        .hasMessageContaining("the token is wrong or has expired")
        .hasMessageNotContaining("not-the-token");
  }

  Forge with(String token) {
    ForgeOptions usual = options();
    return Forge.of(
        new ForgeOptions(usual.kind(), usual.apiUrl(), usual.project(), () -> token, null));
  }

  /** Spelt out, since a new marker would strand every comment that an earlier version wrote. */
  String marker() {
    return "<!-- fenceline " + Sha256.of(key).substring(0, 16) + " -->";
  }

  String text(String word) {
    return key + " " + word;
  }

  void say(String word) throws ForgeException {
    forge.comment(pull.number(), key, text(word), true);
  }

  List<Comment> comments() {
    return allComments().stream().filter(comment -> comment.body().contains(key)).toList();
  }

  List<String> lastWords() {
    return comments().stream().map(c -> c.body().substring(c.body().lastIndexOf(' ') + 1)).toList();
  }

  List<Status> statuses() {
    return allStatuses().stream().filter(status -> status.context().equals(key)).toList();
  }
}
