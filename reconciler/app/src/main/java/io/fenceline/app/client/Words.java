package io.fenceline.app.client;

import java.time.Instant;
import java.util.Locale;
import org.jspecify.annotations.Nullable;

/** Small values as a person reads them. */
final class Words {
  private static final int SHORT_COMMIT = 10;

  private Words() {}

  static String commit(@Nullable String id) {
    return id == null || id.isEmpty()
        ? "none"
        : id.substring(0, Math.min(id.length(), SHORT_COMMIT));
  }

  static String orNone(@Nullable Object value) {
    return value == null ? "none" : value.toString();
  }

  static String count(long number, String thing) {
    return number + " " + thing + (number == 1 ? "" : "s");
  }

  static String of(Enum<?> constant) {
    return constant.name().toLowerCase(Locale.ROOT).replace('_', ' ');
  }

  static String moment(Instant at) {
    return Instant.ofEpochSecond(at.getEpochSecond()).toString();
  }
}
