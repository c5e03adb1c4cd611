package io.fenceline.lab.bench;

import java.time.Duration;
import java.util.List;

/** Measurements of one thing, in milliseconds. */
public record Timings(List<Duration> values) {
  public double medianMillis() {
    return percentileMillis(50);
  }

  /** By nearest rank. */
  public double percentileMillis(int percent) {
    int rank = (values.size() * percent + 99) / 100;
    return millis(values.stream().sorted().toList().get(rank - 1));
  }

  public static double millis(Duration duration) {
    return duration.toNanos() / 1e6;
  }
}
