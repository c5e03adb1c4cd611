package io.fenceline.sim;

import static org.assertj.core.api.Assertions.assertThat;

import io.fenceline.core.planchange.CommitProgress;
import io.fenceline.model.command.Command;
import io.fenceline.model.command.Reply;
import io.fenceline.model.plan.Plan;
import io.fenceline.model.plan.PlanName;
import io.fenceline.model.plan.Target;
import io.fenceline.model.state.Phase;
import io.fenceline.sim.world.PlanTemplate;
import java.util.List;
import java.util.Objects;
import java.util.Set;
import org.junit.jupiter.api.Test;

/** A site that may be active stays in force when Git drops it. */
class KeptSiteTest extends EditedPlanFixture {
  private static final PlanName CRM = new PlanName("crm");
  private static final Plan ONLY_DC2 = plan("sites=dc2");

  @Test
  void theCommitCountsAsAppliedAndTheSiteGoesOnceItIsFenced() {
    decommission();
    commit(ONLY_DC2);

    assertThat(held()).isEmpty();
    assertThat(state().sync().commit()).isEqualTo("c2");
    assertThat(CommitProgress.of("c2", ONLY_DC2, state())).isEqualTo(CommitProgress.APPLIED);
    assertThat(state().site(DC1).exposure().debt()).isNotNull();
    assertThat(sim.world().at(PlanTemplate.PLAN, DC2).isShieldUp()).isTrue();

    sim.world().host(DC1).setPartitioned(false);
    runSeconds(90);
    assertThat(state().plan()).isEqualTo(ONLY_DC2);
  }

  @Test
  void itsNetworksAreRefusedUnlessTheyAreReleasedOrTheShieldedSitesOwn() {
    Plan plan = plan();
    commit(plan.withSite(plan.site(DC1).withNetworks(List.of("10.1.0.0/16", "10.9.0.0/16"))));
    decommission("10.9.0.0/16");
    assertThat(held()).isEmpty();
    assertThat(refusedAtDc2()).containsExactly("10.1.0.0/16");

    commit(ONLY_DC2.withSite(ONLY_DC2.site(DC2).withNetworks(List.of("10.1.0.0/17"))));
    assertThat(held()).isEmpty();
    assertThat(refusedAtDc2()).containsExactly("10.1.128.0/17");
  }

  @Test
  void itGivesUpADeviceThatAnotherPlanTakes() {
    decommission();
    commit(ONLY_DC2);
    sim.deploy(CRM, DC2);
    commit(ONLY_DC2, plan("name=crm", "initial_owner=dc2", "dc2.targets=db,edge"));
    int before = sim.monitor().calls().size();
    runSeconds(90);

    assertThat(state().site(DC1).exposure().debt()).isNotNull();
    assertThat(sim.monitor().calls().stream().skip(before))
        .noneMatch(
            task ->
                task.plan().equals(PlanTemplate.PLAN) && task.target().device().equals("dc1/bmc"));
    assertThat(node().status(CRM).orElseThrow().attention())
        .noneMatch(finding -> finding.message().contains("still uses the device"));
    assertThat(sim.halts()).isEmpty();
  }

  @Test
  void itOutlastsRetirementALostStoreAndARevival() {
    decommission();
    commit(plan("sites=dc2", "retired=true"));
    approve();
    assertThat(state().phase()).isEqualTo(Phase.RETIRED);
    List<String> file = backup();
    wipe();
    restore(file, ORDER);
    assertThat(state().phase()).isEqualTo(Phase.RETIRED);
    commit(ONLY_DC2);

    assertThat(state().phase()).isEqualTo(Phase.FROZEN);
    assertThat(state().site(DC1).exposure().debt()).isNotNull();
    assertThat(state().site(DC1).decommission()).isNotNull();
  }

  @Test
  void itComesBackInARestore() {
    decommission();
    commit(ONLY_DC2);
    List<String> file = backup();
    wipe();
    restore(file, ORDER);
    runSeconds(5);

    assertThat(held()).isEmpty();
    assertThat(state().site(DC1).exposure().debt()).isNotNull();
    assertThat(state().site(DC1).decommission()).isNotNull();
  }

  @Test
  void aRevivedNameNeverFiresADeviceThatAnotherPlanHas() {
    commit(plan("retired=true"));
    sim.deploy(CRM, DC1);
    commit(ONLY_DC2, plan("name=crm", "dc2.targets=db,edge"));

    assertThat(state().plan().site(DC1).requiredFences())
        .extracting(Target::name)
        .containsExactly(PlanTemplate.DATABASE);
    assertThat(sim.state(CRM).orElseThrow().phase()).isEqualTo(Phase.ACTIVE);
  }

  private void decommission(String... released) {
    leaveADebtAtDc1();
    assertThat(submit(new Command.Decommission(DC1, List.of(released))).kind())
        .isEqualTo(Reply.Kind.ACCEPTED);
    runSeconds(2);
  }

  private List<String> refusedAtDc2() {
    Plan plan = state().plan();
    return Objects.requireNonNull(plan.perimeter(DC2, plan.site(DC2).shields().get(0), Set.of()))
        .reject();
  }
}
