package io.fenceline.plans.yaml;

import java.util.regex.Pattern;

/** Something wrong at one place: the cause and then, after a semicolon, the mend. */
public record SourceProblem(SourcePosition at, String message) {
  private static final Pattern INVISIBLE = Pattern.compile("[\\p{C}\\p{Z}&&[^ ]]");

  private static final Pattern AFTER_PUNCTUATION =
      Pattern.compile("(?s)([\\s\\p{Punct}&&[^_./-]]).+");
  private static final int MAX_QUOTE_CHARS = 64;

  public static String quote(String word) {
    return "\"" + shorten(word) + "\"";
  }

  /** Cuts a key or name where no name could go on, since a password may have run into it. */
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
