package io.fenceline.support;

import java.util.regex.Pattern;

/**
 * Makes text from operators and devices safe to print. It could otherwise move the terminal's
 * cursor, forge a line, or reorder the text around it.
 */
public final class Printable {
  /** Controls, line separators, halves of a surrogate pair, and the marks that reorder text. */
  private static final Pattern CONTROL =
      Pattern.compile("[\\p{Cc}\\p{Cs}\\p{Zl}\\p{Zp}\\u202A-\\u202E\\u2066-\\u2069]");

  private Printable() {}

  public static boolean isPlain(String text) {
    return !CONTROL.matcher(text).find();
  }

  /** One line, with each control character spelt as its JSON escape. */
  public static String line(String text) {
    return CONTROL
        .matcher(text)
        .replaceAll(found -> "\\\\u%04x".formatted((int) found.group().charAt(0)));
  }
}
