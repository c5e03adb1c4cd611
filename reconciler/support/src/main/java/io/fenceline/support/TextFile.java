package io.fenceline.support;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.io.IOException;
import java.io.InputStream;
import java.io.UncheckedIOException;
import java.nio.ByteBuffer;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Objects;

/** Reads small files: those that flags name, and those in the jar. */
public final class TextFile {
  private TextFile() {}

  /** One of the product's own files, which the build puts on the class path. */
  public static String bundled(String path) {
    try (InputStream in = TextFile.class.getResourceAsStream("/fenceline/" + path)) {
      return new String(Objects.requireNonNull(in, path).readAllBytes(), UTF_8);
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
  }

  /** The UTF-8 text of a file or a pipe, without a byte-order mark. */
  public static String read(Path file, int maxBytes) {
    try (InputStream in = Files.newInputStream(file)) {
      byte[] bytes = in.readNBytes(maxBytes + 1);
      if (bytes.length > maxBytes) {
        throw new UserException(file + " is larger than the limit of " + maxBytes + " bytes");
      }
      String text = UTF_8.newDecoder().decode(ByteBuffer.wrap(bytes)).toString();
      return text.replaceFirst("\\A\\uFEFF", "");
    } catch (IOException e) {
      throw UserException.of("cannot read " + file, e);
    }
  }
}
