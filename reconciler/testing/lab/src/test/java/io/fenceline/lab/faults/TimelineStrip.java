package io.fenceline.lab.faults;

import io.fenceline.lab.faults.Event.Span;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;

/** Lanes over one stretch of time, drawn from the top down. */
final class TimelineStrip {
  static final int WIDTH = 1100;
  static final int MARGIN = 12;
  static final String INK = "#1f2933";
  static final String FAINT = "#6b7785";

  private static final int LEFT = 104;
  private static final int RIGHT = WIDTH - 20;
  private static final int ROW = 17;
  private static final int BAR = 13;
  private static final long SECOND = 1_000_000_000L;

  /** A bar. Its label may be empty. */
  record Mark(Span span, String colour, String label, String tooltip) {}

  private final SvgCanvas lanes = new SvgCanvas();
  private final Span time;
  private final int top;
  private int y;

  TimelineStrip(Span time, int top) {
    this.time = time;
    this.top = top;
    this.y = top;
  }

  /** One row, with labels inside the bars that have room. Later marks cover earlier ones. */
  void lane(String name, List<Mark> marks) {
    lanes.text(MARGIN, y + 10, FAINT, name);
    for (Mark mark : visible(marks)) {
      double width = bar(mark, y);
      if (!mark.label().isEmpty() && width > mark.label().length() * SvgCanvas.CHARACTER + 6) {
        lanes.text(x(mark.span().start()) + 4, y + 10, "#fff", mark.label());
      }
    }
    y += ROW;
  }

  /** As many rows as it takes for no bar or label to cover another. */
  void packed(String name, List<Mark> marks) {
    lanes.text(MARGIN, y + 10, FAINT, name);
    List<Double> rowEnds = new ArrayList<>();
    for (Mark mark :
        visible(marks).stream()
            .sorted(Comparator.comparingLong(it -> it.span().start()))
            .toList()) {
      double left = x(mark.span().start());
      double right = Math.max(left + 2, x(mark.span().end()));
      double length = mark.label().length() * SvgCanvas.CHARACTER;
      boolean inside = right - left > length + 6;
      double label = inside ? left + 4 : right + length + 4 < WIDTH ? right + 3 : left - length - 3;
      int row = 0;
      while (row < rowEnds.size() && rowEnds.get(row) > Math.min(left, label)) {
        row++;
      }
      if (row == rowEnds.size()) {
        rowEnds.add(0.0);
      }
      rowEnds.set(row, Math.max(right, label + length) + 4);
      bar(mark, y + row * ROW);
      lanes.text(label, y + row * ROW + 10, INK, mark.label());
    }
    y += Math.max(1, rowEnds.size()) * ROW;
  }

  void gap() {
    y += 6;
  }

  /** Joins requests that follow one another closely into bars. They come in order of time. */
  static List<Mark> runs(List<Span> spans, long gapNanos, String colour, String what) {
    List<Mark> runs = new ArrayList<>();
    for (int first = 0, next = 1; first < spans.size(); next++) {
      if (next == spans.size() || spans.get(next).end() - spans.get(next - 1).end() > gapNanos) {
        Span run = new Span(spans.get(first).end(), spans.get(next - 1).end());
        runs.add(new Mark(run, colour, "", (next - first) + " " + what));
        first = next;
      }
    }
    return runs;
  }

  /** Draws the lanes over an axis in seconds, and returns the height at which the strip ends. */
  int drawOn(SvgCanvas svgCanvas) {
    long seconds = (time.end() - time.start()) / SECOND;
    long step = SECOND * (seconds <= 30 ? 2 : seconds <= 90 ? 5 : 5 * (seconds / 60 + 1));
    for (long tick = (time.start() / step + 1) * step; tick < time.end(); tick += step) {
      svgCanvas.box(x(tick), top - 2, 1, y - top + 4, "#e4e7eb", "");
      svgCanvas.text(x(tick) - 8, y + 13, FAINT, tick / SECOND + " s");
    }
    svgCanvas.overlay(lanes);
    return y + ROW;
  }

  private List<Mark> visible(List<Mark> marks) {
    return marks.stream().filter(mark -> mark.span().overlaps(time)).toList();
  }

  private double bar(Mark mark, int rowTop) {
    double left = x(mark.span().start());
    double width = Math.max(2, x(mark.span().end()) - left);
    lanes.box(left, rowTop, width, BAR, mark.colour(), mark.tooltip());
    return width;
  }

  private double x(long at) {
    long clamped = Math.min(time.end(), Math.max(time.start(), at));
    return LEFT + (RIGHT - LEFT) * (double) (clamped - time.start()) / (time.end() - time.start());
  }
}
