package io.fenceline.review;

import static java.util.stream.Collectors.joining;

import io.fenceline.review.ReviewText.Section;
import io.fenceline.support.Markdown;
import java.util.List;

/** A review as Markdown, in which everything that comes from the repository stays text. */
public final class ReviewComment {
  private static final int MAX_LINE_CHARS = 2000;

  /** For the sentence that says what was left out. */
  private static final int RESERVED_CHARS = 400;

  private ReviewComment() {}

  /**
   * At most {@code limit} characters. Sections that do not fit are left out whole, except that the
   * first section and one that covers many plans are shortened.
   */
  public static String of(Review review, int limit) {
    StringBuilder text =
        new StringBuilder(
            "### Fenceline: "
                + review.summary()
                + "\n\n"
                + Markdown.text(ReviewText.basis(review))
                + "\n");
    List<Section> sections = ReviewText.sections(review);
    for (int i = 0; i < sections.size(); i++) {
      Section section = sections.get(i);
      int lines = Math.max(section.points().size(), section.listing().size());
      int shown = lines;
      String part = markdown(section, shown);
      while ((i == 0 || section.forMany())
          && shown > 0
          && text.length() + part.length() > limit - RESERVED_CHARS) {
        shown = shown * 3 / 4;
        part = markdown(section, shown);
      }
      if (text.length() + part.length() > limit - RESERVED_CHARS) {
        return text + leftOut(0, sections.subList(i, sections.size()));
      }
      text.append(part);
      if (shown < lines) {
        return text + leftOut(lines - shown, sections.subList(i + 1, sections.size()));
      }
    }
    return text.toString();
  }

  private static String markdown(Section section, int lines) {
    List<String> listing =
        section.listing().stream().limit(lines).map(ReviewComment::bounded).toList();
    return "\n#### "
        + Markdown.text(section.title())
        + "\n\n"
        + section.points().stream()
            .limit(lines)
            .map(point -> "- " + Markdown.text(bounded(point)) + "\n")
            .collect(joining())
        + (listing.isEmpty() ? "" : "\n" + Markdown.block(listing).stripTrailing() + "\n");
  }

  private static String bounded(String line) {
    return line.codePointCount(0, line.length()) <= MAX_LINE_CHARS
        ? line
        : line.substring(0, line.offsetByCodePoints(0, MAX_LINE_CHARS)) + " [the line is cut]";
  }

  private static String leftOut(int lines, List<Section> sections) {
    String parts =
        sections.isEmpty()
            ? ""
            : Review.count(sections.size(), "section")
                + ", from "
                + Markdown.code(sections.get(0).title())
                + " on";
    String what =
        lines == 0
            ? parts
            : Review.count(lines, "more line") + (parts.isEmpty() ? "" : ", and " + parts);
    return "\n**Too long for a comment.** Left out: " + what + ". `fenceline diff` shows it all.\n";
  }
}
