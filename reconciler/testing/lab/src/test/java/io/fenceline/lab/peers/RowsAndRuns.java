package io.fenceline.lab.peers;

import java.util.ArrayList;
import java.util.List;

/** Which rows of a benchmark the command line asks for, and how many runs of each. */
record RowsAndRuns(List<String> rows, int runs) {
  /** Ends the process if a word is neither a row nor a number. No row means all of them. */
  static RowsAndRuns of(String benchmark, List<String> known, int defaultRuns, List<String> words) {
    List<String> rows = new ArrayList<>();
    int runs = defaultRuns;
    for (String word : words) {
      if (known.contains(word)) {
        rows.add(word);
      } else if (word.matches("\\d+")) {
        runs = MachineConditions.count("RUNS", word);
      } else {
        MachineConditions.refuse(
            benchmark + " has no row " + word + ": choose from " + String.join(", ", known));
      }
    }
    return new RowsAndRuns(rows.isEmpty() ? known : rows, runs);
  }
}
