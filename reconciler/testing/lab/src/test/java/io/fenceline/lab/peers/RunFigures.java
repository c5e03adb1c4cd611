package io.fenceline.lab.peers;

import java.util.List;
import java.util.Locale;

/** One figure from each of several runs. */
record RunFigures(List<Double> values) {
  RunFigures {
    values = values.stream().sorted().toList();
  }

  double median() {
    return (values.get((values.size() - 1) / 2) + values.get(values.size() / 2)) / 2;
  }

  /** The median and the range, each in a format such as {@code %.2f}. */
  String show(String number, String unit) {
    return String.format(
        Locale.ROOT,
        number + " %s (" + number + " to " + number + ")",
        median(),
        unit,
        values.get(0),
        values.get(values.size() - 1));
  }
}
