package io.fenceline.core.replication;

import static io.fenceline.core.Fixture.DC1;
import static io.fenceline.core.Fixture.DC2;
import static io.fenceline.core.Fixture.TICK;
import static org.assertj.core.api.Assertions.assertThat;

import io.fenceline.core.Fixture;
import io.fenceline.driver.Reading;
import io.fenceline.kernel.Draft;
import io.fenceline.model.plan.ReplicationPolicy;
import io.fenceline.model.plan.SiteName;
import io.fenceline.model.plan.TargetName;
import io.fenceline.model.state.CommitReport;
import io.fenceline.model.state.PlanState;
import io.fenceline.model.state.ReplicationState;
import io.fenceline.model.state.Tick;
import java.time.Duration;
import java.util.Map;
import java.util.Set;
import org.junit.jupiter.api.Test;

class InSyncRuleTest {
  @Test
  void aReportAboutAnEarlierVersionAddsNobody() {
    assertThat(inSyncAfterReportAbout(TICK)).containsExactly(DC2);
    assertThat(inSyncAfterReportAbout(new Tick(4))).isEmpty();
  }

  private static Set<SiteName> inSyncAfterReportAbout(Tick version) {
    PlanState serving = Fixture.reading(Fixture.active(), DC1, "db", Reading.notFenced(""));
    ReplicationPolicy sync =
        new ReplicationPolicy(ReplicationPolicy.Mode.SYNC, 1, Duration.ofSeconds(2));
    CommitReport report =
        new CommitReport(version, true, Set.of(DC2), Set.of(DC2), Set.of(), false, 1, 1, null);
    Draft draft =
        Fixture.draft(
            serving
                .withPlan(serving.plan().withReplication(sync))
                .withReplication(
                    new ReplicationState(
                        Set.of(DC2), Set.of(), TICK, Map.of(new TargetName("db"), report), null)));
    new InSyncRule().apply(draft);
    return draft.state().replication().inSync();
  }
}
