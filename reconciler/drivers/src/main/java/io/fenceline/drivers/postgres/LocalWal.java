package io.fenceline.drivers.postgres;

import io.fenceline.driver.DeviceException;
import io.fenceline.drivers.postgres.ForkPoint.WalContent;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.util.Arrays;
import java.util.List;
import java.util.stream.Stream;

/** This server's WAL, read from its files. */
record LocalWal(DataDirectory directory, WalHistory history, long segmentBytes)
    implements WalContent {
  // Offsets in pg_control, and in the checkpoint that it copies, for PostgreSQL 14 and later.
  private static final int CHECKPOINT_POSITION = 32;
  private static final int CHECKPOINT_COPY = 40;
  private static final int CHECKPOINT_TIME = 64;
  private static final int RECORD_HEADERS = 26;
  private static final int PAGE_HEADER = 24;
  private static final int SEGMENT_HEADER = 40;

  @Override
  public List<String> digests(List<WalSample> samples) {
    return samples.stream().map(sample -> sample.digest(page(sample.page()))).toList();
  }

  /**
   * Whether streaming has overwritten this server's own WAL. If a former primary streams from a
   * timeline with the same number as its own, its last segment is replaced by the sender's. Its WAL
   * then matches the sender's, although its data does not. The sign is that the WAL no longer has
   * the checkpoint record that {@code pg_control} has a copy of.
   */
  boolean wasOverwritten() {
    byte[] control = control();
    long position =
        ByteBuffer.wrap(control).order(ByteOrder.nativeOrder()).getLong(CHECKPOINT_POSITION);
    if (position >= history.end().bytes()) {
      return false;
    }
    byte[] record = record(position, RECORD_HEADERS + CHECKPOINT_TIME + Long.BYTES);
    // Compare the redo position and the time. Then read pg_control again, in case a restartpoint
    // changed it during the first read.
    return record.length > 0
        && Stream.of(0, CHECKPOINT_TIME)
            .anyMatch(
                field ->
                    ByteBuffer.wrap(record).getLong(RECORD_HEADERS + field)
                        != ByteBuffer.wrap(control).getLong(CHECKPOINT_COPY + field))
        && Arrays.equals(control, control());
  }

  private byte[] control() {
    byte[] control =
        directory.readBytes("global/pg_control", 0, CHECKPOINT_COPY + CHECKPOINT_TIME + Long.BYTES);
    if (control.length == 0) {
      throw new DeviceException(directory.path() + " has no global/pg_control");
    }
    return control;
  }

  /** The start of a record, which may continue on the next page; empty if that WAL is gone. */
  private byte[] record(long position, int length) {
    ByteBuffer record = ByteBuffer.allocate(length);
    int offset = (int) (position % WalSample.PAGE_BYTES);
    for (long address = position - offset; record.hasRemaining(); ) {
      byte[] page = page(new Lsn(address));
      if (!WalSample.isPageAt(new Lsn(address), page)) {
        return new byte[0];
      }
      record.put(page, offset, Math.min(record.remaining(), page.length - offset));
      address += WalSample.PAGE_BYTES;
      offset = headerBytes(address);
    }
    return record.array();
  }

  /** The size of the header of the page at an address. */
  int headerBytes(long address) {
    return address % segmentBytes == 0 ? SEGMENT_HEADER : PAGE_HEADER;
  }

  byte[] page(Lsn address) {
    return directory.readBytes(
        "pg_wal/" + history.walFile(address, segmentBytes),
        address.bytes() % segmentBytes,
        WalSample.PAGE_BYTES);
  }
}
