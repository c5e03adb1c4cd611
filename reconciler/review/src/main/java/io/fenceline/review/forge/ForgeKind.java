package io.fenceline.review.forge;

import io.fenceline.support.Printable;
import io.fenceline.support.UserException;
import java.util.Locale;

/** The API that a forge speaks. Forgejo speaks Gitea's. */
public enum ForgeKind {
  GITHUB("GitHub", "refs/pull/", 65_536),
  GITLAB("GitLab", "refs/merge-requests/", 1_000_000),
  /** Gitea states no limit on a comment, but lists all of them in one reply. */
  GITEA("Gitea", "refs/pull/", 262_144);

  private static final int MARKER_CHARS = 100;

  private final String title;
  private final String refPrefix;
  private final int bodyLimit;

  ForgeKind(String title, String refPrefix, int bodyLimit) {
    this.title = title;
    this.refPrefix = refPrefix;
    this.bodyLimit = bodyLimit;
  }

  /** The kind that a user's word names, in any case; a {@link UserException} if it names none. */
  public static ForgeKind named(String word) {
    return switch (word.toLowerCase(Locale.ROOT)) {
      case "github" -> GITHUB;
      case "gitlab" -> GITLAB;
      case "gitea", "forgejo" -> GITEA;
      default ->
          throw new UserException(
              "'%s' is not a forge; use github, gitlab, gitea or forgejo"
                  .formatted(Printable.line(word)));
    };
  }

  /** The name as its makers write it. */
  public String title() {
    return title;
  }

  /** Where the base repository keeps a pull request's head, even one from a fork. */
  public String headRef(int number) {
    return refPrefix + number + "/head";
  }

  /** The greatest {@link String#length} of the Markdown given to {@link Forge#comment}. */
  public int commentLimit() {
    return bodyLimit - MARKER_CHARS;
  }
}
