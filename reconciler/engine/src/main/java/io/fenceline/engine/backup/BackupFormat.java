package io.fenceline.engine.backup;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.fenceline.engine.store.Json;
import java.time.Instant;
import java.util.HexFormat;
import java.util.Map;
import java.util.zip.CRC32C;

/** The lines of a backup: a header, a line for each record, and a trailer. */
public final class BackupFormat {
  /** A record of the largest size that the store takes, with every character escaped once. */
  public static final int MAX_LINE_BYTES = 4 << 20;

  /** Format 1 has no definitions, as its states hold their plans. */
  static final int FORMAT = 2;

  static final String KIND = "fenceline-backup";

  private BackupFormat() {}

  /**
   * The first line.
   *
   * @param store the store's id; empty if no node has led it yet
   * @param revision the one that the states and the accepted commit were read at
   */
  public record Header(String kind, int format, String store, long revision, Instant taken) {}

  /**
   * One record of the store. It has a checksum of its own, so that an error can name the damaged
   * line.
   */
  record Item(String key, String value, String crc32c) {
    static Item of(String key, String value) {
      CRC32C crc = new CRC32C();
      crc.update((key + "\n" + value).getBytes(UTF_8));
      return new Item(key, value, HexFormat.of().toHexDigits((int) crc.getValue()));
    }
  }

  /** The last line, with the checksum of all the others, each with a newline. */
  record Trailer(long records, String sha256) {}

  /** The line that takes the trailer's place when a backup fails part-way. */
  public static String failure(String cause) {
    return Json.MAPPER.writeValueAsString(Map.of("error", cause));
  }
}
