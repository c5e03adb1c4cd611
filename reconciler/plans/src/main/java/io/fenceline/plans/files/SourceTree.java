package io.fenceline.plans.files;

import io.fenceline.plans.yaml.SourcePosition;
import io.fenceline.plans.yaml.SourceProblem;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;

/**
 * The files under a repository's plan folders, whether from Git, a directory or an archive. It
 * enforces the limits that need only names and sizes, and loads no file.
 */
public final class SourceTree {
  /** The folders that are read. */
  public static final List<String> FOLDERS = List.of("policies", "plans");

  private final List<SourceFile> files = new ArrayList<>();
  private final List<SourceProblem> problems = new ArrayList<>();
  private long bytes;
  private int entries;
  private boolean overflowed;

  public static boolean isYaml(String path) {
    return path.endsWith(".yaml") || path.endsWith(".yml");
  }

  public void add(SourceFile file) {
    if (file.size() > RepositoryLimits.MAX_FILE_BYTES) {
      overflowed = true;
      refuse(
          file.path(),
          "the file is larger than %d MiB; split it"
              .formatted(RepositoryLimits.MAX_FILE_BYTES >> 20));
      return;
    }
    files.add(file);
    bytes += file.size();
    if (!overflowed
        && (files.size() > RepositoryLimits.MAX_FILES
            || bytes > RepositoryLimits.MAX_TOTAL_BYTES)) {
      overflowed = true;
      refuse(
          file.path(),
          "the repository has more than %d YAML files or %d MiB of them; split it between clusters"
              .formatted(RepositoryLimits.MAX_FILES, RepositoryLimits.MAX_TOTAL_BYTES >> 20));
    }
  }

  /**
   * Counts a file or folder of any kind. Git trees can share subtrees, so a small commit can list
   * millions of entries.
   */
  public void countEntry(String path, int depth) {
    if (!overflowed
        && (++entries > RepositoryLimits.MAX_TREE_ENTRIES
            || depth > RepositoryLimits.MAX_FOLDER_DEPTH)) {
      overflowed = true;
      refuse(
          path,
          "the plan folders hold more than %d files and folders, or are more than %d deep; move the rest out"
              .formatted(RepositoryLimits.MAX_TREE_ENTRIES, RepositoryLimits.MAX_FOLDER_DEPTH));
    }
  }

  public void refuseSymlink(String path) {
    refuse(path, "this is a symbolic link, which is never followed; put the content itself here");
  }

  public void refuseSubmodule(String path) {
    refuse(path, "this is a submodule, which is never fetched; put the files themselves here");
  }

  /** Whether a limit is exceeded. Listing can then stop, and no file may be read. */
  public boolean isOverLimit() {
    return overflowed || problems.size() > RepositoryLimits.MAX_PROBLEMS;
  }

  private void refuse(String path, String message) {
    problems.add(new SourceProblem(SourcePosition.startOf(path), message));
  }

  public List<SourceFile> files() {
    return files.stream().sorted(Comparator.comparing(SourceFile::path)).toList();
  }

  public List<SourceProblem> problems() {
    return List.copyOf(problems);
  }
}
