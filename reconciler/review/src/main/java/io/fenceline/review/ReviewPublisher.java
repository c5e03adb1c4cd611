package io.fenceline.review;

import io.fenceline.review.forge.CommitStatus;
import io.fenceline.review.forge.Forge;
import io.fenceline.review.forge.ForgeException;
import io.fenceline.review.forge.ForgeKind;
import io.fenceline.review.forge.PullRequest;
import io.fenceline.support.Markdown;
import io.fenceline.support.UserException;
import org.jspecify.annotations.Nullable;

/**
 * Puts reviews on pull requests.
 *
 * @param label starts the names of the statuses, and tells one cluster's comment from another's
 */
public record ReviewPublisher(Forge forge, ForgeKind kind, String label) {
  /** The label that was given, or else one made from the folder that holds the plans. */
  public static String label(@Nullable String given, String path) {
    if (given != null && !given.matches("[\\w./-]{1,100}")) {
      throw new UserException("--forge-label must be 1 to 100 letters, digits and . _ - /");
    }
    return given != null ? given : path.isEmpty() ? "fenceline" : "fenceline/" + path;
  }

  public String comment(Review review) {
    return ReviewComment.of(review, kind.commentLimit());
  }

  public CommitStatus status(Review review) {
    return new CommitStatus(
        label + "/dry-run",
        review.isMergeable() ? CommitStatus.State.SUCCESS : CommitStatus.State.FAILURE,
        review.errors().isEmpty()
            ? review.summary()
            : review.summary() + ": " + review.errors().get(0));
  }

  /** GitLab refuses a status for some forks, so callers post the comment even if this fails. */
  public void postStatus(Review review) throws ForgeException {
    forge.status(review.head(), status(review));
  }

  /** Says that a commit could not be fetched. Returns the status that it set. */
  public CommitStatus postUnreviewed(PullRequest pull, String cause) throws ForgeException {
    forge.comment(
        pull.number(),
        label,
        "### Fenceline: not reviewed\n\n" + Markdown.text(cause) + "\n",
        false);
    CommitStatus status =
        new CommitStatus(label + "/dry-run", CommitStatus.State.PENDING, "not reviewed: " + cause);
    forge.status(pull.headCommit(), status);
    return status;
  }

  /** A pull request that touches no plan file gets no comment, but an earlier one is corrected. */
  public void postComment(int number, Review review) throws ForgeException {
    forge.comment(number, label, comment(review), review.touchesPlanFiles());
  }
}
