package io.fenceline.drivers.postgres;

import io.fenceline.driver.DeviceException;
import io.fenceline.drivers.support.DeviceText;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/** A byte position in the write-ahead log. */
record Lsn(long bytes) {
  static final Lsn START = new Lsn(0);
  private static final Pattern TEXT = Pattern.compile("([0-7]?[0-9A-F]{1,7})/([0-9A-F]{1,8})");

  static Lsn parse(String text) {
    Matcher parts = TEXT.matcher(text);
    if (!parts.matches()) {
      throw new DeviceException("not a WAL position: " + DeviceText.quote(text));
    }
    return new Lsn(Long.parseLong(parts.group(1), 16) << 32 | Long.parseLong(parts.group(2), 16));
  }

  /** The start of the segment with a {@link #segmentName}. */
  static Lsn ofSegment(String name, long segmentBytes) {
    return new Lsn(
        (Long.parseLong(name.substring(0, 8), 16) << 32)
            + Long.parseLong(name.substring(8), 16) * segmentBytes);
  }

  /** How far this is past another; zero when it is not. */
  long bytesPast(Lsn other) {
    return Math.max(0, bytes - other.bytes);
  }

  boolean isPast(Lsn other) {
    return bytes > other.bytes;
  }

  /**
   * The name of the WAL file that holds it, without the timeline. These names sort in the order of
   * positions.
   */
  String segmentName(long segmentBytes) {
    return String.format("%08X%08X", bytes >>> 32, (bytes & 0xFFFFFFFFL) / segmentBytes);
  }

  @Override
  public String toString() {
    return String.format("%X/%X", bytes >>> 32, bytes & 0xFFFFFFFFL);
  }
}
