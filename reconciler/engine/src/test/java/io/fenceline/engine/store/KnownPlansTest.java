package io.fenceline.engine.store;

import static io.fenceline.engine.store.SampleState.KEY;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.fenceline.engine.port.Store;
import io.fenceline.model.plan.Plan;
import io.fenceline.model.state.PlanState;
import io.fenceline.model.state.Tick;
import java.io.IOException;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;

/** Reusing a plan must never show in what is read. */
class KnownPlansTest {
  private PlanState state;

  @BeforeEach
  void readAState() throws IOException {
    state = PlainRecords.read(RecordCodec.encode(SampleState.read()), PlanState.class);
  }

  @Test
  void aLaterStateAndGitsCopyShareThePlan() {
    PlanState later = state.withTick(new Tick(9_001));

    PlanState read = PlainRecords.read(RecordCodec.encode(later), PlanState.class);

    assertThat(read).isEqualTo(later);
    assertThat(read.plan()).isSameAs(state.plan());
    assertThat(PlainRecords.read(RecordCodec.encode(state.plan()), Plan.class))
        .isSameAs(state.plan());
  }

  @Test
  void anotherVersionOfThePlanIsWrittenAndReadAsItself() {
    PlanState changed = state.withPlan(state.plan().withEnforcement(Plan.Enforcement.OBSERVE));
    assertThat(changed).isNotEqualTo(state);

    assertThat(PlainRecords.read(RecordCodec.encode(changed), PlanState.class)).isEqualTo(changed);
    assertThat(PlainRecords.read(RecordCodec.encode(state), PlanState.class)).isEqualTo(state);
  }

  @Test
  void anUnknownFieldAfterAKnownPlanIsKept() {
    String text =
        RecordCodec.encode(state).replace(",\"ownership\":", ",\"later\":1,\"ownership\":");

    Stored<PlanState> read = RecordCodec.decode(new Store.Entry(KEY, text, 1), PlanState.class);

    assertThat(read.replacedBy(read.value()).value()).contains("\"later\":1");
  }

  @Test
  void damageJustAfterAKnownPlanIsFound() {
    String plan = PlainRecords.TERSE.writeValueAsString(state.plan());
    String text = RecordCodec.encode(state).replace(plan, plan + ".5");

    assertThatThrownBy(() -> RecordCodec.decode(KEY, text, PlanState.class))
        .hasMessageContaining("it is damaged");
  }
}
