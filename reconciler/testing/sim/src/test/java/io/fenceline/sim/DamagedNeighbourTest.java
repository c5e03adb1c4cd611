package io.fenceline.sim;

import static org.assertj.core.api.Assertions.assertThat;

import io.fenceline.core.evacuation.Evacuation.State;
import io.fenceline.core.evacuation.EvacuationStatus;
import io.fenceline.engine.port.Transaction;
import io.fenceline.engine.store.StoreKeys;
import io.fenceline.model.command.Command;
import io.fenceline.model.command.Finding;
import io.fenceline.model.plan.PlanName;
import io.fenceline.model.state.Phase;
import io.fenceline.sim.world.PlanTemplate;
import java.util.List;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** A plan whose record is damaged or deleted still serves, and its neighbours must allow for it. */
class DamagedNeighbourTest extends EvacuationFixture {
  private static final PlanName CRM = new PlanName("crm");

  @ParameterizedTest
  @ValueSource(booleans = {false, true})
  void itsHostIsNotSwitchedOff(boolean restarted) {
    adopt(List.of("name=erp shared=true", "name=crm shared=true"));
    damage(restarted);
    blockOnTheDevice(PlanTemplate.PLAN);

    assertThat(sim.world().host(DC1).isUp()).isTrue();
    assertThat(node().status(PlanTemplate.PLAN).orElseThrow().attention())
        .extracting(Finding::message)
        .anyMatch(message -> message.contains("crm's owner is not known"));
  }

  @Test
  void itsHostIsNotSwitchedOffByARestartedNodeWhenItsFileIsGone() {
    adopt(List.of("name=erp shared=true", "name=crm shared=true"));
    sim.repository().commit(List.of(PlanTemplate.DEFAULT.with(List.of("shared=true")).plan()));
    runSeconds(5);
    damage(true);

    blockOnTheDevice(PlanTemplate.PLAN);

    assertThat(sim.world().host(DC1).isUp()).isTrue();
    assertThat(node().status(PlanTemplate.PLAN).orElseThrow().attention())
        .extracting(Finding::message)
        .anyMatch(message -> message.contains("crm's owner is not known"));
  }

  @Test
  void itsHostIsNotSwitchedOffBetweenTheRecordsDeletionAndTheFreeze() {
    // Plans are decided in the order of their names.
    adopt(List.of("name=erp shared=true", "name=wiki shared=true"));
    blockOnTheDevice(PlanTemplate.PLAN);
    PlanName wiki = new PlanName("wiki");
    sim.corrupt(StoreKeys.planState(wiki), "{");
    runSeconds(2);

    sim.store()
        .commit(
            new Transaction(
                List.of(), List.of(new Transaction.Write(StoreKeys.planState(wiki), null))))
        .join();
    runSeconds(20);

    assertThat(node().status(wiki).orElseThrow().state()).isEqualTo(Phase.FROZEN);
    assertThat(sim.world().host(DC1).isUp()).isTrue();
  }

  @ParameterizedTest
  @ValueSource(booleans = {false, true})
  void itHoldsBackItsDependents(boolean restarted) {
    adopt(List.of("name=erp depends_on=crm", "name=crm", "name=wiki"));
    damage(restarted);

    assertThat(results(evacuate(""))).contains("wiki MOVED", "erp HELD_BACK");
  }

  @Test
  void anEvacuationThatLeavesItOutSaysSo() {
    adopt(List.of("name=erp", "name=crm tier=tin", "name=wiki tier=gold"));
    damage(true);
    assertThat(evacuate("selector=tier=gold").state()).isEqualTo(State.COMPLETED);

    EvacuationStatus rest = evacuate("");
    assertThat(results(rest)).containsExactly("erp MOVED");
    assertThat(rest.state()).isEqualTo(State.INCOMPLETE);
    assertThat(rest.warnings()).singleElement().asString().contains("cannot be read", "crm");
    assertThat(submit("").message()).contains("cannot be read", "crm");
  }

  /** A node that has restarted never saw what the record said. */
  private void damage(boolean restart) {
    sim.corrupt(StoreKeys.planState(CRM), "{");
    runSeconds(2);
    if (restart) {
      sim.simNodes().forEach(SimNode::kill);
      sim.simNode(Simulation.WITNESS).start();
      runSeconds(5);
      sim.simNodes().forEach(SimNode::start);
      runSeconds(10);
    }
  }

  private void blockOnTheDevice(PlanName plan) {
    sim.simNode(DC1).kill();
    runSeconds(5);
    byHand(plan.value(), Command.Failover.to(DC2));
    runSeconds(20);
  }
}
