package io.fenceline.review.forge;

import io.fenceline.support.Printable;

/**
 * A status on a commit, which replaces the last one of its context.
 *
 * @param description plain text; it is put on one line and cut to the forge's limit
 */
public record CommitStatus(String context, State state, String description) {
  public enum State {
    PENDING,
    SUCCESS,
    FAILURE
  }

  String descriptionWithin(int limit) {
    // GitHub refuses a description with a character that takes four bytes.
    String line =
        Printable.line(description.strip().replaceAll("\\s+", " "))
            .replaceAll("[^\\x{0}-\\x{FFFF}]", "?");
    return line.length() <= limit ? line : line.substring(0, limit - 1) + "…";
  }
}
