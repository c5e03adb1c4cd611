package io.fenceline.engine.backup;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.security.MessageDigest;
import java.security.NoSuchAlgorithmException;
import java.util.HexFormat;

/** SHA-256 over lines. */
final class Checksum {
  private final MessageDigest digest;

  Checksum() {
    try {
      digest = MessageDigest.getInstance("SHA-256");
    } catch (NoSuchAlgorithmException e) {
      throw new AssertionError("every JDK has SHA-256", e);
    }
  }

  Checksum add(String line) {
    digest.update(line.getBytes(UTF_8));
    digest.update((byte) '\n');
    return this;
  }

  String finish() {
    return HexFormat.of().formatHex(digest.digest());
  }
}
