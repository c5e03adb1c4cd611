package io.fenceline.sim;

import static org.assertj.core.api.Assertions.assertThat;

import io.fenceline.core.state.HistoryEntry;
import java.util.ArrayList;
import java.util.EnumSet;
import java.util.List;
import java.util.Set;
import java.util.stream.LongStream;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;

/** Replay one seed, with its whole trace: {@code -Dtest=TrialTest#replay -Dseed=N}. */
class TrialTest {
  private static final int TRACE_LINES = 120;

  @Test
  void thePromisesHoldAndEveryKindOfEventIsReached() {
    Set<HistoryEntry.Event> seen = EnumSet.noneOf(HistoryEntry.Event.class);
    LongStream.rangeClosed(1, 60)
        .forEach(seed -> run(seed).forEach(entry -> seen.add(entry.event())));

    // Storms retire nothing, lose no store and miswire no BMC; the scenarios do.
    assertThat(seen)
        .containsAll(
            EnumSet.complementOf(
                EnumSet.of(
                    HistoryEntry.Event.RETIRED,
                    HistoryEntry.Event.FROZEN,
                    HistoryEntry.Event.MISWIRED)));
  }

  @Test
  @Tag("long")
  void thePromisesHoldOverManySeeds() {
    LongStream.rangeClosed(61, 1500).forEach(seed -> assertThat(run(seed)).isNotEmpty());
  }

  @Test
  void replay() {
    long seed = Long.getLong("seed", 7);
    List<String> first = new ArrayList<>();
    List<String> second = new ArrayList<>();

    new Trial(
            seed,
            Long.getLong("seed") == null
                ? first::add
                : line -> {
                  first.add(line);
                  System.out.println(line);
                })
        .run();
    new Trial(seed, second::add).run();

    assertThat(second).hasSizeGreaterThan(50).isEqualTo(first);
  }

  private static List<HistoryEntry> run(long seed) {
    List<String> trace = new ArrayList<>();
    try {
      return new Trial(seed, trace::add).run();
    } catch (RuntimeException e) {
      throw new AssertionError(
          "seed "
              + seed
              + ": "
              + e.getMessage()
              + "\n"
              + String.join(
                  "\n", trace.subList(Math.max(0, trace.size() - TRACE_LINES), trace.size())),
          e);
    }
  }
}
