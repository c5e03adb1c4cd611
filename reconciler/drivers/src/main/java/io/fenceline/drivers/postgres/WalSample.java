package io.fenceline.drivers.postgres;

import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.util.Arrays;
import java.util.HexFormat;
import java.util.List;
import java.util.UUID;
import java.util.stream.Stream;

/** A part of one WAL page. Two servers' copies of a timeline are compared by a few of these. */
record WalSample(Lsn from, Lsn to) {
  static final int PAGE_BYTES = 8192;

  /** Stands for the digest of WAL that a server no longer has. */
  static final String UNKNOWN = "-";

  /**
   * Samples a span's first page, its last two pages, and the first pages of its last two segments.
   * Timelines that only share a number differ on every page, but any one page may have been
   * recycled, or be padding. Stored positions hold digests in this order, so it must not change.
   */
  static List<WalSample> of(WalHistory.TimelineSpan span, long segmentBytes) {
    long begin = span.begin().bytes();
    long end = span.end().bytes();
    long segment = (end - 1) / segmentBytes * segmentBytes;
    return Stream.of(begin, segment - segmentBytes, segment, end - 1 - PAGE_BYTES, end - 1)
        .filter(position -> position >= segmentBytes)
        .map(position -> position / PAGE_BYTES * PAGE_BYTES)
        .distinct()
        .map(
            page ->
                new WalSample(
                    new Lsn(Math.max(page, begin)), new Lsn(Math.min(page + PAGE_BYTES, end))))
        .filter(sample -> sample.to.isPast(sample.from))
        .toList();
  }

  Lsn page() {
    return new Lsn(from.bytes() / PAGE_BYTES * PAGE_BYTES);
  }

  /**
   * Whether the page is real WAL. Padding, and the old content of a recycled file, have another
   * address in their header.
   */
  static boolean isPageAt(Lsn address, byte[] page) {
    return page.length == PAGE_BYTES
        && ByteBuffer.wrap(page).order(ByteOrder.nativeOrder()).getLong(8) == address.bytes();
  }

  /** The digest of this sample, given the whole page that it is in. */
  String digest(byte[] page) {
    if (!isPageAt(page(), page)) {
      return UNKNOWN;
    }
    byte[] part =
        Arrays.copyOfRange(page, (int) from.bytesPast(page()), (int) to.bytesPast(page()));
    return HexFormat.of().toHexDigits(UUID.nameUUIDFromBytes(part).getMostSignificantBits());
  }
}
