package io.fenceline.api;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.fenceline.engine.api.BadBackupException;
import io.fenceline.engine.backup.BackupFormat;
import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.io.InputStream;
import java.util.ArrayList;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * Reads the lines of a backup, for the client and for the restore route. Unlike {@code
 * BufferedReader} it refuses an overlong line, which could otherwise exhaust a node's memory.
 */
public final class BackupLineReader {
  private static final int BATCH_LINES = 128;
  private static final int BATCH_CHARS = 1 << 20;

  private final InputStream in;
  private final byte[] buffer = new byte[1 << 16];
  private int start;
  private int end;
  private long lineNumber;

  /** The stream is the caller's to close. */
  public BackupLineReader(InputStream in) {
    this.in = in;
  }

  /** Empty at the end. */
  public List<String> batch() throws IOException {
    List<String> lines = new ArrayList<>();
    for (int chars = 0; lines.size() < BATCH_LINES && chars < BATCH_CHARS; ) {
      String line = line();
      if (line == null) {
        break;
      }
      lines.add(line);
      chars += line.length();
    }
    return lines;
  }

  /** Null at the end. Bytes that are not UTF-8 are replaced, and so fail a checksum. */
  public @Nullable String line() throws IOException {
    ByteArrayOutputStream line = new ByteArrayOutputStream();
    lineNumber++;
    while (fill()) {
      int stop = start;
      while (stop < end && buffer[stop] != '\n') {
        stop++;
      }
      line.write(buffer, start, stop - start);
      if (line.size() > BackupFormat.MAX_LINE_BYTES) {
        throw new BadBackupException(
            lineNumber, "it is longer than the limit of " + BackupFormat.MAX_LINE_BYTES + " bytes");
      }
      start = stop + 1;
      if (stop < end) {
        return text(line);
      }
    }
    return line.size() == 0 ? null : text(line);
  }

  private boolean fill() throws IOException {
    if (start >= end) {
      start = 0;
      end = in.read(buffer);
    }
    return start < end;
  }

  private static String text(ByteArrayOutputStream line) {
    String text = line.toString(UTF_8);
    return text.endsWith("\r") ? text.substring(0, text.length() - 1) : text;
  }
}
