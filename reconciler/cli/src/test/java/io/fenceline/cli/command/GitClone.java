package io.fenceline.cli.command;

import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Map;
import org.eclipse.jgit.api.Git;

/** A working copy with branches, as the author of a pull request has. */
public record GitClone(Path directory) {
  static GitClone create(Path directory) throws Exception {
    Git.init().setDirectory(directory.toFile()).setInitialBranch("main").call().close();
    return new GitClone(directory);
  }

  /** Makes the branch from the present commit, if it is new. */
  public GitClone on(String branch) throws Exception {
    try (Git git = Git.open(directory.toFile())) {
      boolean isNew = git.getRepository().findRef(branch) == null;
      git.checkout().setCreateBranch(isNew).setName(branch).call();
    }
    return this;
  }

  public String commit(String file, String text) throws Exception {
    return commit(Map.of(file, text));
  }

  String commit(Map<String, String> files) throws Exception {
    for (Map.Entry<String, String> file : files.entrySet()) {
      Path path = directory.resolve(file.getKey());
      Files.createDirectories(path.getParent());
      Files.writeString(path, file.getValue());
    }
    try (Git git = Git.open(directory.toFile())) {
      git.add().addFilepattern(".").call();
      return git.commit().setAll(true).setMessage("Change").setSign(false).call().name();
    }
  }

  public String delete(String file) throws Exception {
    Files.delete(directory.resolve(file));
    return commit(Map.of());
  }
}
