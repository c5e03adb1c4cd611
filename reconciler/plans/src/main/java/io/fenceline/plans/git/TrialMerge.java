package io.fenceline.plans.git;

import io.fenceline.plans.files.SourceTree;
import java.io.IOException;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import org.eclipse.jgit.errors.AmbiguousObjectException;
import org.eclipse.jgit.errors.IncorrectObjectTypeException;
import org.eclipse.jgit.errors.MissingObjectException;
import org.eclipse.jgit.errors.RevisionSyntaxException;
import org.eclipse.jgit.lib.Config;
import org.eclipse.jgit.lib.ObjectId;
import org.eclipse.jgit.lib.ObjectReader;
import org.eclipse.jgit.lib.Repository;
import org.eclipse.jgit.merge.RecursiveMerger;
import org.eclipse.jgit.revwalk.RevCommit;
import org.eclipse.jgit.revwalk.RevWalk;
import org.eclipse.jgit.revwalk.filter.RevFilter;
import org.eclipse.jgit.treewalk.TreeWalk;
import org.eclipse.jgit.treewalk.filter.PathFilterGroup;
import org.eclipse.jgit.treewalk.filter.TreeFilter;
import org.jspecify.annotations.Nullable;

/**
 * Merges one commit into another in memory, plan folders only, so that a review can read the
 * result. The repository is never written.
 */
public final class TrialMerge implements AutoCloseable {
  private static final int ANCESTOR = 0;
  private static final int REMOVER = 1;
  private static final int EDITOR = 2;

  private static final int MAX_ANCESTORS = 20;
  private static final String REBASE = "; merge the base in, or rebase";

  private final Repository repository;
  private final String path;
  private final ObjectReader objects;
  private final RevWalk walk;
  private final RevCommit base;
  private final RevCommit head;
  private final List<String> conflicts = new ArrayList<>();
  private final ObjectId merged;

  /** Closing it closes the repository. */
  TrialMerge(Repository repository, ObjectId baseId, ObjectId headId, String path)
      throws IOException {
    this.repository = repository;
    this.path = path;
    InMemoryObjects scratch = new InMemoryObjects(repository);
    objects = scratch.newReader();
    walk = new RevWalk(objects);
    base = walk.parseCommit(baseId);
    head = walk.parseCommit(headId);
    merged = merge(scratch);
  }

  /** Returns the merged tree, or the base's tree if there is a conflict. */
  private ObjectId merge(InMemoryObjects scratch) throws IOException {
    RevCommit ancestor = commonAncestor();
    if (ancestor == null) {
      conflicts.add(
          "the two commits have no history in common; rebase, or in a shallow clone run git fetch --unshallow");
      return base.getTree();
    }
    // JGit's merge has no size limit. So a side that exceeds a limit is not merged: it is returned
    // as it is, and validation refuses it.
    for (RevCommit side : List.of(head, base)) {
      if (CommitFiles.list(objects, side, path).isOverLimit()) {
        RevCommit other = side.equals(head) ? base : head;
        return differ(ancestor.getTree(), side.getTree()) ? side.getTree() : other.getTree();
      }
    }
    findRename(ancestor, base, head);
    findRename(ancestor, head, base);
    FolderMerger merger = new FolderMerger(scratch, folders());
    try {
      if (merger.merge(base, head) && conflicts.isEmpty()) {
        return merger.getResultTreeId();
      }
      merger
          .getUnmergedPaths()
          .forEach(file -> conflicts.add(file + ":1:1: both sides changed this file" + REBASE));
    } catch (InMemoryObjects.TooLargeException e) {
      conflicts.add("the files that both sides changed are too large to merge" + REBASE);
    }
    return base.getTree();
  }

  private void findRename(RevCommit ancestor, RevCommit remover, RevCommit editor)
      throws IOException {
    if (differ(ancestor.getTree(), remover.getTree())) {
      editedAndGone(
              objects,
              ancestor.getTree(),
              remover.getTree(),
              editor.getTree(),
              CommitFiles.folders(path))
          .ifPresent(
              file ->
                  conflicts.add(
                      file
                          + ":1:1: one side edited this file, and the other may have moved it in among the plans"
                          + REBASE));
    }
  }

  /**
   * From revisions of a repository on this machine.
   *
   * @param path the folder that holds plans/, as {@link GitOptions} tidies it
   */
  public static TrialMerge in(Path directory, String base, String head, String path)
      throws IOException {
    IsolatedGit.install();
    Repository repository = LocalOrigin.open(directory);
    try {
      return new TrialMerge(repository, commit(repository, base), commit(repository, head), path);
    } catch (IOException | RuntimeException e) {
      repository.close();
      throw e;
    }
  }

  public String base() {
    return base.name();
  }

  public String head() {
    return head.name();
  }

  /** Why the plan folders cannot be merged. */
  public List<String> conflicts() {
    return List.copyOf(conflicts);
  }

  /** Whether merging would change any file in the plan folders, or might. */
  public boolean changesFiles() throws IOException {
    return !conflicts.isEmpty() || differ(base.getTree(), merged);
  }

  private boolean differ(ObjectId tree, ObjectId other) throws IOException {
    for (String folder : CommitFiles.folders(path)) {
      if (!idOf(folder, tree).equals(idOf(folder, other))) {
        return true;
      }
    }
    return false;
  }

  private ObjectId idOf(String folder, ObjectId tree) throws IOException {
    try (TreeWalk found = TreeWalk.forPath(objects, folder, tree)) {
      return found == null ? ObjectId.zeroId() : found.getObjectId(0);
    }
  }

  public SourceTree merged() throws IOException {
    return CommitFiles.listTree(objects, merged, path);
  }

  /** The base, and the few commits that the branch was at before it. */
  public List<String> baseAndEarlier() throws IOException {
    List<String> commits = new ArrayList<>(List.of(base.name()));
    for (RevCommit at = base; at.getParentCount() > 0 && commits.size() <= MAX_ANCESTORS; ) {
      at = walk.parseCommit(at.getParent(0));
      commits.add(at.name());
    }
    return commits;
  }

  public SourceTree at(String commit) throws IOException {
    return CommitFiles.list(objects, walk.parseCommit(ObjectId.fromString(commit)), path);
  }

  @Override
  public void close() {
    objects.close();
    repository.close();
  }

  private TreeFilter folders() {
    return PathFilterGroup.createFromStrings(CommitFiles.folders(path));
  }

  private @Nullable RevCommit commonAncestor() throws IOException {
    try (RevWalk bases = new RevWalk(objects)) {
      bases.setRevFilter(RevFilter.MERGE_BASE);
      bases.markStart(bases.parseCommit(base));
      bases.markStart(bases.parseCommit(head));
      return bases.next();
    }
  }

  private static ObjectId commit(Repository repository, String revision) throws IOException {
    ObjectId found;
    try {
      found = repository.resolve(revision + "^{commit}");
    } catch (RevisionSyntaxException
        | AmbiguousObjectException
        | IncorrectObjectTypeException
        | MissingObjectException e) {
      found = null;
    }
    if (found == null) {
      throw new IOException(
          "\"" + revision + "\" does not name one commit in it; check the name, or fetch it");
    }
    return found;
  }

  /**
   * Merges only the plan folders. The rest may be large, and its conflicts do not affect the plans.
   */
  private static final class FolderMerger extends RecursiveMerger {
    private final TreeFilter folders;

    FolderMerger(InMemoryObjects scratch, TreeFilter folders) {
      super(scratch, new Config());
      this.folders = folders;
    }

    @Override
    protected boolean mergeTreeWalk(TreeWalk trees, boolean ignoreConflicts) throws IOException {
      trees.setFilter(folders);
      return super.mergeTreeWalk(trees, ignoreConflicts);
    }
  }

  /**
   * A file outside the plan folders that one side removed and the other edited. It may have been
   * renamed into them: Git would follow the rename, but a merge of those folders alone cannot.
   */
  private static Optional<String> editedAndGone(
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
