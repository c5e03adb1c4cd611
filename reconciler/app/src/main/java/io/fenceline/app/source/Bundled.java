package io.fenceline.app.source;

import java.io.IOException;
import java.io.InputStream;
import java.io.UncheckedIOException;
import java.util.Optional;

/** The product's own schemas and policies, which the build puts on the class path. */
final class Bundled {
  private Bundled() {}

  static Optional<byte[]> read(String path) {
    try (InputStream in = Bundled.class.getResourceAsStream("/fenceline/" + path)) {
      return in == null ? Optional.empty() : Optional.of(in.readAllBytes());
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
  }
}
