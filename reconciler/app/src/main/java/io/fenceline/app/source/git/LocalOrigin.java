package io.fenceline.app.source.git;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.function.BooleanSupplier;
import org.eclipse.jgit.errors.RepositoryNotFoundException;
import org.eclipse.jgit.lib.Constants;
import org.eclipse.jgit.lib.Ref;
import org.eclipse.jgit.lib.Repository;
import org.eclipse.jgit.storage.file.FileRepositoryBuilder;

/** A repository on this machine, bare or not, read in place and never written. */
record LocalOrigin(Path directory, String branch) implements Origin {
  @Override
  public Head head(BooleanSupplier cancelled) throws IOException {
    Repository repository = open();
    try {
      Ref ref = repository.exactRef(Constants.R_HEADS + branch);
      if (ref == null || ref.getObjectId() == null) {
        throw Origin.noBranch(branch);
      }
      return new Head(repository, ref.getObjectId());
    } catch (IOException | RuntimeException e) {
      repository.close();
      throw e;
    }
  }

  private Repository open() throws IOException {
    FileRepositoryBuilder builder = new FileRepositoryBuilder().setMustExist(true);
    if (Files.exists(directory.resolve(Constants.DOT_GIT))) {
      builder.setWorkTree(directory.toFile());
    } else {
      builder.setGitDir(directory.toFile());
    }
    try {
      return builder.build();
    } catch (RepositoryNotFoundException e) {
      throw new IOException(
          "it is not a Git repository; name a repository's top directory, and use --path for a folder inside it",
          e);
    }
  }
}
