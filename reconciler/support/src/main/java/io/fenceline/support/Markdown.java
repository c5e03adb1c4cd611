package io.fenceline.support;

import static java.util.stream.Collectors.joining;

import java.util.List;
import java.util.regex.MatchResult;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/**
 * Puts untrusted text in a comment so that it stays text.
 *
 * <p>Forges look for mentions, references and emoji after Markdown's escapes are undone, so a
 * backslash does not stop them. Code does: whatever is not an ordinary word is set as code.
 */
public final class Markdown {
  /** What cannot be seen, and runs of backticks longer than some parsers can count. */
  private static final Pattern UNSHOWABLE =
      Pattern.compile("[\\p{Cc}\\p{Cf}\\p{Cs}\\p{Zl}\\p{Zp}]|`{9,}");

  private static final Pattern BACKTICKS = Pattern.compile("`+");
  private static final Pattern WORD_OR_BAR = Pattern.compile("[^ |]+|\\|");
  private static final String OPENING = "(\"'";
  private static final String CLOSING = ".,;:!?)\"'";

  private static final Pattern ORDINARY =
      Pattern.compile("[\\p{L}\\p{N}][\\p{L}\\p{M}\\p{N}_'’/-]*(?<!_)|[0-9][0-9.,]*|[–—…]");

  /** Ordinary to look at, yet markup: a commit's id, an issue's key, emphasis within a word. */
  private static final Pattern DISGUISED =
      Pattern.compile(
          "(?<!\\p{Alnum})\\p{XDigit}{7,64}(?!\\p{Alnum})"
              + "|(?:[A-Z][0-9_]*|(?i:gh))-[0-9]|['’/\\p{M}\\p{No}-]_|^www$");

  private Markdown() {}

  /** One line, safe at the start of a line and in a table's cell. White space is collapsed. */
  public static String text(String untrusted) {
    String line = visible(untrusted.replaceAll("[\\s\\p{Z}]+", " ").strip());
    return WORD_OR_BAR
        .matcher(line)
        .replaceAll(found -> Matcher.quoteReplacement(word(found.group())))
        // A leading number would start a list.
        .replaceFirst("^([0-9]+)([.)])(?= |$)", "$1\\\\$2");
  }

  /** An inline code span. In a table's cell use {@link #text}: there, a bar ends even a span. */
  public static String code(String untrusted) {
    String content = untrusted.isEmpty() ? " " : visible(untrusted);
    String ticks = "`".repeat(longestBackticks(content) + 1);
    boolean padded = ticks.length() > 1 || (!content.isBlank() && !content.equals(content.strip()));
    return padded ? ticks + " " + content + " " + ticks : ticks + content + ticks;
  }

  /** A fenced block, to be put on lines of its own. It does not end with a line break. */
  public static String block(List<String> lines) {
    // GitLab runs a line that starts with a slash. Renderers take the fence's indent off again.
    String content = lines.stream().map(line -> " " + visible(line) + "\n").collect(joining());
    String fence = " " + "`".repeat(Math.max(3, longestBackticks(content) + 1));
    return fence + "text\n" + content + fence;
  }

  private static String word(String word) {
    if (word.equals("|")) {
      return "\\|";
    }
    int start = 0;
    int end = word.length();
    while (start < end - 1 && OPENING.indexOf(word.charAt(start)) >= 0) {
      start++;
    }
    while (start < end - 1 && CLOSING.indexOf(word.charAt(end - 1)) >= 0) {
      end--;
    }
    String core = word.substring(start, end);
    return ORDINARY.matcher(core).matches() && !DISGUISED.matcher(core).find()
        ? word
        : word.substring(0, start) + code(core) + word.substring(end);
  }

  private static String visible(String text) {
    return UNSHOWABLE
        .matcher(text)
        .replaceAll(
            found -> found.group().chars().mapToObj("\\\\u%04x"::formatted).collect(joining()));
  }

  private static int longestBackticks(String text) {
    return BACKTICKS
        .matcher(text)
        .results()
        .map(MatchResult::group)
        .mapToInt(String::length)
        .max()
        .orElse(0);
  }
}
