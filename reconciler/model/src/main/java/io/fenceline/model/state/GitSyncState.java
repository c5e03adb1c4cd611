package io.fenceline.model.state;

import io.fenceline.model.command.Finding;
import io.fenceline.model.plan.Move;
import io.fenceline.model.plan.SiteName;
import io.fenceline.model.plan.SortedCopies;
import io.soabase.recordbuilder.core.RecordBuilder;
import java.util.List;
import java.util.Objects;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/**
 * How the plan in force differs from the version in Git.
 *
 * @param commit the commit that last changed the plan in force
 * @param orphaned whether the plan has been removed from Git without being retired
 * @param held why Git's version cannot be applied yet
 * @param seenMove the move that is in Git, once it has been started or refused
 * @param judgedMoves earlier moves that still match the generation. They are remembered so that a
 *     Git revert cannot run one again
 * @param refusedMove why the move in Git did not run, or did not complete
 * @param approval set while an approved change waits for its new settings to be tried
 * @param unapprovedFences the sites that Git added, or whose fences it replaced, without approval.
 *     A move in Git cannot lead to or from such a site
 */
@RecordBuilder
public record GitSyncState(
    String commit,
    boolean orphaned,
    List<Finding> held,
    @Nullable Move seenMove,
    List<Move> judgedMoves,
    @Nullable Finding refusedMove,
    @Nullable MoveRun moveRun,
    SecretBindings secrets,
    @Nullable Approval approval,
    Set<SiteName> unapprovedFences)
    implements GitSyncStateBuilder.With {
  public GitSyncState {
    // Format 1 has no such fields.
    secrets = Objects.requireNonNullElse(secrets, SecretBindings.NONE);
    unapprovedFences = SortedCopies.copyOf(Objects.requireNonNullElse(unapprovedFences, Set.of()));
  }

  /** The holds that an admin has lifted, for one commit. */
  public record Approval(String commit, List<Finding> holds) {}

  /**
   * The commit under which the move that Git holds was judged or ended, and whether it is under
   * way.
   */
  public record MoveRun(String commit, boolean underWay) {}

  public static GitSyncState at(String commit) {
    return new GitSyncState(
        commit, false, List.of(), null, List.of(), null, null, SecretBindings.NONE, null, Set.of());
  }
}
