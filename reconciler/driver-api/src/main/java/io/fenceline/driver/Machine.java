package io.fenceline.driver;

import java.util.List;
import java.util.Locale;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * A physical host, as its BMC or its own firmware tables describe it.
 *
 * @param uuid the system UUID; null if it is unknown or a placeholder
 * @param serial the system serial number; null if it is unknown or a placeholder
 * @param restorePolicy the driver's name for what the host does when mains power returns; null if
 *     it stays off, or if that is unknown
 */
public record Machine(
    @Nullable String uuid, @Nullable String serial, @Nullable String restorePolicy) {
  /** Whether the two are known to be the same host. A serial number counts only without UUIDs. */
  public boolean isSameAs(Machine other) {
    return uuid != null && other.uuid != null
        ? normalized(uuid).equals(normalized(other.uuid))
        : serial != null && serial.equalsIgnoreCase(other.serial);
  }

  /** Whether the two are known to be different hosts. */
  public boolean differsFrom(Machine other) {
    boolean comparable =
        (uuid != null && other.uuid != null) || (serial != null && other.serial != null);
    return comparable && !isSameAs(other);
  }

  /**
   * Firmware and BMCs disagree about the byte order within a UUID, so two are compared as their
   * sorted bytes.
   */
  private static List<String> normalized(String uuid) {
    String digits = uuid.toLowerCase(Locale.ROOT).replace("-", "");
    return Stream.of(digits.split("(?<=\\G..)")).sorted().toList();
  }
}
