package io.fenceline.engine.store;

import io.fenceline.model.plan.PlanName;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * The accepted commit, and how the last look at the repository went.
 *
 * @param approval an admin's consent to the commit that waits for it
 */
public record SourceRecord(
    @Nullable Accepted accepted, HeadStatus look, @Nullable Approval approval) {
  public static final SourceRecord NONE = new SourceRecord(null, HeadStatus.accepted(null), null);

  /**
   * A commit whose content is in the store.
   *
   * @param pages the blobs that list the blobs of its plans
   * @param format that of the build that read its plans from Git; 0 in format 1, which lacks it
   */
  public record Accepted(
      String commit, List<String> pages, @Nullable Approval approval, int format) {}

  /** A page of an accepted commit: the blob of each plan on it. */
  public record Page(Map<PlanName, String> plans) {}

  /**
   * The head of the branch, and what is wrong with it or with the way to it.
   *
   * @param unaccepted the latest heads since the accepted commit, so that a merge cannot bring in
   *     unseen what was refused
   */
  public record HeadStatus(
      @Nullable String attempted,
      List<String> errors,
      boolean reachable,
      boolean awaitingApproval,
      List<String> unaccepted) {
    private static final int MAX_UNACCEPTED = 50;

    public HeadStatus {
      // Absent from records that were written before it was added.
      unaccepted = Objects.requireNonNullElse(unaccepted, List.of());
    }

    /** The head is the accepted commit. */
    public static HeadStatus accepted(@Nullable String commit) {
      return new HeadStatus(commit, List.of(), true, false, List.of());
    }

    /** The next look found a head that is refused, or that waits. */
    public HeadStatus afterNotAccepting(String commit, List<String> why, boolean waits) {
      List<String> heads =
          Stream.concat(Stream.of(commit), unaccepted.stream())
              .distinct()
              .limit(MAX_UNACCEPTED)
              .toList();
      return new HeadStatus(commit, why, true, waits, heads);
    }

    /** The next look failed, which changes nothing that is known of the head. */
    public HeadStatus afterFailedFetch(List<String> why) {
      return new HeadStatus(attempted, why, false, awaitingApproval, unaccepted);
    }
  }

  /** Who approved a commit, and why. */
  public record Approval(String commit, String who, String why) {}

  /** Whether the accepted plans have an older build's defaults, and its drivers' abilities. */
  public boolean wasReadByOlderBuild() {
    return accepted != null && accepted.format() < RecordCodec.FORMAT;
  }

  public @Nullable String acceptedCommit() {
    return accepted == null ? null : accepted.commit();
  }
}
