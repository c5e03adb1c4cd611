package io.fenceline.plans.git;

import java.io.IOException;
import java.io.InputStream;
import java.nio.file.Path;
import org.eclipse.jgit.internal.storage.file.FileRepository;
import org.eclipse.jgit.lib.ObjectInserter;
import org.eclipse.jgit.storage.file.FileRepositoryBuilder;
import org.eclipse.jgit.transport.PackParser;

/**
 * A bare repository that refuses to receive a large object. JGit resolves deltas in the heap, so a
 * database dump that someone committed twice would otherwise end the node.
 */
final class BoundedRepository extends FileRepository {
  private final long maxObjectBytes;

  BoundedRepository(Path directory, long maxObjectBytes) throws IOException {
    super(new FileRepositoryBuilder().setGitDir(directory.toFile()).setBare().setup());
    this.maxObjectBytes = maxObjectBytes;
  }

  @Override
  public ObjectInserter newObjectInserter() {
    ObjectInserter inserter = super.newObjectInserter();
    return new ObjectInserter.Filter() {
      @Override
      protected ObjectInserter delegate() {
        return inserter;
      }

      @Override
      public PackParser newPackParser(InputStream in) throws IOException {
        PackParser parser = inserter.newPackParser(in);
        parser.setMaxObjectSizeLimit(maxObjectBytes);
        return parser;
      }
    };
  }
}
