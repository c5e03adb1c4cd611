package io.fenceline.lab.faults;

import static java.util.stream.Collectors.joining;

import io.fenceline.lab.support.TestFiles;
import java.nio.file.Path;
import java.util.List;
import java.util.stream.Stream;

/** What a history shows. It has passed if there is no violation. */
record CheckResult(
    HistoryChecker checker, List<Violation> violations, String summary, String commands) {
  /** Checks the history in a run's directory, and writes its summary and its timeline there. */
  static CheckResult on(Path directory) {
    History history = new History(HistoryFile.read(directory.resolve(HistoryFile.NAME)));
    HistoryChecker historyChecker = new HistoryChecker(history);
    List<Violation> violations =
        Stream.concat(historyChecker.violations().stream(), historyChecker.untestedRules().stream())
            .toList();
    String summary = new RunStatistics(history, historyChecker).text(violations);
    TestFiles.write(directory.resolve("summary.txt"), summary);
    TestFiles.write(
        directory.resolve("timeline.svg"),
        new TimelineDrawing(history, historyChecker, violations).svg());
    String commands =
        history.all(Event.Command.class).map(command -> command + "\n").collect(joining());
    return new CheckResult(historyChecker, violations, summary, commands);
  }
}
