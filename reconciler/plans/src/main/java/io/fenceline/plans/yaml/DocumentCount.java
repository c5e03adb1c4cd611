package io.fenceline.plans.yaml;

import static java.nio.charset.StandardCharsets.UTF_8;

/**
 * Counts documents many times faster than parsing them. YAML allows that: a line that starts with a
 * marker parts documents wherever it stands, even inside quotes.
 */
public final class DocumentCount {
  private static final int MARKER_LENGTH = 3;

  private DocumentCount() {}

  /** The documents that hold more than comments. It may miss some, as in UTF-16. */
  public static int of(byte[] bytes) {
    String text = new String(bytes, UTF_8).replace("\uFEFF", "");
    int documents = 0;
    boolean counted = false;
    for (int start = 0; start < text.length(); ) {
      int newline = text.indexOf('\n', start);
      int end = newline < 0 ? text.length() : newline;
      boolean marker = isMarker(text, start, end);
      counted &= !marker;
      if (!counted && hasContent(text.substring(start + (marker ? MARKER_LENGTH : 0), end))) {
        counted = true;
        documents++;
      }
      start = end + 1;
    }
    return documents;
  }

  private static boolean isMarker(String text, int start, int end) {
    int after = start + MARKER_LENGTH;
    return (text.startsWith("---", start) || text.startsWith("...", start))
        && (after == end || Character.isWhitespace(text.charAt(after)));
  }

  private static boolean hasContent(String line) {
    return !line.isBlank() && !line.startsWith("%") && !line.stripLeading().startsWith("#");
  }
}
