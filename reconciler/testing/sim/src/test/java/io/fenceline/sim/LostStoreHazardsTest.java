package io.fenceline.sim;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.fenceline.core.command.Command;
import io.fenceline.core.command.Reply;
import io.fenceline.core.state.Phase;
import io.fenceline.core.state.TargetState;
import io.fenceline.core.state.Tick;
import io.fenceline.driver.FenceState;
import io.fenceline.engine.Node;
import io.fenceline.engine.api.Lines;
import io.fenceline.engine.api.RestoreReport;
import io.fenceline.engine.port.Transaction;
import io.fenceline.engine.records.Keys;
import io.fenceline.sim.store.MemoryStore;
import io.fenceline.sim.world.Blueprint;
import io.fenceline.sim.world.Health;
import io.fenceline.sim.world.Instance;
import java.util.List;
import org.junit.jupiter.api.Test;

/** What a lost store could make Fenceline forget, or believe again. */
class LostStoreHazardsTest extends OnAdoptedPlan {
  @Test
  void aPlanWhoseDevicesHavePassedToAnotherIsNotRecovered() {
    leaveADebtAtDc1();
    List<String> backup = backup();
    Blueprint heir = Blueprint.DEFAULT.with(List.of("name=crm", "initial_owner=dc2"));
    sim.deploy(heir.name(), DC2);
    sim.repository().commit(List.of(heir.plan()));
    wipe();
    restore(backup, ORDER);
    pass(5);

    assertThat(submit(new Command.Recover(DC2)).message())
        .startsWith("Git has ended erp, and plan crm has its device");
    assertThat(state().phase()).isEqualTo(Phase.FROZEN);
    assertThat(result(sim.submit(node(), heir.name(), new Command.Recover(DC2))).kind())
        .isEqualTo(Reply.Kind.ACCEPTED);
  }

  @Test
  void aRecoveryComesAfterEveryTickThatAFrozenPlanMayHaveLost() {
    wipe();
    pass(5);
    Tick frozen = state().tick();

    assertThat(submit(new Command.Recover(DC1)).kind()).isEqualTo(Reply.Kind.ACCEPTED);
    pass(30);

    assertThat(state().phase()).isEqualTo(Phase.ACTIVE);
    assertThat(state().site(DC2).exposure().proofFloor().value())
        .isGreaterThan(frozen.afterLoss().value());
  }

  @Test
  void aReadingThatANodeHeldWhileAFrozenPlanLostTicksIsTakenAgain() {
    wipe();
    MemoryStore.Snapshot snapshot = sim.store().snapshot();
    Instance old = sim.world().at(Blueprint.PLAN, DC1);
    for (int i = 0; i < 6; i++) {
      old.database().setRunning(i % 2 == 1);
      pass(60);
    }
    Tick lost = state().tick();
    sim.seat(DC1).setCutOff(true);
    old.demoteByHand();
    pass(60);

    sim.restoreStore(snapshot, true);
    pass(10);
    assertThat(state().tick().isBefore(lost)).isTrue();
    sim.seat(DC1).setCutOff(false);
    pass(70);

    TargetState database = state().site(DC1).target(Blueprint.DATABASE);
    assertThat(database.reads(FenceState.FENCED)).isTrue();
    assertThat(database.readSince(state().tick())).isFalse();
  }

  @Test
  void aFrozenPlanWithADebtIsRetiredByTheStepsThatItNames() {
    leaveADebtAtDc1();
    List<String> backup = backup();
    wipe();
    restore(backup, ORDER);
    sim.repository().commit(List.of(Blueprint.DEFAULT.with(List.of("retired=true")).plan()));
    pass(10);
    assertThat(submit(new Command.Approve(null)).refusals())
        .singleElement()
        .satisfies(hold -> assertThat(hold.next()).endsWith("fenceline check erp --site dc1"));

    sim.world().at(Blueprint.PLAN, DC1).demoteByHand();
    sim.world().host(DC1).setPartitioned(false);
    pass(10);
    submit(new Command.CheckSite(DC1, null));
    pass(5);
    submit(new Command.Approve(null));
    pass(5);

    assertThat(state().phase()).isEqualTo(Phase.RETIRED);
  }

  @Test
  void aDroppedSiteThatTheBackupHasFencedIsNamedAndCanBeCommittedAgain() {
    List<String> backup = backup();
    sim.repository().commit(List.of(Blueprint.DEFAULT.with(List.of("sites=dc1")).plan()));
    wipe();

    assertThat(restore(backup, ORDER).plans().get(0).notes())
        .anyMatch(note -> note.startsWith("dc2 is gone from the plan, and is NOT brought back"));
    sim.repository().commit(List.of(Blueprint.DEFAULT.plan()));
    pass(10);

    assertThat(state().phase()).isEqualTo(Phase.FROZEN);
    assertThat(state().sites()).containsOnlyKeys(DC1, DC2);
  }

  @Test
  void anOwnerThatIsSlowToAnswerIsNotPassedOver() {
    wipe();
    sim.world().at(Blueprint.PLAN, DC1).setHealth(Blueprint.DATABASE, Health.TARDY);

    assertThat(submit(new Command.Recover(DC2)).message()).startsWith("dc1 is running");
  }

  @Test
  void aDebtThatHeldARetirementBackComesBack() {
    leaveADebtAtDc1();
    sim.repository().commit(List.of(Blueprint.DEFAULT.with(List.of("retired=true")).plan()));
    pass(10);
    List<String> backup = backup();
    wipe();

    restore(backup, ORDER);
    pass(10);

    assertThat(state().phase()).isEqualTo(Phase.FROZEN);
    assertThat(state().site(DC1).exposure().debt()).isNotNull();
  }

  @Test
  void aNodeThatMissedAFailoverDoesNotRepeatTheOldOwnerOfAFrozenPlan() {

    List<String> backup = backup();
    sim.seat(Simulation.WITNESS).setCutOff(true);
    pass(10);
    Node informed = sim.seat(DC2).node().orElseThrow();
    result(
        sim.submit(informed, new Command.Failover(DC2, true, false, null, false, List.of(), "")));
    pass(10);
    assertThat(state().isOwner(DC2)).isTrue();
    result(informed.restore(() -> Lines.of(backup), FORCED));

    sim.seat(Simulation.WITNESS).setCutOff(false);
    pass(10);

    assertThat(result(node().leaseOrLast(Blueprint.PLAN, DC1)).lease().active()).isFalse();
  }

  @Test
  void aPauseThatASnapshotLosesIsMissedEvenByNodesThatRestart() {
    MemoryStore.Snapshot snapshot = sim.store().snapshot();
    submit(new Command.Pause(null));
    pass(2);
    sim.seats().forEach(Seat::kill);

    sim.restoreStore(snapshot, true);
    sim.seats().forEach(Seat::start);
    pass(20);

    assertThat(state().phase()).isEqualTo(Phase.FROZEN);
  }

  @Test
  void aDamagedStateIsNamedAndOnceDeletedIsRestored() {
    List<String> backup = backup();
    String key = Keys.plan(Blueprint.PLAN);
    sim.damage(key, "{");
    pass(2);
    assertThatThrownBy(this::backup).hasMessageContaining(key);
    assertThatThrownBy(() -> restore(backup, FORCED)).hasMessageContaining(key);

    sim.store()
        .commit(new Transaction(List.of(), List.of(new Transaction.Write(key, null))))
        .join();
    pass(10);

    assertThat(restore(backup, ORDER).outcome()).isEqualTo(RestoreReport.Outcome.RESTORED);
    assertThat(state().phase()).isEqualTo(Phase.FROZEN);
  }
}
