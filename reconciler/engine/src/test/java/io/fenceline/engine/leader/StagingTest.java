package io.fenceline.engine.leader;

import static org.assertj.core.api.Assertions.assertThat;

import io.fenceline.core.plan.Plan;
import io.fenceline.engine.records.Codec;
import io.fenceline.engine.records.SampleState;
import java.io.IOException;
import java.util.List;
import java.util.Set;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;

class StagingTest {
  private final Staging staging = new Staging();
  private Plan plan;
  private Staging.Blobs first;

  @BeforeEach
  void stageAPlan() throws IOException {
    plan = SampleState.read().plan();
    first = staging.of(List.of(plan), Set.of());
  }

  @Test
  void whatTheStoreHasIsNotWrittenAgain() {
    Staging.Blobs again = staging.of(List.of(plan), first.missing().keySet());

    assertThat(again.pages()).isEqualTo(first.pages());
    assertThat(again.missing()).isEmpty();
  }

  @Test
  void aPlanThatWasStagedAndNeverAcceptedIsWrittenAgain() {
    assertThat(staging.of(List.of(plan), Set.of()).missing()).hasSize(2).isEqualTo(first.missing());
  }

  @Test
  void aChangedPlanIsWrittenWithItsPage() {
    Plan changed = plan.withEnforcement(Plan.Enforcement.OBSERVE);

    assertThat(staging.of(List.of(changed), first.missing().keySet()).missing())
        .hasSize(2)
        .containsValue(Codec.encode(changed));
  }
}
