package io.fenceline.testkit.gitea;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.awaitility.Awaitility.await;

import java.net.URI;
import java.util.ArrayList;
import java.util.Base64;
import java.util.Comparator;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import tools.jackson.databind.JsonNode;

/** A repository on a {@link GiteaServer}. Its owner does whatever names no other user. */
public final class GiteaRepository {
  public record Comment(long id, String author, String body) {}

  /** {@code state} is Gitea's word: pending, success or failure. */
  public record Status(String context, String state, String description) {}

  private final GiteaServer server;
  private final GiteaUser owner;
  private final String project;
  private final String path;

  GiteaRepository(GiteaServer server, GiteaUser owner, String name) {
    this.server = server;
    this.owner = owner;
    this.project = owner.name() + "/" + name;
    this.path = "/repos/" + project;
  }

  /** OWNER/NAME. */
  public String project() {
    return project;
  }

  /** Without credentials: give a user's token as the password. */
  public String cloneUrl() {
    return server.url() + "/" + project + ".git";
  }

  public void addWriter(GiteaUser user) {
    change("PUT", "/collaborators/" + user.name(), Map.of("permission", "write"));
  }

  /** Writes one file on a branch that exists, or makes the first commit. Returns the commit. */
  public String commit(String branch, String file, String text) {
    Map<String, String> edit = new HashMap<>();
    edit.put("branch", branch);
    edit.put("content", Base64.getEncoder().encodeToString(text.getBytes(UTF_8)));
    String contents = "/contents/" + file;
    String current = contents + "?ref=" + branch;
    if (server.attempt(owner, "GET", path + current, Map.of()).statusCode() == 200) {
      get(current).path("sha").asStringOpt().ifPresent(blob -> edit.put("sha", blob));
    }
    return change(edit.containsKey("sha") ? "PUT" : "POST", contents, edit)
        .at("/commit/sha")
        .asString();
  }

  public void createBranch(String name, String from) {
    change("POST", "/branches", Map.of("new_branch_name", name, "old_ref_name", from));
  }

  /** Returns its number. */
  public int openPullRequest(String head, String base) {
    return change("POST", "/pulls", Map.of("head", head, "base", base, "title", "Merge " + head))
        .path("number")
        .asInt();
  }

  /** Returns the merge commit. */
  public String merge(int number) {
    String pull = "/pulls/" + number;
    // Gitea answers 405 until its own check for conflicts has run.
    GiteaServer.succeeded(
        await()
            .atMost(GiteaServer.WAIT_TIMEOUT)
            .until(
                () -> server.attempt(owner, "POST", path + pull + "/merge", Map.of("Do", "merge")),
                response -> response.statusCode() != 405));
    return get(pull).path("merge_commit_sha").asString();
  }

  public void closePullRequest(int number) {
    change("PATCH", "/pulls/" + number, Map.of("state", "closed"));
  }

  public void comment(GiteaUser author, int number, String body) {
    server.call(author, "POST", path + "/issues/" + number + "/comments", Map.of("body", body));
  }

  /** Oldest first. */
  public List<Comment> comments(int number) {
    return get("/issues/" + number + "/comments")
        .valueStream()
        .map(
            json ->
                new Comment(
                    json.path("id").asLong(),
                    json.at("/user/login").asString(),
                    json.path("body").asString()))
        .toList();
  }

  /** Every status that was set on a commit, oldest first. */
  public List<Status> statuses(String commit) {
    List<JsonNode> all = new ArrayList<>();
    for (int page = 1; ; page++) {
      JsonNode items = get("/statuses/" + commit + "?sort=highestindex&page=" + page);
      if (items.isEmpty()) {
        break;
      }
      items.forEach(all::add);
    }
    return all.stream()
        .sorted(Comparator.comparingLong(json -> json.path("id").asLong()))
        .map(
            json ->
                new Status(
                    json.path("context").asString(),
                    json.path("status").asString(),
                    json.path("description").asString()))
        .toList();
  }

  /** Sends pushes and every pull-request event, comments included, to a loopback URL. */
  public void addWebhook(URI url, String secret) {
    change(
        "POST",
        "/hooks",
        Map.of(
            "type",
            "gitea",
            "active",
            true,
            "events",
            List.of("push", "pull_request"),
            "config",
            Map.of("url", url.toString(), "content_type", "json", "secret", secret)));
  }

  /** The HTML that this Markdown would be in a comment here. */
  public String render(String markdown) {
    Map<String, ?> request = Map.of("Text", markdown, "Mode", "comment", "Context", "/" + project);
    // Gitea 1.25.5 exits when /api/v1/markdown, which has no repository, is given a commit's id.
    return GiteaServer.succeeded(server.attempt(owner, "POST", path + "/markdown", request));
  }

  private JsonNode get(String below) {
    return server.call(owner, "GET", path + below, Map.of());
  }

  private JsonNode change(String method, String below, Map<String, ?> body) {
    return server.call(owner, method, path + below, body);
  }
}
