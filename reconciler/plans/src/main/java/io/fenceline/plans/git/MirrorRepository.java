package io.fenceline.plans.git;

import io.fenceline.engine.port.PlanSource;
import java.io.ByteArrayInputStream;
import java.io.File;
import java.io.FilterInputStream;
import java.io.IOException;
import java.io.InputStream;
import java.io.SequenceInputStream;
import java.nio.ByteBuffer;
import java.nio.file.Path;
import java.time.Instant;
import java.util.Collection;
import java.util.LongSummaryStatistics;
import org.eclipse.jgit.errors.MissingObjectException;
import org.eclipse.jgit.internal.storage.file.FileRepository;
import org.eclipse.jgit.internal.storage.file.GC;
import org.eclipse.jgit.internal.storage.file.Pack;
import org.eclipse.jgit.lib.AnyObjectId;
import org.eclipse.jgit.lib.ObjectInserter;
import org.eclipse.jgit.lib.ObjectReader;
import org.eclipse.jgit.lib.ProgressMonitor;
import org.eclipse.jgit.storage.file.FileRepositoryBuilder;
import org.eclipse.jgit.storage.pack.PackConfig;
import org.eclipse.jgit.transport.PackParser;

/**
 * The bare repository of a {@link MirroredOrigin}, with limits on the heap and the disk that it
 * takes. JGit resolves deltas in the heap, so a database dump that someone committed twice would
 * otherwise end the node.
 */
final class MirrorRepository extends FileRepository {
  static final String DISK_FULL = "No space left on device";

  private static final int MAX_PACKS = 50;
  private static final long GROWTH_ALLOWANCE_BYTES = 1 << 20;
  private static final long MAX_RESERVE_BYTES = 32 << 20;
  private static final int SPACE_CHECK_INTERVAL_BYTES = 64 << 10;
  private static final int PACK_HEADER_BYTES = 12;

  private final long maxObjectBytes;

  /** Indexing a pack takes about 150 bytes of heap for each object. */
  private final long maxObjects;

  MirrorRepository(Path directory, long maxObjectBytes) throws IOException {
    super(new FileRepositoryBuilder().setGitDir(directory.toFile()).setBare().setup());
    this.maxObjectBytes = maxObjectBytes;
    this.maxObjects = maxObjectBytes / 64;
  }

  /** Whether the server is asked to leave out the files that are too large. */
  boolean omitsLargeFiles() {
    return getConfig().getBoolean("fenceline", "omitLargeFiles", false);
  }

  void omitLargeFiles() throws IOException {
    getConfig().setBoolean("fenceline", null, "omitLargeFiles", true);
    getConfig().save();
  }

  /** The journal is on the same disk, so a fetch must leave some of it free. */
  private boolean hasRoomFor(long bytes) {
    File disk = getDirectory();
    return disk.getUsableSpace() - bytes >= Math.min(MAX_RESERVE_BYTES, disk.getTotalSpace() / 20);
  }

  /** JGit's own collection keeps each replaced pack for an hour. {@link #compact} is used. */
  @Override
  public void autoGC(ProgressMonitor monitor) {}

  /**
   * Merges the packs once there are many, or once they have doubled the size, and drops what no ref
   * needs. Nothing else may be reading the repository.
   *
   * @return false if that is due and cannot be done, so that the mirror must be fetched anew
   */
  boolean compact() throws IOException {
    Collection<Pack> packs = getObjectDatabase().getPacks();
    LongSummaryStatistics sizes =
        packs.stream().mapToLong(pack -> pack.getPackFile().length()).summaryStatistics();
    if (packs.size() <= MAX_PACKS
        && sizes.getSum() <= 2 * Math.max(sizes.getMax(), GROWTH_ALLOWANCE_BYTES)) {
      return true;
    }
    long objects = 0;
    for (Pack pack : packs) {
      objects += pack.getIndex().getObjectCount();
    }
    if (omitsLargeFiles() || objects > maxObjects / 2 || !hasRoomFor(sizes.getSum())) {
      return false;
    }
    // The server's deltas are kept. Searching for better ones would take much of the heap.
    PackConfig config = new PackConfig(this);
    config.setDeltaCompress(false);
    config.setCutDeltaChains(true);
    config.setBuildBitmaps(false);
    config.setSinglePack(true);
    GC collector = new GC(this);
    collector.setPackConfig(config);
    Instant everything = Instant.ofEpochMilli(Long.MAX_VALUE);
    collector.setExpire(everything);
    collector.setPackExpire(everything);
    collector.repack();
    return true;
  }

  /** A file that the server left out is reported as large, not as missing. */
  @Override
  public ObjectReader newObjectReader() {
    ObjectReader reader = super.newObjectReader();
    if (!omitsLargeFiles()) {
      return reader;
    }
    return new ObjectReader.Filter() {
      @Override
      protected ObjectReader delegate() {
        return reader;
      }

      @Override
      public long getObjectSize(AnyObjectId id, int type) throws IOException {
        try {
          return reader.getObjectSize(id, type);
        } catch (MissingObjectException e) {
          return Integer.MAX_VALUE;
        }
      }
    };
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
        PackParser parser = inserter.newPackParser(new WhileThereIsRoom(withFewObjects(in)));
        parser.setMaxObjectSizeLimit(maxObjectBytes);
        return parser;
      }
    };
  }

  /** A pack's header ends with the number of its objects. */
  private InputStream withFewObjects(InputStream pack) throws IOException {
    byte[] header = pack.readNBytes(PACK_HEADER_BYTES);
    if (header.length == PACK_HEADER_BYTES
        && Integer.toUnsignedLong(ByteBuffer.wrap(header).getInt(PACK_HEADER_BYTES - Integer.BYTES))
            > maxObjects) {
      throw new IOException(
          "its history has more than %d Git objects, the limit for %s; raise -Xmx, or keep the plans in a smaller repository"
              .formatted(maxObjects, PlanSource.OWN_HEAP));
    }
    return new SequenceInputStream(new ByteArrayInputStream(header), pack);
  }

  private final class WhileThereIsRoom extends FilterInputStream {
    private long untilCheck;

    WhileThereIsRoom(InputStream pack) {
      super(pack);
    }

    @Override
    public int read(byte[] buffer, int offset, int length) throws IOException {
      if (untilCheck <= 0) {
        if (!hasRoomFor(SPACE_CHECK_INTERVAL_BYTES)) {
          throw new IOException(DISK_FULL);
        }
        untilCheck = SPACE_CHECK_INTERVAL_BYTES;
      }
      int count = in.read(buffer, offset, length);
      untilCheck -= count;
      return count;
    }
  }
}
