package io.fenceline.review.forge;

import io.fenceline.engine.store.Sha256;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.TreeMap;
import org.jspecify.annotations.Nullable;
import tools.jackson.databind.JsonNode;

/**
 * Keeps one comment for each key on a pull request, found by a hidden marker. Anybody can copy a
 * marker, so a comment is ours only if the token's account also wrote it. If two runs post at once,
 * both keep the oldest comment and delete the others.
 */
final class ManagedComments {
  private record Comment(long id, String author, String body) {}

  /** The token's account. It is looked up again when the token changes. */
  private record Account(String tokenDigest, String id) {}

  private final ForgeHttp api;
  private final ForgeDialect dialect;
  private volatile @Nullable Account account;

  ManagedComments(ForgeHttp api, ForgeDialect dialect) {
    this.api = api;
    this.dialect = dialect;
  }

  void upsert(int number, String key, String markdown, boolean createIfAbsent)
      throws ForgeException {
    String marker = "<!-- fenceline " + Sha256.of(key).substring(0, 16) + " -->";
    String body = marker + "\n\n" + markdown;
    String tokenDigest = Sha256.of(api.token());
    List<Comment> marked = marked(number, marker);
    if (!marked.isEmpty()) {
      Optional<String> self = ownAccount(tokenDigest);
      if (self.isPresent() && keepOldest(number, writtenBy(self.get(), marked), body)) {
        return;
      }
      // If the forge does not say whose the token is, the only way to find out is to post a
      // comment.
      if (self.isPresent() && !createIfAbsent) {
        return;
      }
    } else if (!createIfAbsent) {
      return;
    }
    Comment created = create(number, body);
    account = new Account(tokenDigest, created.author());
    if (createIfAbsent || !writtenBy(created.author(), marked).isEmpty()) {
      // Listed again, because another run may have posted meanwhile.
      keepOldest(number, writtenBy(created.author(), marked(number, marker)), body);
    } else {
      delete(number, created);
    }
  }

  private Optional<String> ownAccount(String tokenDigest) throws ForgeException {
    Account known = account;
    if (known != null && known.tokenDigest().equals(tokenDigest)) {
      return Optional.of(known.id());
    }
    Optional<String> told = dialect.account().filter(id -> !id.isEmpty());
    told.ifPresent(id -> account = new Account(tokenDigest, id));
    return told;
  }

  /** Leaves one of our comments, with this body. False if none is there any more. */
  private boolean keepOldest(int number, List<Comment> ours, String body) throws ForgeException {
    boolean kept = false;
    for (Comment comment : ours) {
      if (kept) {
        delete(number, comment);
      } else {
        kept = asStored(comment.body()).equals(asStored(body)) || edit(number, comment, body);
      }
    }
    return kept;
  }

  /** Oldest first. */
  private List<Comment> marked(int number, String marker) throws ForgeException {
    Map<Long, Comment> found = new TreeMap<>();
    boolean whole =
        api.list(
            RequestPurpose.COMMENT,
            dialect.commentsPath(number) + "?per_page=100",
            json -> {
              Comment comment = read(json);
              if (comment.body().startsWith(marker)) {
                found.put(comment.id(), comment);
              }
              return true;
            });
    if (!whole) {
      // Ours may be further on, and posting anyway would add one at every run.
      throw new ForgeException(
          api.cannot(
              RequestPurpose.COMMENT,
              "there are over " + ForgeHttp.MAX_PAGES + " pages of comments"));
    }
    return List.copyOf(found.values());
  }

  private Comment create(int number, String body) throws ForgeException {
    ForgeReply reply =
        api.send(
            RequestPurpose.COMMENT, "POST", dialect.commentsPath(number), Map.of("body", body));
    Comment created = read(api.successBody(reply));
    if (created.author().isEmpty()) {
      throw api.unexpectedReply(RequestPurpose.COMMENT);
    }
    return created;
  }

  /** False if somebody has deleted it. */
  private boolean edit(int number, Comment comment, String body) throws ForgeException {
    String path = dialect.commentPath(number, comment.id());
    ForgeReply reply =
        api.send(RequestPurpose.COMMENT, dialect.editMethod(), path, Map.of("body", body));
    if (reply.status() == 404) {
      return false;
    }
    api.successBody(reply);
    return true;
  }

  private void delete(int number, Comment comment) throws ForgeException {
    ForgeReply reply =
        api.send(
            RequestPurpose.COMMENT, "DELETE", dialect.commentPath(number, comment.id()), Map.of());
    if (reply.status() != 404) {
      api.successBody(reply);
    }
  }

  private Comment read(JsonNode json) {
    return new Comment(
        json.path("id").asLong(0), dialect.author(json), json.path("body").asString(""));
  }

  private static List<Comment> writtenBy(String author, List<Comment> comments) {
    return comments.stream().filter(comment -> comment.author().equals(author)).toList();
  }

  /** Forges trim a body and change its line ends. */
  private static String asStored(String body) {
    return body.replace("\r", "").strip();
  }
}
