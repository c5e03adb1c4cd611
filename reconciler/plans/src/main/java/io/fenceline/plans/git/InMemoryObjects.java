package io.fenceline.plans.git;

import java.io.IOException;
import java.io.InputStream;
import java.util.HashMap;
import java.util.Map;
import org.eclipse.jgit.lib.AnyObjectId;
import org.eclipse.jgit.lib.Constants;
import org.eclipse.jgit.lib.ObjectId;
import org.eclipse.jgit.lib.ObjectInserter;
import org.eclipse.jgit.lib.ObjectLoader;
import org.eclipse.jgit.lib.ObjectReader;
import org.eclipse.jgit.lib.Repository;
import org.eclipse.jgit.transport.PackParser;

/** Keeps what a merge makes in memory, so that the repository is never written. */
final class InMemoryObjects extends ObjectInserter {
  /** Twice the limit on a plan file. A merge holds three versions of a file at once. */
  private static final int MAX_BLOB_BYTES = 8 << 20;

  private static final int MAX_TOTAL_BYTES = 32 << 20;

  private final Repository repository;
  private final Map<ObjectId, ObjectLoader> made = new HashMap<>();
  private long bytes;

  InMemoryObjects(Repository repository) {
    this.repository = repository;
  }

  @Override
  public ObjectId insert(int type, long length, InputStream in) throws IOException {
    bytes += length;
    if (bytes > MAX_TOTAL_BYTES) {
      throw new TooLargeException();
    }
    byte[] content = in.readNBytes((int) length);
    ObjectId id = idFor(type, content);
    made.put(id, new ObjectLoader.SmallObject(type, content));
    return id;
  }

  @Override
  public ObjectReader newReader() {
    ObjectReader stored = repository.newObjectReader();
    return new ObjectReader.Filter() {
      @Override
      protected ObjectReader delegate() {
        return stored;
      }

      @Override
      public ObjectReader newReader() {
        return InMemoryObjects.this.newReader();
      }

      @Override
      public boolean has(AnyObjectId id) throws IOException {
        return has(id, OBJ_ANY);
      }

      @Override
      public boolean has(AnyObjectId id, int type) throws IOException {
        return made.containsKey(id.copy()) || stored.has(id, type);
      }

      @Override
      public long getObjectSize(AnyObjectId id, int type) throws IOException {
        ObjectLoader own = made.get(id.copy());
        return own == null ? stored.getObjectSize(id, type) : own.getSize();
      }

      @Override
      public ObjectLoader open(AnyObjectId id) throws IOException {
        return open(id, OBJ_ANY);
      }

      @Override
      public ObjectLoader open(AnyObjectId id, int type) throws IOException {
        if (type == Constants.OBJ_BLOB && getObjectSize(id, type) > MAX_BLOB_BYTES) {
          throw new TooLargeException();
        }
        ObjectLoader own = made.get(id.copy());
        return own == null ? stored.open(id, type) : own;
      }
    };
  }

  /** A merge is past one of the limits. */
  static final class TooLargeException extends IOException {}

  @Override
  public PackParser newPackParser(InputStream in) {
    throw new UnsupportedOperationException("a merge receives no pack");
  }

  @Override
  public void flush() {}

  @Override
  public void close() {}
}
