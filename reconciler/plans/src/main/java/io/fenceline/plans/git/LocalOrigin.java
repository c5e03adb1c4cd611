package io.fenceline.plans.git;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.function.BooleanSupplier;
import org.eclipse.jgit.errors.RepositoryNotFoundException;
import org.eclipse.jgit.lib.Constants;
import org.eclipse.jgit.lib.ObjectId;
import org.eclipse.jgit.lib.Ref;
import org.eclipse.jgit.lib.Repository;
import org.eclipse.jgit.storage.file.FileRepositoryBuilder;

/** A repository on this machine, bare or not, read in place and never written. */
record LocalOrigin(Path directory, String branch) implements GitOrigin {
  @Override
  public Head head(BooleanSupplier cancelled) throws IOException {
    Repository repository = open(directory);
    try {
      return new Head(repository, commit(repository, Constants.R_HEADS + branch));
    } catch (IOException | RuntimeException e) {
      repository.close();
      throw e;
    }
  }

  @Override
  public ObjectId resolveRef(Head head, String ref, BooleanSupplier cancelled) throws IOException {
    return commit(head.repository(), ref);
  }

  private static ObjectId commit(Repository repository, String name) throws IOException {
    Ref ref = repository.exactRef(name);
    if (ref == null || ref.getObjectId() == null) {
      throw GitOrigin.missing(name);
    }
    return ref.getObjectId();
  }

  static Repository open(Path directory) throws IOException {
    FileRepositoryBuilder builder = new FileRepositoryBuilder().setMustExist(true);
    if (Files.exists(directory.resolve(Constants.DOT_GIT))) {
      builder.setWorkTree(directory.toFile());
    } else {
      builder.setGitDir(directory.toFile());
    }
    try {
      Repository repository = builder.build();
      if ("sha256".equals(repository.getConfig().getString("extensions", null, "objectFormat"))) {
        repository.close();
        throw GitOrigin.usesSha256();
      }
      return repository;
    } catch (RepositoryNotFoundException e) {
      throw new IOException(
          "it is not a Git repository; name a repository's top directory, and use --path for a folder inside it",
          e);
    }
  }
}
