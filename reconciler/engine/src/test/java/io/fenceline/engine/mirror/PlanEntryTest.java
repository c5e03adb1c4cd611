package io.fenceline.engine.mirror;

import static org.assertj.core.api.Assertions.assertThat;

import io.fenceline.engine.port.Store;
import io.fenceline.engine.port.Transaction;
import io.fenceline.engine.store.PlanStateRecord;
import io.fenceline.engine.store.SampleState;
import io.fenceline.model.state.PlanState;
import java.io.IOException;
import java.time.Duration;
import org.junit.jupiter.api.Test;

/** A timer that starts again makes a loss window look shorter than it is. */
class PlanEntryTest {
  private static final Duration FIRST_SEEN = Duration.ofSeconds(1);
  private static final Duration LATER = Duration.ofSeconds(60);

  @Test
  void timersGoOnWhenTheSameStateIsReadAgain() throws IOException {
    PlanState state = SampleState.read();
    PlanEntry entry = after(PlanEntry.empty(state.plan().name()), state, FIRST_SEEN);

    assertThat(after(entry, state, LATER).timers().values()).containsOnly(FIRST_SEEN);
  }

  @Test
  void timersStartAgainWhenASnapshotBringsBackAnOlderState() throws IOException {
    PlanState older = SampleState.read();
    PlanState newer = older.withTick(older.tick().next());
    PlanEntry entry = after(PlanEntry.empty(older.plan().name()), newer, FIRST_SEEN);

    assertThat(after(entry, older, LATER).timers().values()).containsOnly(LATER);
  }

  private static PlanEntry after(PlanEntry before, PlanState state, Duration now) {
    PlanEntry entry = before;
    for (Transaction.Write write : PlanStateRecord.writes(state, null)) {
      entry = entry.after(new Store.Change(write.key(), write.value(), now.toSeconds()), null, now);
    }
    return entry;
  }
}
