package io.fenceline.lab.faults;

import static java.util.stream.Collectors.joining;

import io.fenceline.core.status.PlanStatus;
import io.fenceline.lab.support.TestFiles;
import java.nio.file.Path;
import java.time.Duration;
import java.util.Iterator;
import java.util.List;
import java.util.Locale;
import java.util.Optional;
import java.util.function.Consumer;

/** Plays rounds on a new lab, checks the history, and leaves all of it in a directory. */
record FaultLabRun(ReplicationMode mode, Path directory, Consumer<String> progress) {
  private static final Duration LAST_READ = Duration.ofSeconds(20);

  /** Ends with the round in which the count of faults is reached, or in which the plan is stuck. */
  CheckResult play(Iterator<FaultSchedule.Round> rounds, int faults) {
    try (FaultLabSetup setup = new FaultLabSetup(mode)) {
      FaultInjector injector = setup.start();
      try {
        playRounds(setup, injector, rounds, faults);
      } catch (RuntimeException e) {
        try {
          report(setup);
        } catch (RuntimeException also) {
          e.addSuppressed(also);
        }
        throw e;
      }
      return report(setup);
    }
  }

  private void playRounds(
      FaultLabSetup setup,
      FaultInjector injector,
      Iterator<FaultSchedule.Round> rounds,
      int faults) {
    ReturnToHealth returnToHealth = new ReturnToHealth(setup);
    boolean healthy = true;
    for (int number = 1; healthy && rounds.hasNext() && injector.faults() < faults; number++) {
      FaultSchedule.Round round = rounds.next();
      long began = setup.recorder.now();
      String commit = setup.commit(round.automatic(), round.selfFencing(), "");
      Optional<PlanStatus> ready =
          returnToHealth.run(() -> true, status -> status.commit().equals(commit));
      // The lab's own start is left out of the first round.
      long start = number == 1 && ready.isPresent() ? setup.recorder.now() - 1_000_000_000L : began;
      try {
        healthy =
            ready.isPresent()
                && new RoundRunner(setup, injector, round, ready.get()).run(returnToHealth);
      } finally {
        setup.recorder.add(new Event.Round(number, round.title(), setup.recorder.since(start)));
      }
      progress.accept(
          String.format(
              Locale.ROOT,
              "%5.0f s  round %d, %s: %s; %d faults so far",
              setup.recorder.now() / 1e9,
              number,
              round.title(),
              healthy ? "healthy again" : "STUCK",
              injector.faults()));
    }
  }

  private CheckResult report(FaultLabSetup setup) {
    setup.saveLogs(directory);
    OptionalWaits.until(LAST_READ, setup.planHistoryCollector::catchUp);
    List<Event> events = setup.finish();
    TestFiles.write(
        directory.resolve("plan-history.txt"),
        setup.planHistoryCollector.entries().stream()
            .map(
                it ->
                    "%s g%s %s %s %s\n"
                        .formatted(
                            it.at(), it.generation(), it.event(), it.message(), it.evidence()))
            .collect(joining()));
    HistoryFile.write(directory.resolve(HistoryFile.NAME), events);
    return CheckResult.on(directory);
  }
}
