package io.fenceline.core;

import static org.assertj.core.api.Assertions.assertThat;

import io.fenceline.driver.Outcome;
import io.fenceline.model.plan.TargetName;
import io.fenceline.model.state.Action;
import io.fenceline.model.state.Attempt;
import io.fenceline.model.state.PlanState;
import io.fenceline.model.state.SiteState;
import io.fenceline.model.state.TargetState;
import io.fenceline.model.state.Tick;
import io.fenceline.model.state.Timers;
import org.junit.jupiter.api.Test;

class TimersTest {
  @Test
  void aTickAnywhereInTheStateIsATimer() {
    Attempt attempt = new Attempt(new Tick(101), new Tick(102), Outcome.done(""), null);
    PlanState before = Fixture.active();
    SiteState site =
        before
            .site(Fixture.DC2)
            .withRepointSince(new Tick(103))
            .withTarget(
                new TargetName("db"), TargetState.UNREAD.withAttempt(Action.FENCE, attempt));
    PlanState after =
        before
            .withSite(Fixture.DC2, site)
            .withAutomation(before.automation().withDisarmRequested(new Tick(104)));

    assertThat(Timers.of(after))
        .filteredOn(tick -> !Timers.of(before).contains(tick))
        .extracting(Tick::value)
        .containsExactlyInAnyOrder(101L, 102L, 103L, 104L);
  }
}
