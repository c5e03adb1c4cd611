package io.fenceline.sim;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.fenceline.engine.port.Store;
import io.fenceline.engine.port.Transaction;
import io.fenceline.engine.store.RecordCodec;
import io.fenceline.engine.store.StoreKeys;
import io.fenceline.model.command.Command;
import io.fenceline.model.command.Reply;
import io.fenceline.model.plan.PlanName;
import io.fenceline.model.state.Phase;
import io.fenceline.sim.world.PlanTemplate;
import java.util.List;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** The plan in force is stored under a key of its own, and its state has only its hash. */
class PlanDefinitionTest extends AdoptedPlanFixture {
  private static final String STATE = StoreKeys.planState(PlanTemplate.PLAN);
  private static final String DEFINITION = StoreKeys.definition(PlanTemplate.PLAN);

  @Test
  void aFailoverDoesNotRewriteItAndACommitRewritesItTogetherWithTheState() {
    long adopted = entry(DEFINITION).revision();
    submit(Command.Failover.to(DC2));
    runSeconds(30);
    assertThat(state().isOwner(DC2)).isTrue();
    assertThat(entry(DEFINITION).revision()).isEqualTo(adopted);
    assertThat(entry(STATE).value()).doesNotContain("initial_owner");

    sim.repository().commit(List.of(PlanTemplate.DEFAULT.with(List.of("recheck=7")).plan()));

    assertThat(sim.timeline().runUntil(() -> entry(DEFINITION).revision() > adopted, TIMEOUT))
        .isTrue();
    assertThat(entry(STATE).revision()).isEqualTo(entry(DEFINITION).revision());
    assertThat(state().plan().fencing().recheck()).hasSeconds(7);
  }

  @Test
  void aNodeWhoseMirrorIsEmptyReadsItFromTheStoreForALease() {
    SimNode witness = sim.simNode(Simulation.WITNESS);
    witness.kill();
    witness.setWritesBlocked(true);
    witness.start();

    assertThat(result(sim.lease(node(), DC1)).active()).isTrue();
    assertThat(node().cluster().loaded()).isFalse();
  }

  @ParameterizedTest
  @ValueSource(strings = {"deleted", "cut short", "edited"})
  void aDamagedOneHaltsThePlanUntilItIsPutBack(String damage) {
    String good = entry(DEFINITION).value();
    sim.monitor().ignoreCorrupted(STATE, "");
    switch (damage) {
      case "deleted" -> write(DEFINITION, null);
      case "cut short" -> sim.corrupt(DEFINITION, good.substring(0, 100));
      default ->
          sim.corrupt(
              DEFINITION, good.replace("\"initial_owner\":\"dc1\"", "\"initial_owner\":\"dc2\""));
    }
    runSeconds(2);

    var lease = result(node().lease(PlanTemplate.PLAN, DC1)).lease();
    assertThat(lease.known()).isFalse();
    assertThat(lease.detail()).contains(DEFINITION);
    assertThat(submit(Command.Failover.to(DC2)).kind()).isEqualTo(Reply.Kind.REFUSED);
    assertThatThrownBy(this::backup).hasMessageContaining(DEFINITION);

    write(DEFINITION, good);
    runSeconds(2);
    assertThat(result(sim.lease(node(), DC1)).active()).isTrue();
    assertThat(submit(Command.Failover.to(DC2)).kind()).isEqualTo(Reply.Kind.ACCEPTED);
  }

  @Test
  void oneThatNoStateRefersToIsDeleted() {
    String orphan = StoreKeys.definition(new PlanName("gone"));
    write(orphan, RecordCodec.encode(PlanTemplate.DEFAULT.with(List.of("name=gone")).plan()));

    runSeconds(2);

    assertThat(sim.store().entry(orphan)).isEmpty();
    assertThat(state().phase()).isEqualTo(Phase.ACTIVE);
  }

  private Store.Entry entry(String key) {
    return sim.store().entry(key).orElseThrow();
  }

  private void write(String key, String value) {
    sim.store()
        .commit(new Transaction(List.of(), List.of(new Transaction.Write(key, value))))
        .join();
  }
}
