package io.fenceline.plans.yaml;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.io.ByteArrayInputStream;
import java.io.IOException;
import java.io.Reader;
import java.io.StringWriter;
import java.util.Iterator;
import java.util.Optional;
import java.util.function.BiPredicate;
import java.util.function.Consumer;
import java.util.function.Predicate;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.snakeyaml.engine.v2.api.LoadSettings;
import org.snakeyaml.engine.v2.api.YamlUnicodeReader;
import org.snakeyaml.engine.v2.api.lowlevel.Parse;
import org.snakeyaml.engine.v2.events.DocumentStartEvent;
import org.snakeyaml.engine.v2.events.Event;
import org.snakeyaml.engine.v2.exceptions.Mark;
import org.snakeyaml.engine.v2.exceptions.MarkedYamlEngineException;
import org.snakeyaml.engine.v2.exceptions.ReaderException;
import org.snakeyaml.engine.v2.exceptions.YamlEngineException;

/** Reads a file's documents one at a time, so that only one is ever in memory. */
public final class YamlParser {
  private static final int MARKER_LENGTH = 3;
  private static final String LFS_POINTER = "version https://git-lfs.github.com/spec/";

  private static final Pattern LINE_END = Pattern.compile("\r\n?|\n");
  private static final Pattern NO_BREAK_SPACE = Pattern.compile("(?m)(^ *|[:-])\\xA0");

  private YamlParser() {}

  /**
   * Hands each document that is not empty to {@code documents}, until that returns false.
   *
   * @return whether the file was understood to its end
   */
  public static boolean parse(
      String file, byte[] bytes, Predicate<Yaml> documents, Consumer<SourceProblem> problems) {
    try {
      return parseText(
          file,
          decode(file, bytes),
          (document, yamlSize) -> isEmpty(document) || documents.test(document),
          problems);
    } catch (UnreadableYamlException refusal) {
      problems.accept(refusal.problem());
      return false;
    }
  }

  /**
   * Hands each document and its volume to {@code documents}, until that returns false.
   *
   * @return the problem that ended the file, if it is a limit; others are left to {@link #parse}
   */
  public static Optional<SourceProblem> measure(
      String file, byte[] bytes, BiPredicate<Yaml, YamlSize> documents) {
    try {
      parseText(file, decode(file, bytes), documents, problem -> {});
      return Optional.empty();
    } catch (UnreadableYamlException refusal) {
      return refusal.isPastLimit() ? Optional.of(refusal.problem()) : Optional.empty();
    }
  }

  public static boolean isEmpty(Yaml document) {
    return document instanceof Yaml.Scalar && document.plain() == null;
  }

  private static boolean parseText(
      String file,
      String text,
      BiPredicate<Yaml, YamlSize> documents,
      Consumer<SourceProblem> problems) {
    if (text.startsWith(LFS_POINTER)) {
      throw new UnreadableYamlException(
          SourcePosition.startOf(file),
          "this is a Git LFS pointer, and LFS content is never fetched; take the file out of LFS in .gitattributes, run git add --renormalize on it, and commit");
    }
    // With a smaller buffer, the scanner takes quadratic time over a long line.
    LoadSettings settings =
        LoadSettings.builder()
            .setBufferSize(text.length() + 1)
            .setCodePointLimit(Integer.MAX_VALUE)
            .build();
    Iterator<Event> events = new Parse(settings).parseString(text).iterator();
    while (true) {
      DocumentComposer composer = new DocumentComposer(file, events, problems);
      Yaml document;
      try {
        document = reachesDocument(events) ? composer.compose() : null;
      } catch (YamlEngineException | IllegalArgumentException e) {
        // The scanner throws IllegalArgumentException for an escape beyond Unicode.
        throw explain(file, text, e);
      }
      if (document == null) {
        return true;
      }
      if (!documents.test(document, composer.size())) {
        return false;
      }
    }
  }

  private static boolean reachesDocument(Iterator<Event> events) {
    while (events.hasNext()) {
      if (events.next() instanceof DocumentStartEvent) {
        return true;
      }
    }
    return false;
  }

  private static String decode(String file, byte[] bytes) {
    StringWriter text = new StringWriter(bytes.length);
    try (Reader reader = new YamlUnicodeReader(new ByteArrayInputStream(bytes))) {
      reader.transferTo(text);
      return text.toString();
    } catch (IOException e) {
      String lossy = new String(bytes, UTF_8);
      throw new UnreadableYamlException(
          position(file, lossy, Math.max(0, lossy.indexOf(0xFFFD))),
          "this is not UTF-8 text; save the file as UTF-8");
    }
  }

  /** The exception's own message is never used: it quotes the line, which may hold a password. */
  private static UnreadableYamlException explain(String file, String text, RuntimeException error) {
    if (error instanceof ReaderException bad) {
      int index = Math.max(0, text.indexOf(bad.getCodePoint()));
      return new UnreadableYamlException(
          position(file, text, index),
          "YAML does not allow the character U+%04X; remove it, and save the file as UTF-8"
              .formatted(bad.getCodePoint()));
    }
    if (!(error instanceof MarkedYamlEngineException marked)) {
      return new UnreadableYamlException(
          SourcePosition.startOf(file), "not valid YAML; check its directives and \\ escapes");
    }
    // A no-break space that was pasted from a web page looks like a space. The parser fails on that
    // line or the next.
    Matcher pasted = NO_BREAK_SPACE.matcher(text);
    if (pasted.find()) {
      SourcePosition at = position(file, text, pasted.end() - 1);
      int linesLater = position(file, marked.getProblemMark()).line() - at.line();
      if (linesLater == 0 || linesLater == 1) {
        return new UnreadableYamlException(
            at, "this is a no-break space (U+00A0); type an ordinary space");
      }
    }
    String cause =
        marked
            .getProblem()
            .replaceAll("(?s)(tag handle|but found:?) .*", "$1")
            .replaceAll(",? but found:?$", "");
    String since =
        marked.getContextMark().map(mark -> " from line " + (mark.getLine() + 1)).orElse("");
    return new UnreadableYamlException(
        position(file, marked.getProblemMark()),
        "not valid YAML: %s; check the indentation (spaces, not tabs), quotes and brackets%s"
            .formatted(cause, since));
  }

  static SourcePosition position(String file, Optional<Mark> mark) {
    return mark.map(at -> new SourcePosition(file, at.getLine() + 1, at.getColumn() + 1))
        .orElseGet(() -> SourcePosition.startOf(file));
  }

  /** Counts as the scanner does: any of the three line ends, and columns in code points. */
  private static SourcePosition position(String file, String text, int index) {
    int line = 1;
    int lineStart = 0;
    for (Matcher end = LINE_END.matcher(text).region(0, index); end.find(); line++) {
      lineStart = end.end();
    }
    return new SourcePosition(file, line, 1 + text.codePointCount(lineStart, index));
  }

  /**
   * Counts the documents that hold more than comments, much faster than parsing them. In YAML a
   * line that starts with a marker separates documents wherever it is, even inside quotes. It may
   * miss some, as in UTF-16.
   */
  public static int countDocuments(byte[] bytes) {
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
