package io.fenceline.engine.leader;

import static org.assertj.core.api.Assertions.assertThat;

import io.fenceline.engine.store.RecordCodec;
import io.fenceline.engine.store.SampleState;
import io.fenceline.model.plan.Plan;
import java.io.IOException;
import java.util.List;
import java.util.Set;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;

class CommitBlobsTest {
  private final CommitBlobs commitBlobs = new CommitBlobs();
  private Plan plan;
  private CommitBlobs.Blobs first;

  @BeforeEach
  void stageAPlan() throws IOException {
    plan = SampleState.read().plan();
    first = commitBlobs.of(List.of(plan), Set.of());
  }

  @Test
  void whatTheStoreHasIsNotWrittenAgain() {
    CommitBlobs.Blobs again = commitBlobs.of(List.of(plan), first.missing().keySet());

    assertThat(again.pages()).isEqualTo(first.pages());
    assertThat(again.missing()).isEmpty();
  }

  @Test
  void aPlanThatWasStagedAndNeverAcceptedIsWrittenAgain() {
    assertThat(commitBlobs.of(List.of(plan), Set.of()).missing())
        .hasSize(2)
        .isEqualTo(first.missing());
  }

  @Test
  void aChangedPlanIsWrittenWithItsPage() {
    Plan changed = plan.withEnforcement(Plan.Enforcement.OBSERVE);

    assertThat(commitBlobs.of(List.of(changed), first.missing().keySet()).missing())
        .hasSize(2)
        .containsValue(RecordCodec.encode(changed));
  }
}
