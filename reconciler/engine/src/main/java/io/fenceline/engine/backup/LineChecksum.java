package io.fenceline.engine.backup;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.fenceline.engine.store.Sha256;
import java.security.MessageDigest;
import java.util.HexFormat;

/** SHA-256 over lines. */
final class LineChecksum {
  private final MessageDigest digest = Sha256.newDigest();

  LineChecksum add(String line) {
    digest.update(line.getBytes(UTF_8));
    digest.update((byte) '\n');
    return this;
  }

  String finish() {
    return HexFormat.of().formatHex(digest.digest());
  }
}
