package io.fenceline.plans.git;

import io.fenceline.plans.files.SourceFile;
import io.fenceline.plans.files.SourceTree;
import java.io.IOException;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import org.eclipse.jgit.lib.Constants;
import org.eclipse.jgit.lib.FileMode;
import org.eclipse.jgit.lib.ObjectId;
import org.eclipse.jgit.lib.ObjectReader;
import org.eclipse.jgit.revwalk.RevCommit;
import org.eclipse.jgit.treewalk.TreeWalk;
import org.eclipse.jgit.treewalk.filter.PathFilterGroup;

/** Lists the plan and policy files of a commit, without loading any. */
final class CommitFiles {
  private CommitFiles() {}

  static List<String> folders(String path) {
    return SourceTree.FOLDERS.stream()
        .map(folder -> path.isEmpty() ? folder : path + "/" + folder)
        .toList();
  }

  static SourceTree list(ObjectReader objects, RevCommit commit, String path) throws IOException {
    return listTree(objects, commit.getTree(), path);
  }

  static SourceTree listTree(ObjectReader objects, ObjectId root, String path) throws IOException {
    return listTree(objects, root, path, List.of());
  }

  /**
   * Sizes are taken from the {@code earlier} listing where possible, which saves opening each file.
   */
  static SourceTree listTree(
      ObjectReader objects, ObjectId root, String path, List<SourceFile> earlier)
      throws IOException {
    Map<String, Long> sizes = new HashMap<>();
    earlier.forEach(file -> sizes.put(String.valueOf(file.version()), file.size()));
    SourceTree tree = new SourceTree();
    List<String> folders = folders(path);
    refuseLinkedParents(objects, root, path, tree);
    try (TreeWalk walk = new TreeWalk(objects)) {
      walk.addTree(root);
      walk.setFilter(PathFilterGroup.createFromStrings(folders));
      while (!tree.isOverLimit() && walk.next()) {
        String name = walk.getPathString();
        tree.countEntry(name, walk.getDepth());
        if (walk.isSubtree()) {
          walk.enterSubtree();
          continue;
        }
        boolean inside = folders.stream().anyMatch(folder -> (name + "/").startsWith(folder + "/"));
        if (inside && !refusedAsLink(walk, tree) && SourceTree.isYaml(name)) {
          ObjectId blob = walk.getObjectId(0);
          String version = blob.name();
          Long known = sizes.get(version);
          long size = known != null ? known : objects.getObjectSize(blob, Constants.OBJ_BLOB);
          tree.add(
              new SourceFile(
                  name, size, version, () -> objects.open(blob).getCachedBytes((int) size)));
        }
      }
    }
    return tree;
  }

  /** If a parent of the plan folders is a link or submodule, the repository would look empty. */
  private static void refuseLinkedParents(
      ObjectReader objects, ObjectId root, String path, SourceTree tree) throws IOException {
    for (int end = path.length(); end > 0; end = path.lastIndexOf('/', end - 1)) {
      try (TreeWalk walk = TreeWalk.forPath(objects, path.substring(0, end), root)) {
        if (walk != null) {
          refusedAsLink(walk, tree);
        }
      }
    }
  }

  private static boolean refusedAsLink(TreeWalk walk, SourceTree tree) {
    switch (walk.getRawMode(0) & FileMode.TYPE_MASK) {
      case FileMode.TYPE_SYMLINK -> tree.refuseSymlink(walk.getPathString());
      case FileMode.TYPE_GITLINK -> tree.refuseSubmodule(walk.getPathString());
      default -> {
        return false;
      }
    }
    return true;
  }
}
