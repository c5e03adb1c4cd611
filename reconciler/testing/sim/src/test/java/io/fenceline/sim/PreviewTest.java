package io.fenceline.sim;

import static org.assertj.core.api.Assertions.assertThat;

import io.fenceline.core.planchange.CommitProgress;
import io.fenceline.core.whatif.Preview;
import io.fenceline.engine.Node;
import io.fenceline.engine.store.StoreKeys;
import io.fenceline.model.command.Command;
import io.fenceline.model.plan.Plan;
import io.fenceline.model.state.HistoryEntry;
import io.fenceline.model.state.PlanState;
import io.fenceline.sim.world.PlanTemplate;
import java.time.Duration;
import java.util.List;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.Arguments;
import org.junit.jupiter.params.provider.MethodSource;

/** What a follower's preview says is what the leader then does. */
class PreviewTest extends AdoptedPlanFixture {
  enum Trouble {
    NONE,
    DEBT,
    PAUSE,
    DRIFT,
    BROKEN_REPLICATION
  }

  static Stream<Arguments> troublesAndChanges() {
    return Stream.of(Trouble.values())
        .flatMap(
            trouble ->
                Stream.of(
                        "timeout=5",
                        "move=dc2@1",
                        "move=dc1@2",
                        "move=dc2@1 dc2.bmc=new",
                        "dc1.targets=db,edge",
                        "dc2.targets=db,host timeout=5",
                        "dc1.bmc=new",
                        "enforcement=observe",
                        "retired=true",
                        "on_drift=fence")
                    .map(change -> Arguments.of(trouble, change)));
  }

  @ParameterizedTest
  @MethodSource("troublesAndChanges")
  void aPreviewComesTrue(Trouble trouble, String change) {
    cause(trouble);
    Plan next = PlanTemplate.DEFAULT.with(List.of(change.split(" ", -1))).plan();
    PlanState before = state();
    int earlier = sim.history().size();

    Preview preview = follower().repository().preview(List.of(next)).get(0);
    sim.repository().commit(List.of(next));
    assertThat(sim.timeline().runUntil(() -> isDecided("c2"), TIMEOUT)).isTrue();

    assertThat(state().sync().held()).isEqualTo(preview.held());
    assertThat(!state().plan().equals(before.plan()))
        .as("%s", preview)
        .isEqualTo(
            !List.of(Preview.Effect.UNCHANGED, Preview.Effect.HELD).contains(preview.effect()));
    List<HistoryEntry> since = sim.history().subList(earlier, sim.history().size());
    assertThat(since.stream().anyMatch(entry -> entry.message().startsWith("planned failover")))
        .as("%s", preview)
        .isEqualTo(preview.move() != null && preview.move().fate() == Preview.MoveOutcome.RUNS);
  }

  @Test
  void aPreviewWritesNothingAndCallsNothing() {
    runSeconds(60);
    long writes = sim.writesExceptHeartbeats();
    int calls = sim.monitor().calls().size();

    List<Preview> previews =
        node()
            .repository()
            .preview(List.of(PlanTemplate.DEFAULT.with(List.of("move=dc2@1")).plan()));

    assertThat(previews).hasSize(1);
    assertThat(sim.monitor().calls()).hasSize(calls);
    runSeconds(10);
    assertThat(sim.writesExceptHeartbeats()).isEqualTo(writes);
  }

  @Test
  void aPromptAtAnyNodeMakesTheLeaderReadBeforeItsNextPoll() {
    sim.repository().commit(List.of(PlanTemplate.DEFAULT.with(List.of("timeout=5")).plan()));
    assertThat(sim.timeline().runUntil(() -> isDecided("c2"), TIMEOUT)).isTrue();
    sim.repository().commit(List.of(PlanTemplate.DEFAULT.with(List.of("timeout=6")).plan()));

    follower().repository().requestGitRefresh();

    assertThat(
            sim.timeline()
                .runUntil(() -> isDecided("c3"), Simulation.GIT_POLL_INTERVAL.dividedBy(4)))
        .isTrue();
    assertThat(sim.store().entry(StoreKeys.GIT_REFRESH).orElseThrow().value())
        .isEqualTo("{\"format\":2,\"value\":{\"node\":\"dc2\"}}");
  }

  @Test
  void aFloodOfPromptsCostsFewWrites() {
    runSeconds(60);
    long writes = sim.writesExceptHeartbeats();

    for (int i = 0; i < 1000; i++) {
      follower().repository().requestGitRefresh();
      sim.timeline().run(Duration.ofMillis(1));
    }
    runSeconds(2);

    assertThat(sim.writesExceptHeartbeats() - writes).isBetween(2L, 6L);
  }

  private void cause(Trouble trouble) {
    switch (trouble) {
      case NONE -> {}
      case DEBT -> leaveADebtAtDc1();
      case PAUSE -> submit(Command.Pause.UNTIL_RESUMED);
      case DRIFT -> sim.world().at(PlanTemplate.PLAN, DC2).promoteByHand();
      case BROKEN_REPLICATION ->
          sim.world().at(PlanTemplate.PLAN, DC2).database().setReplicationBroken(true);
    }
    runSeconds(60);
  }

  private boolean isDecided(String commit) {
    return node()
        .repository()
        .rollout()
        .filter(
            it ->
                it.commit().equals(commit)
                    && it.progress().stage() != CommitProgress.Stage.ARRIVING)
        .isPresent();
  }

  private Node follower() {
    return sim.simNode(DC2).node().orElseThrow();
  }
}
