package io.fenceline.lab.support;

import java.io.IOException;
import java.nio.file.Path;
import org.eclipse.jgit.api.Git;
import org.eclipse.jgit.api.errors.GitAPIException;
import org.eclipse.jgit.lib.PersonIdent;

/** A Git repository of plans, on the branch {@code main}. */
public final class PlanRepository {
  private static final PersonIdent AUTHOR = new PersonIdent("tester", "tester@example.com");

  private final Path path;

  PlanRepository(Path path) {
    this.path = path;
    try {
      Git.init().setDirectory(path.toFile()).setInitialBranch("main").call().close();
    } catch (GitAPIException e) {
      throw new IllegalStateException(e);
    }
  }

  public Path path() {
    return path;
  }

  /** Writes {@code plans/NAME.yaml} and commits it. Returns the commit's id. */
  public String commit(String name, String yaml) {
    write(name, yaml);
    return commitAll("Change " + name);
  }

  /** Writes {@code plans/NAME.yaml} for the next commit. */
  public void write(String name, String yaml) {
    TestFiles.write(path.resolve("plans").resolve(name + ".yaml"), yaml);
  }

  public String commitAll(String message) {
    try (Git git = Git.open(path.toFile())) {
      git.add().addFilepattern(".").call();
      return git.commit()
          .setMessage(message)
          .setAuthor(AUTHOR)
          .setCommitter(AUTHOR)
          .setSign(false)
          .setNoVerify(true)
          .call()
          .name();
    } catch (IOException | GitAPIException e) {
      throw new IllegalStateException(e);
    }
  }
}
