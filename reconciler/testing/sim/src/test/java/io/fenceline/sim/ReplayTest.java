package io.fenceline.sim;

import static org.assertj.core.api.Assertions.assertThat;

import io.fenceline.engine.port.Store;
import io.fenceline.engine.port.Transaction;
import io.fenceline.engine.store.StoreKeys;
import io.fenceline.model.command.Command;
import io.fenceline.model.command.Reply;
import io.fenceline.model.plan.NodeName;
import io.fenceline.model.plan.SiteName;
import io.fenceline.model.state.Phase;
import io.fenceline.model.state.PlanState;
import io.fenceline.sim.store.MemoryStore;
import io.fenceline.sim.world.PlanTemplate;
import java.time.Duration;
import java.util.List;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import java.util.stream.Stream;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** Requests that the leader finds in the store, and did not see being written. */
class ReplayTest {
  private static final SiteName DC1 = new SiteName("dc1");
  private static final SiteName DC2 = new SiteName("dc2");
  private static final Command PLANNED = Command.Failover.to(DC2).withPlanned(true);

  private final Simulation sim = new Simulation(1, PlanTemplate.DEFAULT.sites());

  @BeforeEach
  void adopt() {
    sim.repository().commit(List.of(PlanTemplate.DEFAULT.plan()));
    sim.simNodes()
        .forEach(simNode -> simNode.setMayLead(simNode.name().equals(Simulation.WITNESS)));
    sim.simNodes().forEach(SimNode::start);
    pass(15);
    assertThat(state().phase()).isEqualTo(Phase.ACTIVE);
  }

  @Test
  void aWithdrawnRequestThatASnapshotBringsBackIsNotCarriedOut() {
    sim.simNode(Simulation.WITNESS).kill();
    CompletableFuture<Reply> reply = submit(PLANNED);
    List<Store.Entry> snapshot = snapshotWithARequest();
    pass(20);
    assertThat(reply).isCompletedExceptionally();

    putBack(snapshot, 1);
    sim.simNode(Simulation.WITNESS).start();
    pass(30);

    assertThat(request()).isEmpty();
    assertThat(state().isOwner(DC1)).isTrue();
  }

  @ParameterizedTest
  @ValueSource(ints = {0, 1})
  void anAnsweredRecoveryThatASnapshotBringsBackDoesNotEndTheFreeze(int cutOffSeconds) {
    sim.wipeStore();
    pass(15);
    CompletableFuture<Reply> reply = submit(Command.Recover.to(DC1));
    List<Store.Entry> snapshot = snapshotWithARequest();
    pass(20);
    assertThat(reply.join().kind()).isEqualTo(Reply.Kind.ACCEPTED);

    putBack(snapshot, cutOffSeconds);
    pass(30);

    assertThat(request()).isEmpty();
    assertThat(state().phase()).isEqualTo(Phase.FROZEN);
  }

  @Test
  void aRequestWhoseAuthorStillWaitsIsCarriedOutByALeaderThatStartsLater() {
    sim.simNode(Simulation.WITNESS).kill();
    CompletableFuture<Reply> reply = submit(PLANNED);
    pass(1);

    sim.simNode(Simulation.WITNESS).start();
    pass(30);

    assertThat(reply.join().kind()).isEqualTo(Reply.Kind.ACCEPTED);
    assertThat(state().isOwner(DC2)).isTrue();
  }

  private CompletableFuture<Reply> submit(Command command) {
    return sim.submit(sim.simNode(new NodeName("dc2")).node().orElseThrow(), command);
  }

  private List<Store.Entry> snapshotWithARequest() {
    assertThat(sim.timeline().runUntil(() -> request().isPresent(), Duration.ofSeconds(5)))
        .isTrue();
    return sim.store().entries().stream()
        .filter(entry -> !entry.key().startsWith("history/"))
        .toList();
  }

  /** The nodes go on running. Their watches break if they stay cut off for a while after it. */
  private void putBack(List<Store.Entry> snapshot, int cutOffSeconds) {
    sim.simNodes().forEach(simNode -> simNode.setCutOff(true));
    pass(5);
    // The promises start again, or they would take the writes below for the nodes' own.
    sim.restoreStore(MemoryStore.Snapshot.EMPTY, false);
    for (Store.Entry entry : snapshot) {
      List<Transaction.Write> write = List.of(new Transaction.Write(entry.key(), entry.value()));
      sim.store().commit(new Transaction(List.of(), write)).join();
    }
    pass(cutOffSeconds);
    sim.simNodes().forEach(simNode -> simNode.setCutOff(false));
  }

  private Optional<Store.Entry> request() {
    Stream<Store.Entry> entries = sim.store().entries().stream();
    return entries.filter(entry -> entry.key().startsWith(StoreKeys.REQUESTS)).findFirst();
  }

  private PlanState state() {
    return sim.state().orElseThrow();
  }

  private void pass(int seconds) {
    sim.timeline().run(Duration.ofSeconds(seconds));
  }
}
