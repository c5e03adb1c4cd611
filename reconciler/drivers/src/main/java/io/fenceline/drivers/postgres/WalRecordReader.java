package io.fenceline.drivers.postgres;

import static io.fenceline.drivers.postgres.WalSample.PAGE_BYTES;

import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.util.Optional;
import java.util.zip.CRC32C;

/**
 * Reads WAL records from a server's files, and checks them as recovery does: by page address,
 * length and checksum. The layout is the same in PostgreSQL 14 and later.
 */
final class WalRecordReader {
  private static final int PAGE_FLAGS = 2;
  private static final int PAGE_REMAINING_LENGTH = 16;
  private static final int CONTINUES_RECORD = 0x1;
  private static final int ABANDONS_RECORD = 0x8;

  private static final int RECORD_HEADER = 24;
  private static final int RECORD_PREVIOUS = 8;
  private static final int RECORD_INFO = 16;
  private static final int RECORD_MANAGER = 17;
  private static final int RECORD_CHECKSUM = 20;

  private static final int XLOG_MANAGER = 0;
  private static final int TRANSACTION_MANAGER = 1;
  private static final int LOGICAL_MESSAGE_MANAGER = 21;
  private static final int NEXT_OID = 0x30;
  private static final int SEGMENT_SWITCH = 0x40;
  private static final int PAGE_IMAGE_FOR_HINT = 0xA0;
  private static final int PAGE_IMAGE = 0xB0;

  /**
   * A valid record.
   *
   * @param end where replay stands after it, which for a segment switch is the segment's end
   * @param previous the start of the record before it
   * @param acknowledgeable whether a client may have been told that it is durable. A change to a
   *     row is not, until its transaction's commit record follows
   */
  record WalRecord(long start, long end, long previous, boolean acknowledgeable) {}

  private final LocalWal wal;
  private long pageAddress = -1;
  private Optional<ByteBuffer> page = Optional.empty();

  WalRecordReader(LocalWal wal) {
    this.wal = wal;
  }

  /** The record that starts at a position, or after the page header there; empty if none does. */
  Optional<WalRecord> at(long position) {
    long start = position % PAGE_BYTES == 0 ? position + wal.headerBytes(position) : position;
    long address = start - start % PAGE_BYTES;
    int offset = (int) (start - address);
    ByteBuffer bytes = page(address).orElse(null);
    int remaining = bytes == null ? 0 : bytes.getInt(offset);
    if (bytes == null || remaining < RECORD_HEADER) {
      return Optional.empty();
    }
    ByteBuffer header = ByteBuffer.allocate(RECORD_HEADER).order(ByteOrder.nativeOrder());
    CRC32C checksum = new CRC32C();
    while (true) {
      int length = Math.min(remaining, PAGE_BYTES - offset);
      int ofHeader = Math.min(length, header.remaining());
      header.put(bytes.slice(offset, ofHeader));
      checksum.update(bytes.slice(offset + ofHeader, length - ofHeader));
      remaining -= length;
      if (remaining == 0) {
        checksum.update(header.array(), 0, RECORD_CHECKSUM);
        return (int) checksum.getValue() == header.getInt(RECORD_CHECKSUM)
            ? Optional.of(describe(header, start, address + offset + length))
            : Optional.empty();
      }
      address += PAGE_BYTES;
      offset = wal.headerBytes(address);
      bytes = page(address).orElse(null);
      if (bytes != null && has(bytes, ABANDONS_RECORD)) {
        // An earlier crash cut this record short, and the server went on from this page.
        return at(address);
      }
      if (bytes == null
          || !has(bytes, CONTINUES_RECORD)
          || bytes.getInt(PAGE_REMAINING_LENGTH) != remaining) {
        return Optional.empty();
      }
    }
  }

  /**
   * The record after another. A recycled file can have an old record with a good checksum at that
   * place, so the link back is checked too.
   */
  Optional<WalRecord> after(WalRecord record) {
    return at(record.end()).filter(next -> next.previous() == record.start());
  }

  /** The first record that starts in a segment, after the rest of one from an earlier segment. */
  Optional<WalRecord> firstIn(long segment) {
    for (long address = segment; address < segment + wal.segmentBytes(); address += PAGE_BYTES) {
      ByteBuffer bytes = page(address).orElse(null);
      if (bytes == null) {
        break;
      }
      long rest = has(bytes, CONTINUES_RECORD) ? bytes.getInt(PAGE_REMAINING_LENGTH) : 0;
      long offset = wal.headerBytes(address) + roundUp(rest, Long.BYTES);
      if (rest >= 0 && offset < PAGE_BYTES) {
        return at(address + offset);
      }
    }
    return Optional.empty();
  }

  private WalRecord describe(ByteBuffer header, long start, long end) {
    int manager = header.get(RECORD_MANAGER);
    int kind = header.get(RECORD_INFO) & 0xF0;
    boolean switches = manager == XLOG_MANAGER && kind == SEGMENT_SWITCH;
    boolean acknowledgeable =
        manager == XLOG_MANAGER
            ? kind != NEXT_OID && kind != PAGE_IMAGE_FOR_HINT && kind != PAGE_IMAGE
            : manager == TRANSACTION_MANAGER || manager == LOGICAL_MESSAGE_MANAGER;
    return new WalRecord(
        start,
        roundUp(end, switches ? wal.segmentBytes() : Long.BYTES),
        header.getLong(RECORD_PREVIOUS),
        acknowledgeable);
  }

  private Optional<ByteBuffer> page(long address) {
    if (address != pageAddress) {
      pageAddress = address;
      page =
          Optional.of(wal.page(new Lsn(address)))
              .filter(bytes -> WalSample.isPageAt(new Lsn(address), bytes))
              .map(bytes -> ByteBuffer.wrap(bytes).order(ByteOrder.nativeOrder()));
    }
    return page;
  }

  private static boolean has(ByteBuffer page, int flag) {
    return (page.getShort(PAGE_FLAGS) & flag) != 0;
  }

  private static long roundUp(long value, long unit) {
    return (value + unit - 1) / unit * unit;
  }
}
