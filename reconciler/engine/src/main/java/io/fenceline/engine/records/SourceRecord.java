package io.fenceline.engine.records;

import io.fenceline.core.plan.PlanName;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/**
 * The accepted commit, and how the last look at the repository went.
 *
 * @param approval an admin's consent to a commit that does not descend from the accepted one
 */
public record SourceRecord(@Nullable Accepted accepted, Look look, @Nullable Approval approval) {
  public static final SourceRecord NONE =
      new SourceRecord(null, new Look(null, List.of(), true, false), null);

  /**
   * A commit whose content is in the store.
   *
   * @param pages the blobs that list the blobs of its plans
   */
  public record Accepted(String commit, List<String> pages, @Nullable Approval approval) {}

  /** A page of an accepted commit: the blob of each plan on it. */
  public record Page(Map<PlanName, String> plans) {}

  /** The head of the branch, and what is wrong with it or with the way to it. */
  public record Look(
      @Nullable String attempted,
      List<String> errors,
      boolean reachable,
      boolean awaitingApproval) {}

  /** Who approved a commit, and why. */
  public record Approval(String commit, String who, String why) {}

  public @Nullable String acceptedCommit() {
    return accepted == null ? null : accepted.commit();
  }
}
