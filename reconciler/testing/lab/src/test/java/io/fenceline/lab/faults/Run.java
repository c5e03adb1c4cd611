package io.fenceline.lab.faults;

import static java.util.stream.Collectors.joining;

import io.fenceline.core.view.PlanStatus;
import io.fenceline.lab.support.Disk;
import java.nio.file.Path;
import java.time.Duration;
import java.util.Iterator;
import java.util.List;
import java.util.Locale;
import java.util.Optional;
import java.util.function.Consumer;

/** Plays rounds on a new lab, checks the history, and leaves all of it in a directory. */
record Run(Path directory, Consumer<String> progress) {
  private static final Duration LAST_READ = Duration.ofSeconds(20);

  /** Ends with the round in which the count of faults is reached, or in which the plan is stuck. */
  Verdict play(Iterator<Script.Round> rounds, int faults) {
    try (Rig rig = new Rig()) {
      Nemesis nemesis = rig.start();
      try {
        playRounds(rig, nemesis, rounds, faults);
      } catch (RuntimeException e) {
        try {
          report(rig);
        } catch (RuntimeException also) {
          e.addSuppressed(also);
        }
        throw e;
      }
      return report(rig);
    }
  }

  private void playRounds(Rig rig, Nemesis nemesis, Iterator<Script.Round> rounds, int faults) {
    Recovery recovery = new Recovery(rig);
    boolean healthy = true;
    for (int number = 1; healthy && rounds.hasNext() && nemesis.faults() < faults; number++) {
      Script.Round round = rounds.next();
      long began = rig.recorder.now();
      String commit = rig.commit(round.automatic(), round.selfFencing(), "");
      Optional<PlanStatus> ready =
          recovery.run(() -> true, status -> status.commit().equals(commit));
      // The lab's own start is left out of the first round.
      long start = number == 1 && ready.isPresent() ? rig.recorder.now() - 1_000_000_000L : began;
      try {
        healthy = ready.isPresent() && new Play(rig, nemesis, round, ready.get()).run(recovery);
      } finally {
        rig.recorder.add(new Event.Round(number, round.title(), rig.recorder.since(start)));
      }
      progress.accept(
          String.format(
              Locale.ROOT,
              "%5.0f s  round %d, %s: %s; %d faults so far",
              rig.recorder.now() / 1e9,
              number,
              round.title(),
              healthy ? "healthy again" : "STUCK",
              nemesis.faults()));
    }
  }

  private Verdict report(Rig rig) {
    rig.saveLogs(directory);
    Pace.until(LAST_READ, rig.chronicle::catchUp);
    List<Event> events = rig.finish();
    Disk.write(
        directory.resolve("plan-history.txt"),
        rig.chronicle.entries().stream()
            .map(
                it ->
                    "%s g%s %s %s %s\n"
                        .formatted(
                            it.at(), it.generation(), it.event(), it.message(), it.evidence()))
            .collect(joining()));
    HistoryFile.write(directory.resolve(HistoryFile.NAME), events);
    return Verdict.on(directory);
  }
}
