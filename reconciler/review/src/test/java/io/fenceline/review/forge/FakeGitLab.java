package io.fenceline.review.forge;

import java.util.Comparator;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/** The part of GitLab's API that Fenceline uses. */
public final class FakeGitLab extends FakeForge {
  private static final Pattern ROUTE =
      Pattern.compile(
          "/api/v4/projects/"
              + PROJECT.replace("/", "%2F")
              + "/(merge_requests|statuses)"
              + "(?:/([0-9a-f]+)(/notes(?:/([0-9]+))?)?)?");
  private static final Response NOT_FOUND = Response.refusal(404, "404 Not found");

  public FakeGitLab() {
    super(ForgeKind.GITLAB, "/api/v4");
  }

  @Override
  Response answer(Request request, Caller caller) {
    if (request.path().equals("/api/v4/user")) {
      return Response.of(200, Map.of("id", accountId(caller.account())));
    }
    Matcher route = ROUTE.matcher(request.path());
    if (!route.matches()) {
      return Response.refusal(404, "404 Project Not Found");
    }
    if (caller.access() == Access.READ && !request.method().equals("GET")) {
      return Response.of(403, Map.of("error", "insufficient_scope"));
    }
    if (request.text("body").length() > 1_000_000) {
      return Response.of(400, Map.of("message", Map.of("note", List.of("is too long"))));
    }
    // A note is stored without carriage returns or white space at its end.
    String body = request.text("body").replace("\r", "").stripTrailing();
    String id = route.group(2);
    String note = route.group(4);
    String shape = route.group().substring(route.start(1)).replaceAll("/[0-9a-f]+\\b", "/ID");
    Optional<Response> response =
        switch (request.method() + " " + shape) {
          case "GET merge_requests" -> Optional.of(list(request));
          case "GET merge_requests/ID" -> pullRequest(id).map(pull -> Response.of(200, json(pull)));
          case "GET merge_requests/ID/notes" -> pullRequest(id).map(pull -> notes(request, pull));
          case "POST merge_requests/ID/notes" ->
              pullRequest(id)
                  .map(pull -> addComment(pull.number(), caller.account(), body))
                  .map(comment -> Response.of(201, json(comment)));
          case "PUT merge_requests/ID/notes/ID" ->
              note(id, note).map(comment -> Response.of(200, json(edit(comment, body))));
          case "DELETE merge_requests/ID/notes/ID" -> note(id, note).map(this::delete);
          case "POST statuses/ID" -> Optional.of(status(id, request));
          default -> Optional.empty();
        };
    return response.orElse(NOT_FOUND);
  }

  private Response list(Request request) {
    Map<String, String> query = request.query();
    boolean byUpdate = "updated_at".equals(query.get("order_by"));
    Comparator<PullRequest> order = Comparator.comparing(pull -> byUpdate ? 0 : -pull.number());
    return page(
        request,
        pullRequests().stream()
            .filter(pull -> state(pull).equals(query.getOrDefault("state", state(pull))))
            .filter(
                pull ->
                    pull.baseBranch()
                        .equals(query.getOrDefault("target_branch", pull.baseBranch())))
            .sorted(order)
            .map(FakeGitLab::json)
            .toList(),
        20);
  }

  /** Newest first. */
  private Response notes(Request request, PullRequest pull) {
    return page(
        request,
        comments(pull.number()).stream()
            .sorted(Comparator.comparing(Comment::id).reversed())
            .map(this::json)
            .toList(),
        20);
  }

  private Optional<Comment> note(String number, String id) {
    return comment(id).filter(comment -> comment.number() == Integer.parseInt(number));
  }

  private Response delete(Comment comment) {
    deleteComment(comment.id());
    return Response.of(204, "");
  }

  private Response status(String commit, Request request) {
    String state = request.text("state");
    String name = request.text("name");
    if (!List.of("pending", "running", "success", "failed", "canceled").contains(state)) {
      return Response.of(400, Map.of("error", "state does not have a valid value"));
    }
    if (request.text("description").length() > 255) {
      return Response.of(400, Map.of("message", Map.of("description", List.of("is too long"))));
    }
    // A finished status is followed by a new one, but an unfinished one has to move on.
    boolean repeated =
        statuses(commit).stream()
            .filter(status -> status.context().equals(name))
            .reduce((earlier, later) -> later)
            .filter(last -> last.state().equals("pending") && state.equals("pending"))
            .isPresent();
    if (repeated) {
      return Response.refusal(400, "Cannot transition status via :enqueue from :pending");
    }
    addStatus(new Status(commit, name, state, request.text("description")));
    return Response.of(201, Map.of("status", state));
  }

  private static String state(PullRequest pull) {
    return pull.open() ? "opened" : "closed";
  }

  private static Map<String, ?> json(PullRequest pull) {
    return Map.of(
        "id", 9000 + pull.number(),
        "iid", pull.number(),
        "state", state(pull),
        "target_branch", pull.baseBranch(),
        "sha", pull.headCommit());
  }

  private Map<String, ?> json(Comment comment) {
    return Map.of(
        "id", comment.id(),
        "body", comment.body(),
        "author", Map.of("id", accountId(comment.author()), "username", comment.author()));
  }
}
