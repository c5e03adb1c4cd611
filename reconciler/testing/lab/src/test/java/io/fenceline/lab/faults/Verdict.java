package io.fenceline.lab.faults;

import static java.util.stream.Collectors.joining;

import io.fenceline.lab.support.Disk;
import java.nio.file.Path;
import java.util.List;
import java.util.stream.Stream;

/** What a history shows. It has passed if there is no violation. */
record Verdict(Checker checker, List<Violation> violations, String summary, String commands) {
  /** Checks the history in a run's directory, and writes its summary and its timeline there. */
  static Verdict on(Path directory) {
    History history = new History(HistoryFile.read(directory.resolve(HistoryFile.NAME)));
    Checker checker = new Checker(history);
    List<Violation> violations =
        Stream.concat(checker.violations().stream(), checker.vacuities().stream()).toList();
    String summary = new Figures(history, checker).text(violations);
    Disk.write(directory.resolve("summary.txt"), summary);
    Disk.write(directory.resolve("timeline.svg"), new Timeline(history, checker, violations).svg());
    String commands =
        history.all(Event.Command.class).map(command -> command + "\n").collect(joining());
    return new Verdict(checker, violations, summary, commands);
  }
}
