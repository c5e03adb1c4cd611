package io.fenceline.plans.schema;

import java.io.IOException;
import java.io.InputStream;
import java.io.UncheckedIOException;
import java.util.Optional;

/** The product's own schemas and policies, which the build puts on the class path. */
public final class BundledFiles {
  private BundledFiles() {}

  public static Optional<byte[]> read(String path) {
    try (InputStream in = BundledFiles.class.getResourceAsStream("/fenceline/" + path)) {
      return in == null ? Optional.empty() : Optional.of(in.readAllBytes());
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
  }
}
