package io.fenceline.sim;

import static org.assertj.core.api.Assertions.assertThat;

import io.fenceline.driver.Ability;
import io.fenceline.driver.FenceState;
import io.fenceline.model.command.Command;
import io.fenceline.model.plan.Plan;
import io.fenceline.model.plan.Target;
import io.fenceline.model.state.Phase;
import io.fenceline.sim.world.PlanTemplate;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.Set;
import org.junit.jupiter.api.Test;

/** Changes to the owner's targets that the transcripts have no words for. */
class OwnerChangeTest extends EditedPlanFixture {
  @Test
  void aTimeOutTooShortToWorkNeverApplies() {
    commit(plan("automatic=true"));
    commit(
        edited(
            plan("automatic=true"),
            DC1,
            PlanTemplate.DATABASE,
            target -> target.withTimeout(Duration.ofMillis(1))));
    runSeconds(60);

    assertThat(held()).singleElement().asString().contains("dc1/db", "no answer");
    assertThat(database().timeout()).isEqualTo(Duration.ofSeconds(10));
    assertThat(state().automation().detection()).isNull();
    assertThat(state().isOwner(DC1)).isTrue();
  }

  @Test
  void aTrialsReadingCarriesOver() {
    sim.repository().commit(List.of(plan("dc1.db_port=5433")));

    assertThat(
            sim.timeline().runUntil(() -> state().plan().equals(plan("dc1.db_port=5433")), TIMEOUT))
        .isTrue();
    assertThat(state().site(DC1).target(PlanTemplate.DATABASE).reads(FenceState.NOT_FENCED))
        .isTrue();
  }

  @Test
  void credentialsAndAbilitiesApplyDuringAnOperation() {
    commit(
        edited(
            plan(),
            DC1,
            PlanTemplate.DATABASE,
            target -> with(target, Map.of(), target.abilities())));
    sim.world().host(DC1).cutMains();
    runSeconds(5);
    submit(Command.Failover.to(DC2));
    Plan next =
        edited(
            plan("timeout=5"),
            DC1,
            PlanTemplate.DATABASE,
            target -> with(target, Map.of("password", "new"), Set.of(Ability.FENCE)));
    commit(next);

    assertThat(state().phase()).isEqualTo(Phase.BLOCKED);
    assertThat(database()).isEqualTo(next.site(DC1).target(PlanTemplate.DATABASE).orElseThrow());
  }

  @Test
  void anUpgradeOfADriverIsNotHeld() {
    sim.simNode(DC1).kill();
    Plan upgraded =
        edited(
            plan(),
            DC1,
            PlanTemplate.DATABASE,
            target -> with(target, Map.of(), Set.of(Ability.FENCE)));
    commit(upgraded);

    assertThat(state().plan()).isEqualTo(upgraded);
    assertThat(historyLines()).noneMatch(line -> line.contains("HELD"));
  }

  private Target database() {
    return state().plan().site(DC1).target(PlanTemplate.DATABASE).orElseThrow();
  }
}
