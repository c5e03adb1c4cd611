package io.fenceline.engine.store;

import io.fenceline.model.plan.PlanName;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * The accepted Git commit, and the result of the last poll of the repository.
 *
 * @param headStatus what the last poll found at the head of the branch
 * @param approval an admin's approval of the head, if that needs one
 */
public record SourceRecord(
    @Nullable Accepted accepted, HeadStatus headStatus, @Nullable Approval approval) {
  public static final SourceRecord NONE = new SourceRecord(null, HeadStatus.accepted(null), null);

  /**
   * A commit whose plans are all in the store as blobs.
   *
   * @param pages the hashes of the {@link Page} blobs that list its plans
   * @param format the record format of the build that read the plans from Git; 0 in format 1, which
   *     lacks this field
   */
  public record Accepted(
      String commit, List<String> pages, @Nullable Approval approval, int format) {}

  /** Part of the list of an accepted commit's plans, with the hash of each plan's blob. */
  public record Page(Map<PlanName, String> plans) {}

  /**
   * The head of the branch, and why it was not accepted or could not be fetched.
   *
   * @param unaccepted the latest heads since the accepted commit. A later merge commit is checked
   *     against them, so that it cannot bring in a refused change unnoticed
   */
  public record HeadStatus(
      @Nullable String attempted,
      List<String> errors,
      boolean reachable,
      boolean awaitingApproval,
      List<String> unaccepted) {
    private static final int MAX_UNACCEPTED = 50;

    public HeadStatus {
      // Format 1 may lack this field.
      unaccepted = Objects.requireNonNullElse(unaccepted, List.of());
    }

    /** The head is the accepted commit. */
    public static HeadStatus accepted(@Nullable String commit) {
      return new HeadStatus(commit, List.of(), true, false, List.of());
    }

    /** The status after a poll found a head that is invalid, or that waits for approval. */
    public HeadStatus afterNotAccepting(String commit, List<String> why, boolean waits) {
      List<String> heads =
          Stream.concat(Stream.of(commit), unaccepted.stream())
              .distinct()
              .limit(MAX_UNACCEPTED)
              .toList();
      return new HeadStatus(commit, why, true, waits, heads);
    }

    /** The status after a poll failed. What was known about the head stays as it was. */
    public HeadStatus afterFailedFetch(List<String> why) {
      return new HeadStatus(attempted, why, false, awaitingApproval, unaccepted);
    }
  }

  /** Who approved a commit, and why. */
  public record Approval(String commit, String who, String why) {}

  /**
   * Whether an older release read the accepted commit. The leader then reads it from Git again, so
   * that the plans get this release's defaults and driver abilities.
   */
  public boolean wasReadByOlderBuild() {
    return accepted != null && accepted.format() < RecordCodec.FORMAT;
  }

  public @Nullable String acceptedCommit() {
    return accepted == null ? null : accepted.commit();
  }
}
