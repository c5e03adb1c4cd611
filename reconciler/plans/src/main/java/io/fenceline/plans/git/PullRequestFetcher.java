package io.fenceline.plans.git;

import java.io.IOException;
import java.util.function.BooleanSupplier;
import org.eclipse.jgit.lib.ObjectId;

/**
 * Fetches pull requests for the forge bot. It has a mirror of its own, so that a slow pull request
 * never delays the fetch of the branch. Use it from one thread.
 */
public final class PullRequestFetcher {
  private final GitOptions options;
  private final GitOrigin origin;

  /** Nothing else may use the options' cache directory. */
  public PullRequestFetcher(GitOptions options) {
    IsolatedGit.install();
    this.options = options;
    this.origin = GitOrigin.of(options);
  }

  /** A ref of the repository, merged into the head of the branch as both are now. */
  public TrialMerge fetch(String ref) throws IOException {
    long began = System.nanoTime();
    Thread caller = Thread.currentThread();
    BooleanSupplier cancelled =
        () -> caller.isInterrupted() || System.nanoTime() - began > options.timeout().toNanos();
    GitOrigin.Head base = origin.head(cancelled);
    try {
      ObjectId head = origin.resolveRef(base, ref, cancelled);
      return new TrialMerge(base.repository(), base.commit(), head, options.path());
    } catch (IOException | RuntimeException e) {
      base.close();
      throw e;
    }
  }
}
