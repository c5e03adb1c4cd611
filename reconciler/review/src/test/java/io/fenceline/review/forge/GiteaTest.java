package io.fenceline.review.forge;

import static io.fenceline.review.forge.FakeForge.BOT;
import static java.util.stream.Collectors.joining;
import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import com.sun.net.httpserver.Headers;
import com.sun.net.httpserver.HttpServer;
import io.fenceline.review.forge.FakeForge.Comment;
import io.fenceline.review.forge.FakeForge.Status;
import io.fenceline.support.Markdown;
import io.fenceline.testkit.gitea.GiteaRepository;
import io.fenceline.testkit.gitea.GiteaServer;
import io.fenceline.testkit.gitea.GiteaUser;
import java.io.IOException;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.net.URI;
import java.time.Duration;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Queue;
import java.util.Set;
import java.util.concurrent.ConcurrentLinkedQueue;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;

/** The contract, webhooks and Markdown on a real Gitea. */
class GiteaTest extends ForgeContract {
  private static final Pattern TAG = Pattern.compile("<(\\w+)");

  private static GiteaServer gitea;
  private static GiteaUser owner;
  private static GiteaUser bot;
  private static GiteaUser stranger;
  private static GiteaRepository repository;
  private static String botToken;
  private static String head;
  private static PullRequest shared;
  private static int branches;

  private final Set<String> bases = new HashSet<>();

  @BeforeAll
  static void start() {
    // One item a page, so that two pull requests are enough to need paging.
    gitea = GiteaServer.start("[api]", "MAX_RESPONSE_ITEMS = 1");
    owner = gitea.createUser("ops");
    bot = gitea.createUser(BOT);
    stranger = gitea.createUser(STRANGER);
    botToken = gitea.createToken(bot, "write:repository", "write:issue", "read:user");
    repository = gitea.createRepository(owner, "plans");
    repository.addWriter(bot);
    repository.addWriter(stranger);
    repository.commit("main", "README.md", "old");
    repository.createBranch("change", "main");
    head = repository.commit("change", "README.md", "new");
    shared = new PullRequest(repository.openPullRequest("change", "main"), true, "main", head);
  }

  @AfterAll
  static void stop() {
    if (gitea != null) {
      gitea.close();
    }
  }

  @Test
  void aTokenThatMayNotReadItsUserStillKeepsOneComment() throws ForgeException {
    String token = gitea.createToken(bot, "write:issue");
    post(STRANGER, marker() + "\n\n" + text("copy"));

    with(token).comment(pull.number(), key, text("unasked"), false);
    assertThat(lastWords()).containsExactly("copy");
    with(token).comment(pull.number(), key, text("first"), true);
    long id = comments().get(1).id();
    with(token).comment(pull.number(), key, text("second"), false);

    assertThat(lastWords()).containsExactly("copy", "second");
    assertThat(comments().get(1).id()).isEqualTo(id);
  }

  @Test
  void theCloneUrlLeadsToTheApi() {
    assertThat(ForgeOptions.locate(ForgeKind.GITEA, repository.cloneUrl()))
        .contains(new ForgeOptions.Location(gitea.apiUrl(), repository.project()));
  }

  @Test
  void itsWebhooksCarryAValidSignature() throws IOException {
    Queue<List<Boolean>> verdicts = new ConcurrentLinkedQueue<>();
    HttpServer hook =
        HttpServer.create(new InetSocketAddress(InetAddress.getLoopbackAddress(), 0), 0);
    hook.createContext(
        "/",
        exchange -> {
          try (exchange) {
            byte[] body = exchange.getRequestBody().readAllBytes();
            Headers headers = exchange.getRequestHeaders();
            verdicts.add(
                List.of(
                    WebhookSignature.isValid(ForgeKind.GITEA, headers::getFirst, body, "sécret"),
                    WebhookSignature.isValid(ForgeKind.GITHUB, headers::getFirst, body, "sécret"),
                    WebhookSignature.isValid(ForgeKind.GITEA, headers::getFirst, body, "secret")));
            exchange.sendResponseHeaders(204, -1);
          }
        });
    hook.start();
    try {
      GiteaRepository hooked = gitea.createRepository(owner, "hooked");
      hooked.addWebhook(URI.create("http://127.0.0.1:" + hook.getAddress().getPort()), "sécret");
      hooked.commit("main", "README.md", "pushed");

      assertThat(await().atMost(Duration.ofMinutes(2)).until(verdicts::poll, Objects::nonNull))
          .containsExactly(true, true, false);
    } finally {
      hook.stop(0);
    }
  }

  @Test
  void theRendererActsOnWhatIsNotEscaped() {
    assertThat(repository.render("@ops #1 :smile: " + head))
        .contains("/ops\"", "/issues/1\"", "emoji", "/commit/" + head);
  }

  @Test
  void textStaysLiteralInAParagraph() {
    List<String> samples = samples();

    String html = repository.render(samples.stream().map(Markdown::text).collect(joining("\n\n")));

    assertThat(tags(html)).containsOnly("p", "code");
    assertThat(shown(html).lines()).containsExactlyElementsOf(samples);
  }

  @Test
  void textStaysLiteralAfterAnotherLine() {
    String html =
        repository.render(
            samples().stream().map(s -> "a | b\n" + Markdown.text(s)).collect(joining("\n\n")));

    assertThat(tags(html)).containsOnly("p", "br", "code");
  }

  @Test
  void textStaysInItsCell() {
    List<String> samples = samples();
    String rows = samples.stream().map(s -> "| " + Markdown.text(s) + " |\n").collect(joining());

    String html = repository.render("| cell |\n| --- |\n" + rows);

    assertThat(tags(html)).containsOnly("table", "thead", "tbody", "tr", "th", "td", "code");
    assertThat(shown(html).lines().filter(line -> !line.isEmpty()).skip(1))
        .containsExactlyElementsOf(samples);
  }

  @Test
  void codeAndBlocksStayLiteral() {
    List<String> samples = samples();

    String spans = repository.render(samples.stream().map(Markdown::code).collect(joining("\n\n")));
    String block = repository.render("- item\n\n" + Markdown.block(samples) + "\n\nafter");

    assertThat(tags(spans)).containsOnly("p", "code");
    assertThat(shown(spans).lines()).containsExactlyElementsOf(samples);
    assertThat(tags(block)).containsOnlyOnce("pre", "p").doesNotContain("a", "img");
    assertThat(shown(block)).contains(String.join("\n", samples)).endsWith("after\n");
  }

  @Test
  void theMarkerIsNotShown() throws ForgeException {
    forge.comment(pull.number(), key, "## Heading\n\n" + key, true);

    String html = repository.render(comments().get(0).body());

    assertThat(html).contains("<h2").doesNotContain("fenceline");
  }

  private static List<String> samples() {
    return Stream.concat(
            MarkdownTest.samples(), Stream.of(head, "see (" + head.substring(0, 8) + ")."))
        .toList();
  }

  private static List<String> tags(String html) {
    return TAG.matcher(html).results().map(found -> found.group(1)).toList();
  }

  private static String shown(String html) {
    return html.replaceAll("<[^>]*>", "")
        .replace("&lt;", "<")
        .replace("&gt;", ">")
        .replace("&#34;", "\"")
        .replace("&#39;", "'")
        .replace("&amp;", "&");
  }

  @Override
  ForgeOptions options() {
    return new ForgeOptions(
        ForgeKind.GITEA, gitea.apiUrl(), repository.project(), () -> botToken, null);
  }

  @Override
  String readOnlyToken() {
    return gitea.createToken(bot, "read:repository", "read:issue", "read:user");
  }

  @Override
  PullRequest pullRequest() {
    return shared;
  }

  @Override
  PullRequest open(String base) {
    if (bases.add(base)) {
      repository.createBranch(base, "main");
    }
    String branch = "change-" + ++branches;
    repository.createBranch(branch, "change");
    return new PullRequest(repository.openPullRequest(branch, base), true, base, head);
  }

  @Override
  void touch(PullRequest request) {
    repository.comment(owner, request.number(), "again");
  }

  @Override
  void close(PullRequest request) {
    repository.closePullRequest(request.number());
  }

  @Override
  void post(String author, String body) {
    repository.comment(Map.of(BOT, bot, STRANGER, stranger).get(author), pull.number(), body);
  }

  @Override
  List<Comment> allComments() {
    return repository.comments(pull.number()).stream()
        .map(c -> new Comment(c.id(), pull.number(), c.author(), c.body()))
        .toList();
  }

  @Override
  List<Status> allStatuses() {
    return repository.statuses(head).stream()
        .map(s -> new Status(head, s.context(), s.state(), s.description()))
        .toList();
  }
}
