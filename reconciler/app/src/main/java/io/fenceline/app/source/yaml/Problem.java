package io.fenceline.app.source.yaml;

import java.util.regex.Pattern;

/** Something wrong at one place: the cause and then, after a semicolon, the mend. */
public record Problem(Position at, String message) {
  private static final Pattern INVISIBLE = Pattern.compile("[\\p{C}\\p{Z}&&[^ ]]");

  private static final int LONGEST_QUOTE = 64;

  /** Quotes a key or name, cut at any : or =, since a password may have run into its key. */
  public static String quote(String word) {
    String shown = word.replaceFirst("(?s)([:=]).+", "$1");
    shown = shown.substring(0, Math.min(shown.length(), LONGEST_QUOTE));
    return "\"" + shown + (shown.equals(word) ? "" : "...") + "\"";
  }

  /** One line, whatever the file's name or keys hold: invisible characters are spelt out. */
  @Override
  public String toString() {
    return INVISIBLE
        .matcher(at + ": " + message)
        .replaceAll(found -> "<U+%04X>".formatted(found.group().codePointAt(0)));
  }
}
