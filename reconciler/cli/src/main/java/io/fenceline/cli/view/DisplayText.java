package io.fenceline.cli.view;

import java.time.Instant;
import java.util.Locale;
import org.jspecify.annotations.Nullable;

/** Formats small values, such as commits, counts and times, for the command line. */
public final class DisplayText {
  private static final int SHORT_COMMIT_LENGTH = 10;

  private DisplayText() {}

  public static String shortCommit(@Nullable String id) {
    return id == null || id.isEmpty()
        ? "none"
        : id.substring(0, Math.min(id.length(), SHORT_COMMIT_LENGTH));
  }

  public static String orNone(@Nullable Object value) {
    return value == null ? "none" : value.toString();
  }

  public static String count(long number, String thing) {
    return number + " " + thing + (number == 1 ? "" : "s");
  }

  public static String of(Enum<?> constant) {
    return constant.name().toLowerCase(Locale.ROOT).replace('_', ' ');
  }

  public static String timestamp(Instant at) {
    return Instant.ofEpochSecond(at.getEpochSecond()).toString();
  }
}
