package io.fenceline.lab.bench;

import java.util.Locale;

/** A figure beside its target. */
public final class FigureWithTarget {
  private FigureWithTarget() {}

  public static String atMost(String what, double figure, double limit) {
    return line(what, figure, "at most", limit, figure <= limit);
  }

  public static String atLeast(String what, double figure, double limit) {
    return line(what, figure, "at least", limit, figure >= limit);
  }

  private static String line(String what, double figure, String side, double limit, boolean met) {
    return String.format(
        Locale.ROOT,
        "  %-34s %.2f; target %s %s: %s",
        what,
        figure,
        side,
        limit,
        met ? "met" : "MISSED");
  }
}
