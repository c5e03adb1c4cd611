package io.fenceline.drivers.support;

import java.util.Collection;
import java.util.Comparator;
import java.util.List;
import java.util.Objects;

/** Makes a device's output safe to show: one short line, with no secret in it. */
public final class DeviceText {
  private static final int MAX_QUOTED_CHARS = 400;

  private DeviceText() {}

  /** As {@link #quote(String, Collection)}, for text that cannot hold a secret. */
  public static String quote(String text) {
    return quote(text, List.of());
  }

  /** One short line with no secret in it. The end is kept, as that is where programs say why. */
  public static String quote(String text, Collection<String> secrets) {
    // Line by line, so that a secret is caught however its line breaks were printed.
    List<String> longestFirst =
        secrets.stream()
            .flatMap(String::lines)
            .map(String::strip)
            .filter(s -> !s.isEmpty())
            .sorted(Comparator.comparingInt(String::length).reversed())
            .toList();
    for (String secret : longestFirst) {
      text = text.replace(secret, "***");
    }
    String line = text.replaceAll("[\\p{Cc}\\p{Cf}\\p{Z}]+", " ").strip();
    return line.length() <= MAX_QUOTED_CHARS
        ? line
        : "..." + line.substring(line.length() - MAX_QUOTED_CHARS);
  }

  /** An exception's message, or its kind where it has none. */
  public static String messageOf(Throwable problem) {
    return Objects.requireNonNullElse(problem.getMessage(), problem.getClass().getSimpleName());
  }
}
