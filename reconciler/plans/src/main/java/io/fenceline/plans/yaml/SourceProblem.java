package io.fenceline.plans.yaml;

import java.util.regex.Pattern;

/** A mistake at one position in a file. The message gives the cause, a semicolon and the fix. */
public record SourceProblem(SourcePosition at, String message) {
  private static final Pattern INVISIBLE = Pattern.compile("[\\p{C}\\p{Z}&&[^ ]]");

  private static final Pattern AFTER_PUNCTUATION =
      Pattern.compile("(?s)([\\s\\p{Punct}&&[^_./-]]).+");
  private static final int MAX_QUOTE_CHARS = 64;

  public static String quote(String word) {
    return "\"" + shorten(word) + "\"";
  }

  /**
   * Cuts a word at the first character that no name can contain. In {@code password:hunter2}, a
   * missing space makes the password part of the key.
   */
  public static String shorten(String word) {
    String shown = AFTER_PUNCTUATION.matcher(word).replaceFirst("$1");
    shown = shown.substring(0, Math.min(shown.length(), MAX_QUOTE_CHARS));
    return shown.equals(word) ? word : shown + "...";
  }

  /** One line, whatever the file's name or keys hold: invisible characters are spelt out. */
  @Override
  public String toString() {
    return INVISIBLE
        .matcher(at + ": " + message)
        .replaceAll(found -> "<U+%04X>".formatted(found.group().codePointAt(0)));
  }
}
