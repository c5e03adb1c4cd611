package io.fenceline.sim;

import static org.assertj.core.api.Assertions.assertThat;

import io.fenceline.core.command.Command;
import io.fenceline.core.command.Reply;
import io.fenceline.core.plan.SiteName;
import io.fenceline.core.state.HistoryEntry;
import io.fenceline.core.state.Phase;
import io.fenceline.core.state.PlanState;
import io.fenceline.engine.Node;
import io.fenceline.engine.api.Lines;
import io.fenceline.engine.api.RestoreOrder;
import io.fenceline.engine.api.RestoreReport;
import io.fenceline.engine.records.Codec;
import io.fenceline.engine.records.Keys;
import io.fenceline.sim.world.Blueprint;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import org.junit.jupiter.api.BeforeEach;

/** An adopted plan on whole nodes, and what an admin does to its store. */
abstract class OnAdoptedPlan {
  static final SiteName DC1 = new SiteName("dc1");
  static final SiteName DC2 = new SiteName("dc2");
  static final Duration A_WHILE = Duration.ofSeconds(60);
  static final RestoreOrder ORDER = new RestoreOrder("admin", "etcd died", false, false);
  static final RestoreOrder FORCED = new RestoreOrder("admin", "", false, true);

  Simulation sim;

  @BeforeEach
  void adopt() {
    sim = new Simulation(1, Blueprint.DEFAULT.sites());
    sim.repository().commit(List.of(Blueprint.DEFAULT.plan()));
    sim.seat(Simulation.WITNESS).start();
    pass(1);
    sim.seats().forEach(Seat::start);
    pass(10);
    assertThat(state().phase()).isEqualTo(Phase.ACTIVE);
  }

  void leaveADebtAtDc1() {
    sim.world().host(DC1).setPartitioned(true);
    pass(5);
    submit(new Command.Failover(DC2, false, false, null, false, List.of(DC1), "cut off"));
    pass(30);
    assertThat(state().site(DC1).exposure().debt()).isNotNull();
  }

  void wipe() {
    sim.wipeStore();

    pass(15);
  }

  List<String> backup() {
    return result(node().backup().all());
  }

  RestoreReport restore(List<String> file, RestoreOrder order) {
    return result(node().restore(() -> Lines.of(file), order));
  }

  Reply submit(Command command) {
    return result(sim.submit(node(), command));
  }

  /** The oldest first. */
  List<HistoryEntry> history() {
    List<HistoryEntry> entries =
        new ArrayList<>(result(node().history(Blueprint.PLAN, null, 1000)).items());
    Collections.reverse(entries);
    return entries;
  }

  List<String> story() {
    return history().stream()
        .map(entry -> entry.at() + " " + entry.event() + " " + entry.message())
        .toList();
  }

  PlanState state() {
    return Codec.decode(sim.store().entry(Keys.plan(Blueprint.PLAN)).orElseThrow(), PlanState.class)
        .value();
  }

  Node node() {
    return sim.seat(Simulation.WITNESS).node().orElseThrow();
  }

  void pass(int seconds) {
    sim.timeline().run(Duration.ofSeconds(seconds));
  }

  <T> T result(CompletableFuture<T> answer) {
    assertThat(sim.timeline().runUntil(answer::isDone, A_WHILE)).isTrue();
    return answer.join();
  }
}
