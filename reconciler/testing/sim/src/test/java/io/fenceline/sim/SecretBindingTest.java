package io.fenceline.sim;

import static org.assertj.core.api.Assertions.assertThat;

import io.fenceline.engine.store.StoreKeys;
import io.fenceline.model.command.Command;
import io.fenceline.model.plan.Plan;
import io.fenceline.model.plan.PlanName;
import io.fenceline.model.plan.SecretUse;
import io.fenceline.model.state.Phase;
import io.fenceline.sim.world.PlanTemplate;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;

/** No call carries a secret to a destination that only Git has named. */
class SecretBindingTest extends EditedPlanFixture {
  private static final PlanName CRM = new PlanName("crm");
  private static final PlanName WIKI = new PlanName("wiki");

  @BeforeEach
  void bindTheSecret() {
    sim.deploy(CRM, DC1);
    sim.deploy(WIKI, DC1);
    commit(sending("db", "home"));
    assertThat(held()).anyMatch(hold -> hold.contains("the secret db, which is new to this plan"));
    assertThat(sent()).isEmpty();
    approve();
    assertThat(held()).isEmpty();
    assertThat(sent()).containsExactly("db to home");
  }

  @Test
  void aNewDestinationGetsNoTrialReadingUntilItIsApproved() {
    commit(sending("db", "away"));
    submit(Command.CheckSite.allLevels(DC1));
    runSeconds(30);

    assertThat(held()).anyMatch(hold -> hold.contains("dc1/db would send the secret db"));
    assertThat(sent()).containsExactly("db to home");
    approve();
    assertThat(state().plan()).isEqualTo(sending("db", "away"));
  }

  @Test
  void approvingTheDestinationDoesNotSkipTheTrial() {
    Plan mistyped = sending("db", "home", "dc1.db_port=wrong");
    commit(mistyped);

    assertThat(approve().message()).contains("is applied once a check with the new settings finds");
    assertThat(held()).singleElement().asString().contains("it runs on another port");
    approve();
    assertThat(state().plan()).isEqualTo(mistyped);
  }

  @Test
  void anotherSecretIsNoCredentialThatAppliesAtOnce() {
    sim.world().host(DC1).cutMains();
    runSeconds(5);
    submit(Command.Failover.to(DC2));
    commit(sending("other", "home"));

    assertThat(state().operation()).isNotNull();
    assertThat(SecretUse.in(state().plan())).extracting(SecretUse::secret).containsExactly("db");
  }

  @Test
  void aTimeOutNeedsNoApproval() {
    commit(sending("db", "home", "timeout=7"));

    assertThat(state().plan()).isEqualTo(sending("db", "home", "timeout=7"));
  }

  @Test
  void aNewPlanWaitsEvenWhenTheFirstHasDroppedTheSecretAndRetired() {
    commit(plan());
    approve();
    commit(plan("retired=true"));
    assertThat(state().phase()).isEqualTo(Phase.RETIRED);
    commit(other(CRM, "away"));

    assertThat(phase(CRM)).isEqualTo(Phase.PENDING);
    assertThat(held(CRM)).singleElement().asString().contains("in plan erp");
    assertThat(sent()).containsExactly("db to home");
    result(sim.submit(node(), CRM, Command.Approve.ANY_COMMIT));
    runSeconds(10);
    assertThat(phase(CRM)).isEqualTo(Phase.ACTIVE);
    assertThat(sent()).contains("db to away");
  }

  @Test
  void aNewPlanMayUseTheBoundDestination() {
    commit(sending("db", "home"), other(CRM, "home"));

    assertThat(phase(CRM)).isEqualTo(Phase.ACTIVE);
  }

  @Test
  void thePlansOfOneCommitMayAllNameANewSecret() {
    commit(
        sending("db", "home"),
        sending("fresh", "one", "name=crm", "targets=db,edge"),
        sending("fresh", "two", "name=wiki", "targets=db,edge"));

    assertThat(List.of(phase(CRM), phase(WIKI))).containsOnly(Phase.ACTIVE);
  }

  @Test
  void aRetiredNameComesBackWithoutItsSecrets() {
    commit(sending("db", "home", "retired=true"));
    commit(sending("db", "away"));

    assertThat(state().phase()).isEqualTo(Phase.FROZEN);
    assertThat(sent()).containsExactly("db to home");
    approve();
    assertThat(state().plan()).isEqualTo(sending("db", "away"));
  }

  @Test
  void aBindingThatNoTargetHasComesBackInARestore() {
    commit(plan());
    approve();
    List<String> file = backup();
    wipe();
    restore(file, ORDER);
    commit(plan(), other(CRM, "away"));

    assertThat(held(CRM)).singleElement().asString().contains("in plan erp");
    assertThat(sent()).containsExactly("db to home");
  }

  @Test
  void aRecordThatCannotBeReadMayHaveBoundAnySecret() {
    sim.corrupt(StoreKeys.planState(PlanTemplate.PLAN), "{");
    sim.simNodes().forEach(SimNode::kill);
    sim.simNodes().forEach(SimNode::start);
    runSeconds(10);
    commit(other(CRM, "away"));

    assertThat(phase(CRM)).isEqualTo(Phase.PENDING);
    assertThat(sent()).containsExactly("db to home");
  }

  private Phase phase(PlanName plan) {
    return sim.state(plan).orElseThrow().phase();
  }

  private static Plan other(PlanName name, String url) {
    return sending("db", url, "name=" + name, "targets=db,edge");
  }

  /**
   * The simulated drivers take the device as a setting, which would make each plan's destination
   * its own.
   */
  private static Plan sending(String secret, String url, String... words) {
    return edited(
        plan(words),
        DC1,
        PlanTemplate.DATABASE,
        target ->
            with(
                target,
                Map.of("device", "db", "url", url, "password", Map.of("secret", secret)),
                target.abilities()));
  }

  private List<String> sent() {
    return sim.monitor().calls().stream()
        .map(task -> task.target().settings())
        .flatMap(
            settings ->
                settings
                    .section("password")
                    .map(password -> password.text("secret") + " to " + settings.text("url"))
                    .stream())
        .distinct()
        .toList();
  }
}
