package io.fenceline.plans.git;

import java.io.IOException;
import java.util.List;
import java.util.Optional;
import org.eclipse.jgit.lib.ObjectId;
import org.eclipse.jgit.lib.ObjectReader;
import org.eclipse.jgit.treewalk.TreeWalk;

/** Git follows a file that was renamed into the plan folders, and a merge of those alone cannot. */
final class Renames {
  private static final int ANCESTOR = 0;
  private static final int REMOVER = 1;
  private static final int EDITOR = 2;

  private Renames() {}

  /** A file outside the folders that one tree has lost and the other has edited. */
  static Optional<String> editedAndGone(
      ObjectReader objects,
      ObjectId ancestor,
      ObjectId remover,
      ObjectId editor,
      List<String> folders)
      throws IOException {
    try (TreeWalk walk = new TreeWalk(objects)) {
      walk.reset(ancestor, remover, editor);
      while (walk.next()) {
        if (walk.getRawMode(ANCESTOR) == 0
            || walk.getRawMode(EDITOR) == 0
            || walk.idEqual(ANCESTOR, EDITOR)
            || walk.idEqual(ANCESTOR, REMOVER)
            || folders.contains(walk.getPathString())) {
          continue;
        }
        if (walk.isSubtree()) {
          walk.enterSubtree();
        } else if (walk.getRawMode(REMOVER) == 0) {
          return Optional.of(walk.getPathString());
        }
      }
    }
    return Optional.empty();
  }
}
