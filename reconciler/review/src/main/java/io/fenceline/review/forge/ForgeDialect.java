package io.fenceline.review.forge;

import java.util.Optional;
import tools.jackson.databind.JsonNode;

/** What differs between the forges. Paths are relative to the API's root. */
interface ForgeDialect {
  String pullRequestsPath();

  /** Asks for the open ones, the most recently updated first. */
  String openQuery(String baseBranch);

  /** The fields as they came, unchecked. */
  PullRequest pullRequest(JsonNode json);

  String commentsPath(int number);

  String commentPath(int number, long id);

  String editMethod();

  /** Who wrote a comment, in the terms of {@link #account}; empty if the reply does not say. */
  String author(JsonNode comment);

  /** The id of the token's account; empty if the token may not ask for it. */
  Optional<String> account() throws ForgeException;

  void status(String commit, CommitStatus status) throws ForgeException;
}
