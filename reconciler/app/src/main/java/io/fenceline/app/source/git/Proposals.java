package io.fenceline.app.source.git;

import java.io.IOException;
import java.util.function.BooleanSupplier;
import org.eclipse.jgit.lib.ObjectId;

/** Fetches pull requests, into a mirror of its own so that none delays the branch. One thread. */
public final class Proposals {
  private final GitOptions options;
  private final Origin origin;

  /** The options' cache directory must be no one else's. */
  public Proposals(GitOptions options) {
    IsolatedGit.install();
    this.options = options;
    this.origin = Origin.of(options);
  }

  /** A ref of the repository, merged into the head of the branch as both are now. */
  public Proposal fetch(String ref) throws IOException {
    long began = System.nanoTime();
    BooleanSupplier cancelled =
        () ->
            Thread.currentThread().isInterrupted()
                || System.nanoTime() - began > options.timeout().toNanos();
    Origin.Head base = origin.head(cancelled);
    try {
      ObjectId head = origin.other(base, ref, cancelled);
      return new Proposal(base.repository(), base.commit(), head, options.path());
    } catch (IOException | RuntimeException e) {
      base.close();
      throw e;
    }
  }
}
