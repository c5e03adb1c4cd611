package io.fenceline.sim;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.fenceline.driver.FenceState;
import io.fenceline.engine.Node;
import io.fenceline.engine.api.BackupLines;
import io.fenceline.engine.api.RestoreReport;
import io.fenceline.engine.port.Transaction;
import io.fenceline.engine.store.StoreKeys;
import io.fenceline.model.command.Command;
import io.fenceline.model.command.Reply;
import io.fenceline.model.state.Phase;
import io.fenceline.model.state.TargetState;
import io.fenceline.model.state.Tick;
import io.fenceline.sim.store.MemoryStore;
import io.fenceline.sim.world.DeviceBehavior;
import io.fenceline.sim.world.PlanTemplate;
import io.fenceline.sim.world.SimInstance;
import java.util.List;
import org.junit.jupiter.api.Test;

/** What a lost store could make Fenceline forget, or believe again. */
class LostStoreHazardsTest extends AdoptedPlanFixture {
  @Test
  void aPlanWhoseDevicesHavePassedToAnotherIsNotRecovered() {
    leaveADebtAtDc1();
    List<String> backup = backup();
    PlanTemplate heir = PlanTemplate.DEFAULT.with(List.of("name=crm", "initial_owner=dc2"));
    sim.deploy(heir.name(), DC2);
    sim.repository().commit(List.of(heir.plan()));
    wipe();
    restore(backup, ORDER);
    runSeconds(5);

    assertThat(submit(Command.Recover.to(DC2)).message())
        .startsWith("erp was deleted or retired in Git, and plan crm now uses its device");
    assertThat(state().phase()).isEqualTo(Phase.FROZEN);
    assertThat(result(sim.submit(node(), heir.name(), Command.Recover.to(DC2))).kind())
        .isEqualTo(Reply.Kind.ACCEPTED);
  }

  @Test
  void aRecoveryComesAfterEveryTickThatAFrozenPlanMayHaveLost() {
    wipe();
    runSeconds(5);
    Tick frozen = state().tick();

    assertThat(submit(Command.Recover.to(DC1)).kind()).isEqualTo(Reply.Kind.ACCEPTED);
    runSeconds(30);

    assertThat(state().phase()).isEqualTo(Phase.ACTIVE);
    assertThat(state().site(DC2).exposure().proofFloor().value())
        .isGreaterThan(frozen.afterStoreLoss().value());
  }

  @Test
  void aReadingThatANodeHeldWhileAFrozenPlanLostTicksIsTakenAgain() {
    wipe();
    MemoryStore.Snapshot snapshot = sim.store().snapshot();
    SimInstance old = sim.world().at(PlanTemplate.PLAN, DC1);
    for (int i = 0; i < 6; i++) {
      old.database().setRunning(i % 2 == 1);
      runSeconds(60);
    }
    Tick lost = state().tick();
    sim.simNode(DC1).setCutOff(true);
    old.demoteByHand();
    runSeconds(60);

    sim.restoreStore(snapshot, true);
    runSeconds(10);
    assertThat(state().tick().isBefore(lost)).isTrue();
    sim.simNode(DC1).setCutOff(false);
    runSeconds(70);

    TargetState database = state().site(DC1).target(PlanTemplate.DATABASE);
    assertThat(database.reads(FenceState.FENCED)).isTrue();
    assertThat(database.readSince(state().tick())).isFalse();
  }

  @Test
  void aFrozenPlanWithADebtIsRetiredByTheStepsThatItNames() {
    leaveADebtAtDc1();
    List<String> backup = backup();
    wipe();
    restore(backup, ORDER);
    sim.repository().commit(List.of(PlanTemplate.DEFAULT.with(List.of("retired=true")).plan()));
    runSeconds(10);
    assertThat(submit(Command.Approve.ANY_COMMIT).refusals())
        .singleElement()
        .satisfies(hold -> assertThat(hold.next()).endsWith("fenceline check erp --site dc1"));

    sim.world().at(PlanTemplate.PLAN, DC1).demoteByHand();
    sim.world().host(DC1).setPartitioned(false);
    runSeconds(10);
    submit(Command.CheckSite.allLevels(DC1));
    runSeconds(5);
    submit(Command.Approve.ANY_COMMIT);
    runSeconds(5);

    assertThat(state().phase()).isEqualTo(Phase.RETIRED);
  }

  @Test
  void aDroppedSiteThatTheBackupHasFencedIsNamedAndCanBeCommittedAgain() {
    List<String> backup = backup();
    sim.repository().commit(List.of(PlanTemplate.DEFAULT.with(List.of("sites=dc1")).plan()));
    wipe();

    assertThat(restore(backup, ORDER).plans().get(0).notes())
        .anyMatch(note -> note.startsWith("dc2 is gone from the plan, and is NOT brought back"));
    sim.repository().commit(List.of(PlanTemplate.DEFAULT.plan()));
    runSeconds(10);

    assertThat(state().phase()).isEqualTo(Phase.FROZEN);
    assertThat(state().sites()).containsOnlyKeys(DC1, DC2);
  }

  @Test
  void anOwnerThatIsSlowToAnswerIsNotPassedOver() {
    wipe();
    sim.world().at(PlanTemplate.PLAN, DC1).setBehavior(PlanTemplate.DATABASE, DeviceBehavior.TARDY);

    assertThat(submit(Command.Recover.to(DC2)).message()).startsWith("dc1 is running");
  }

  @Test
  void aDebtThatHeldARetirementBackComesBack() {
    leaveADebtAtDc1();
    sim.repository().commit(List.of(PlanTemplate.DEFAULT.with(List.of("retired=true")).plan()));
    runSeconds(10);
    List<String> backup = backup();
    wipe();

    restore(backup, ORDER);
    runSeconds(10);

    assertThat(state().phase()).isEqualTo(Phase.FROZEN);
    assertThat(state().site(DC1).exposure().debt()).isNotNull();
  }

  @Test
  void aNodeThatMissedAFailoverDoesNotRepeatTheOldOwnerOfAFrozenPlan() {

    List<String> backup = backup();
    sim.simNode(Simulation.WITNESS).setCutOff(true);
    runSeconds(10);
    Node informed = sim.simNode(DC2).node().orElseThrow();
    result(sim.submit(informed, Command.Failover.to(DC2).withPlanned(true)));
    runSeconds(10);
    assertThat(state().isOwner(DC2)).isTrue();
    result(informed.restore(() -> BackupLines.of(backup), FORCED));

    sim.simNode(Simulation.WITNESS).setCutOff(false);
    runSeconds(10);

    assertThat(result(node().leaseOrLast(PlanTemplate.PLAN, DC1)).lease().active()).isFalse();
  }

  @Test
  void aPauseThatASnapshotLosesIsMissedEvenByNodesThatRestart() {
    MemoryStore.Snapshot snapshot = sim.store().snapshot();
    submit(Command.Pause.UNTIL_RESUMED);
    runSeconds(2);
    sim.simNodes().forEach(SimNode::kill);

    sim.restoreStore(snapshot, true);
    sim.simNodes().forEach(SimNode::start);
    runSeconds(20);

    assertThat(state().phase()).isEqualTo(Phase.FROZEN);
  }

  @Test
  void aDamagedStateIsNamedAndOnceDeletedIsRestored() {
    List<String> backup = backup();
    String key = StoreKeys.planState(PlanTemplate.PLAN);
    sim.corrupt(key, "{");
    runSeconds(2);
    assertThatThrownBy(this::backup).hasMessageContaining(key);
    assertThatThrownBy(() -> restore(backup, FORCED)).hasMessageContaining(key);

    sim.store()
        .commit(new Transaction(List.of(), List.of(new Transaction.Write(key, null))))
        .join();
    runSeconds(10);

    assertThat(restore(backup, ORDER).outcome()).isEqualTo(RestoreReport.Outcome.RESTORED);
    assertThat(state().phase()).isEqualTo(Phase.FROZEN);
  }
}
