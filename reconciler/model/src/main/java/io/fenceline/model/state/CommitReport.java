package io.fenceline.model.state;

import io.fenceline.model.plan.SiteName;
import io.fenceline.model.plan.SortedCopies;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/**
 * What the owner's node has concluded from watching its primary's commits. It has no positions, so
 * that it changes, and is written to the store, only when something has happened.
 *
 * @param version the {@link ReplicationState#version} that the node was working to
 * @param running false if the primary could not be read. Only {@code lacking} then means anything
 * @param keepingUp the standbys that have caught up, and have not stalled since
 * @param holdingAll the standbys that commits are known to wait for, and that hold every commit
 *     from before that
 * @param lacking the members of the in-sync set that may lack an acknowledged write after all
 * @param blocked whether commits have waited, or would have, for {@code degrade_after_seconds}
 * @param needed how many standbys the setting in force waits for
 * @param eligible how many connected clients could be among those
 * @param problem why the primary could not be read, or its setting could not be changed
 */
public record CommitReport(
    Tick version,
    boolean running,
    Set<SiteName> keepingUp,
    Set<SiteName> holdingAll,
    Set<SiteName> lacking,
    boolean blocked,
    int needed,
    int eligible,
    @Nullable String problem) {
  public CommitReport {
    keepingUp = SortedCopies.copyOf(keepingUp);
    holdingAll = SortedCopies.copyOf(holdingAll);
    lacking = SortedCopies.copyOf(lacking);
  }

  public static CommitReport unread(Tick version, Set<SiteName> lacking, String why) {
    return new CommitReport(version, false, Set.of(), Set.of(), lacking, false, 0, 0, why);
  }

  /** Whether the other says the same, apart from the wording of its problem. */
  public boolean agreesWith(@Nullable CommitReport other) {
    return other != null && withoutWording().equals(other.withoutWording());
  }

  private CommitReport withoutWording() {
    return new CommitReport(
        version,
        running,
        keepingUp,
        holdingAll,
        lacking,
        blocked,
        needed,
        eligible,
        problem == null ? null : "");
  }
}
