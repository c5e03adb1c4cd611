package io.fenceline.plans.git;

import io.fenceline.engine.port.PlanSource.Query;
import io.fenceline.plans.signature.SignatureProblem;
import io.fenceline.plans.signature.TrustedKeys;
import java.io.IOException;
import java.time.Instant;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import org.eclipse.jgit.lib.Constants;
import org.eclipse.jgit.lib.ObjectId;
import org.eclipse.jgit.revwalk.RevCommit;
import org.eclipse.jgit.revwalk.RevWalk;

/**
 * Checks the signatures on a branch for {@link GitPlanSource}. An untrusted head is refused. An
 * untrusted commit between the accepted commit and the head needs an admin's approval.
 */
record SignedHistory(GitOrigin.Head head, TrustedKeys keys, Instant now) {
  static final int MAX_COMMITS = 500;

  /** Why the head is refused, and how to fix that. */
  Optional<String> refusal() throws IOException {
    return check(head.commit())
        .map(why -> "commit " + head.commit().name() + " " + why.cause() + "; " + why.fix());
  }

  /**
   * Why an admin must look at what lies between the accepted commit and the head: whoever signed
   * the head may never have seen it. The text completes "commit HEAD …".
   */
  Optional<String> approvalReason(Query query) throws IOException {
    String accepted = query.accepted();
    if (accepted == null || !head.has(accepted)) {
      // Either the first commit, or one that waits anyway because it does not descend.
      return Optional.empty();
    }
    List<RevCommit> added = addedSince(ObjectId.fromString(accepted));
    if (added.size() > MAX_COMMITS) {
      return Optional.of(
          "brings more than " + MAX_COMMITS + " commits, too many to check their signatures");
    }
    for (RevCommit commit : commitsToCheck(added, query)) {
      Optional<SignatureProblem> distrust = check(commit);
      if (distrust.isPresent()) {
        return Optional.of("brings commit " + commit.name() + ", which " + distrust.get().cause());
      }
    }
    return Optional.empty();
  }

  private List<RevCommit> addedSince(ObjectId accepted) throws IOException {
    try (RevWalk walk = new RevWalk(head.repository())) {
      walk.setRetainBody(false);
      walk.markStart(walk.parseCommit(head.commit()));
      walk.markUninteresting(walk.parseCommit(accepted));
      List<RevCommit> added = new ArrayList<>();
      for (RevCommit commit = walk.next();
          commit != null && added.size() <= MAX_COMMITS;
          commit = walk.next()) {
        added.add(commit);
      }
      return added;
    }
  }

  /**
   * The commits whose signatures must be checked. Whoever signs a merge has reviewed the side that
   * it brings in, so the first-parent line is normally enough. But after {@code git pull} the
   * second parent is the branch itself, which the signer may never have looked at. So if an earlier
   * head of the branch is off the first-parent line, every commit is checked.
   */
  private List<RevCommit> commitsToCheck(List<RevCommit> added, Query query) {
    Set<RevCommit> offLine = new HashSet<>(added);
    List<RevCommit> line = new ArrayList<>();
    RevCommit step = added.stream().filter(head.commit()::equals).findFirst().orElse(null);
    while (step != null && offLine.remove(step)) {
      line.add(step);
      step = step.getParentCount() == 0 ? null : step.getParent(0);
    }
    boolean straight =
        step != null
            && step.name().equals(query.accepted())
            && offLine.stream().noneMatch(commit -> query.unaccepted().contains(commit.name()));
    return straight ? line : added;
  }

  private Optional<SignatureProblem> check(ObjectId commit) throws IOException {
    byte[] raw = head.repository().open(commit, Constants.OBJ_COMMIT).getCachedBytes();
    return keys.check(head.repository(), raw, now);
  }
}
