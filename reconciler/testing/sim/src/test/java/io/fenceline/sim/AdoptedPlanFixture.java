package io.fenceline.sim;

import static org.assertj.core.api.Assertions.assertThat;

import io.fenceline.engine.api.BackupLines;
import io.fenceline.engine.api.RestoreOptions;
import io.fenceline.engine.api.RestoreReport;
import io.fenceline.model.command.Command;
import io.fenceline.model.command.Reply;
import io.fenceline.model.state.HistoryEntry;
import io.fenceline.model.state.Phase;
import io.fenceline.model.state.PlanState;
import io.fenceline.sim.world.PlanTemplate;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import org.junit.jupiter.api.BeforeEach;

/** An adopted plan on whole nodes, and what an admin does to its store. */
abstract class AdoptedPlanFixture extends SimulationFixture {
  static final Duration TIMEOUT = Duration.ofSeconds(60);
  static final RestoreOptions ORDER = new RestoreOptions("admin", "etcd died", false, false);
  static final RestoreOptions FORCED = new RestoreOptions("admin", "", false, true);

  @BeforeEach
  void adopt() {
    sim = new Simulation(1, PlanTemplate.DEFAULT.sites());
    sim.repository().commit(List.of(PlanTemplate.DEFAULT.plan()));
    startNodes(10);
    assertThat(state().phase()).isEqualTo(Phase.ACTIVE);
  }

  void leaveADebtAtDc1() {
    sim.world().host(DC1).setPartitioned(true);
    runSeconds(5);
    submit(Command.Failover.to(DC2).withAttestation(List.of(DC1), "cut off"));
    runSeconds(30);
    assertThat(state().site(DC1).exposure().debt()).isNotNull();
  }

  void wipe() {
    sim.wipeStore();

    runSeconds(15);
  }

  List<String> backup() {
    return result(node().backup().all());
  }

  RestoreReport restore(List<String> file, RestoreOptions order) {
    return result(node().restore(() -> BackupLines.of(file), order));
  }

  Reply submit(Command command) {
    return result(sim.submit(node(), command));
  }

  /** The oldest first. */
  List<HistoryEntry> history() {
    List<HistoryEntry> entries =
        new ArrayList<>(result(node().history(PlanTemplate.PLAN, null, 1000)).items());
    Collections.reverse(entries);
    return entries;
  }

  List<String> historyLines() {
    return history().stream()
        .map(entry -> entry.at() + " " + entry.event() + " " + entry.message())
        .toList();
  }

  PlanState state() {
    return sim.store().planState(PlanTemplate.PLAN);
  }

  <T> T result(CompletableFuture<T> answer) {
    assertThat(sim.timeline().runUntil(answer::isDone, TIMEOUT)).isTrue();
    return answer.join();
  }
}
