package io.fenceline.review.forge;

import java.util.Comparator;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/** The part of GitHub's API that Fenceline uses, at GitHub Enterprise Server's paths. */
public final class FakeGitHub extends FakeForge {
  private static final Pattern ROUTE =
      Pattern.compile(
          "/api/v3/repos/"
              + PROJECT
              + "/(pulls|issues|issues/comments|statuses)"
              + "(?:/([0-9a-f]+))?(/comments)?");
  private static final Response NOT_FOUND = Response.refusal(404, "Not Found");
  private static final Response INVALID = Response.refusal(422, "Validation Failed");
  private static final Response FORBIDDEN =
      Response.refusal(403, "Resource not accessible by integration");

  public FakeGitHub() {
    super(ForgeKind.GITHUB, "/api/v3");
  }

  @Override
  Response answer(Request request, Caller caller) {
    int self = accountId(caller.account());
    if (request.path().equals("/api/v3/user")) {
      return caller.access() == Access.APP ? FORBIDDEN : Response.of(200, Map.of("id", self));
    }
    if (request.path().equals("/api/graphql") && request.text("query").contains("viewer")) {
      return Response.of(200, Map.of("data", Map.of("viewer", Map.of("databaseId", self))));
    }
    Matcher route = ROUTE.matcher(request.path());
    if (!route.matches()) {
      return NOT_FOUND;
    }
    if (caller.access() == Access.READ && !request.method().equals("GET")) {
      return FORBIDDEN;
    }
    String body = request.text("body");
    if (body.codePointCount(0, body.length()) > 65_536) {
      return INVALID;
    }
    String id = route.group(2);
    String shape =
        route.group(1) + (id == null ? "" : "/ID") + (route.group(3) == null ? "" : "/comments");
    Optional<Response> response =
        switch (request.method() + " " + shape) {
          case "GET pulls" -> Optional.of(list(request));
          case "GET pulls/ID" -> pullRequest(id).map(pull -> Response.of(200, json(pull)));
          case "GET issues/ID/comments" ->
              pullRequest(id)
                  .map(pull -> comments(pull.number()).stream().map(this::json).toList())
                  .map(all -> page(request, all, 30));
          case "POST issues/ID/comments" ->
              pullRequest(id)
                  .map(pull -> addComment(pull.number(), caller.account(), body))
                  .map(comment -> Response.of(201, json(comment)));
          // Write access is enough to change anybody's comment.
          case "PATCH issues/comments/ID" ->
              comment(id).map(comment -> Response.of(200, json(edit(comment, body))));
          case "DELETE issues/comments/ID" -> comment(id).map(this::delete);
          case "POST statuses/ID" -> Optional.of(status(id, request));
          default -> Optional.empty();
        };
    return response.orElse(NOT_FOUND);
  }

  private Response list(Request request) {
    Map<String, String> query = request.query();
    boolean byUpdate = "updated".equals(query.get("sort")) && "desc".equals(query.get("direction"));
    Comparator<PullRequest> order = Comparator.comparing(pull -> byUpdate ? 0 : -pull.number());
    return page(
        request,
        pullRequests().stream()
            .filter(pull -> pull.open() == query.getOrDefault("state", "open").equals("open"))
            .filter(pull -> pull.baseBranch().equals(query.getOrDefault("base", pull.baseBranch())))
            .sorted(order)
            .map(FakeGitHub::json)
            .toList(),
        30);
  }

  private Response delete(Comment comment) {
    deleteComment(comment.id());
    return Response.of(204, "");
  }

  private Response status(String commit, Request request) {
    String state = request.text("state");
    String description = request.text("description");
    if (!List.of("error", "failure", "pending", "success").contains(state)
        || description.length() > 140
        || description.codePoints().anyMatch(Character::isSupplementaryCodePoint)) {
      return INVALID;
    }
    addStatus(new Status(commit, request.text("context"), state, description));
    return Response.of(201, Map.of("state", state));
  }

  private static Map<String, ?> json(PullRequest pull) {
    return Map.of(
        "id", 9000 + pull.number(),
        "number", pull.number(),
        "state", pull.open() ? "open" : "closed",
        "base", Map.of("ref", pull.baseBranch(), "sha", "b".repeat(40)),
        "head", Map.of("ref", "change", "sha", pull.headCommit()));
  }

  private Map<String, ?> json(Comment comment) {
    return Map.of(
        "id", comment.id(),
        "body", comment.body(),
        "user", Map.of("id", accountId(comment.author()), "login", comment.author()));
  }
}
