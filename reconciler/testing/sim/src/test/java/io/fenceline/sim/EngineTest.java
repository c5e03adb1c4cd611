package io.fenceline.sim;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.fenceline.core.status.Lease;
import io.fenceline.engine.Node;
import io.fenceline.engine.api.NodeApi;
import io.fenceline.engine.port.StoreUnavailableException;
import io.fenceline.engine.port.Transaction;
import io.fenceline.engine.store.Heartbeat;
import io.fenceline.engine.store.StoreKeys;
import io.fenceline.model.command.Command;
import io.fenceline.model.command.Reply;
import io.fenceline.model.plan.Generation;
import io.fenceline.model.plan.NodeName;
import io.fenceline.model.plan.Plan;
import io.fenceline.model.plan.PlanName;
import io.fenceline.model.plan.SiteName;
import io.fenceline.model.state.HistoryEntry;
import io.fenceline.model.state.Phase;
import io.fenceline.model.state.Tick;
import io.fenceline.sim.world.PlanTemplate;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Collections;
import java.util.EnumSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;

/** What a transcript cannot show: every moment of a fault, large commits, and paging. */
class EngineTest {
  private static final SiteName DC1 = new SiteName("dc1");
  private static final SiteName DC2 = new SiteName("dc2");
  private static final Duration A_WHILE = Duration.ofSeconds(60);
  private static final Command PLANNED = Command.Failover.to(DC2).withPlanned(true);

  @Test
  void aDeadProcessWhoseReportsLandLateDoesNotKeepItsName() {
    Simulation sim = adopted();
    SimNode simNode = sim.simNode(DC2);
    String key = StoreKeys.heartbeat(simNode.name());
    List<String> reports = new ArrayList<>();
    for (int i = 0; i < 10; i++) {
      reports.add(0, sim.store().entry(key).orElseThrow().value());
      sim.timeline().run(Heartbeat.INTERVAL);
    }
    simNode.loseJournal();
    simNode.start();

    for (String late : reports) {
      sim.store()
          .commit(new Transaction(List.of(), List.of(new Transaction.Write(key, late))))
          .join();
      sim.timeline().run(Heartbeat.INTERVAL);
    }
    sim.timeline().run(A_WHILE);

    assertThat(sim.halts()).isEmpty();
    assertThat(node(sim, "dc2").cluster().quorum()).isTrue();
  }

  @Test
  void theNextLeaderFinishesAFailoverWhicheverWriteTheLastOneDiedAfter() {
    Set<Phase> diedIn = EnumSet.noneOf(Phase.class);
    for (int writes = 1; ; writes++) {
      Simulation sim = adopted();
      long fatal = sim.writesExceptHeartbeats() + writes;
      CompletableFuture<Reply> reply = sim.submit(node(sim, "dc2"), PLANNED);
      sim.timeline()
          .runUntil(() -> sim.writesExceptHeartbeats() >= fatal || isActive(sim, DC2), A_WHILE);
      if (isActive(sim, DC2)) {
        break;
      }
      diedIn.add(sim.state().orElseThrow().phase());

      sim.simNode(Simulation.WITNESS).kill();

      assertThat(sim.timeline().runUntil(() -> isActive(sim, DC2) && reply.isDone(), A_WHILE))
          .as("after %d writes", writes)
          .isTrue();
      assertThat(reply.join().kind()).isEqualTo(Reply.Kind.ACCEPTED);
      assertThat(sim.state().orElseThrow().generation()).isEqualTo(new Generation(2));
    }
    assertThat(diedIn).containsExactly(Phase.ACTIVE, Phase.FENCING, Phase.PROMOTING);
  }

  @Test
  void aLargeCommitIsAcceptedWholeThroughAChangeOfLeaderAndItsBlobsAreSweptLater() {
    Simulation sim = adopted();
    long blobsBefore = blobs(sim);
    sim.repository()
        .commit(
            Stream.concat(
                    Stream.of(PlanTemplate.DEFAULT.plan()),
                    IntStream.range(0, 300).mapToObj(EngineTest::retiredPlan))
                .toList());
    sim.timeline().runUntil(() -> blobs(sim) > blobsBefore, A_WHILE);

    sim.simNode(Simulation.WITNESS).kill();
    sim.timeline().run(Duration.ofSeconds(1));
    assertThat(node(sim, "dc1").cluster().source().accepted()).isEqualTo("c1");
    assertThat(plans(sim)).isEqualTo(1);

    sim.timeline().run(Duration.ofSeconds(10));
    assertThat(node(sim, "dc1").cluster().source().accepted()).isEqualTo("c2");
    assertThat(plans(sim)).isEqualTo(301);

    sim.repository().commit(List.of(PlanTemplate.DEFAULT.plan()));
    sim.timeline().run(Duration.ofSeconds(20));
    assertThat(blobs(sim)).isEqualTo(blobsBefore);
  }

  @Test
  void pagesOfHistoryJoinUpNewestFirst() {
    Simulation sim = adopted();
    await(sim, sim.submit(node(sim, "dc1"), PLANNED));
    sim.timeline().run(A_WHILE);

    List<HistoryEntry> read = new ArrayList<>();
    Tick before = null;
    do {
      NodeApi.HistoryPage page = await(sim, node(sim, "dc1").history(PlanTemplate.PLAN, before, 2));
      read.addAll(page.items());
      before = page.next();
    } while (before != null);

    Collections.reverse(read);
    assertThat(read).hasSizeGreaterThan(10).isEqualTo(sim.history());
  }

  @Test
  void aNodeThatWasFrozenThroughAFailoverGivesNoStaleLease() {
    Simulation sim = adopted();
    Node old = node(sim, "dc1");
    sim.simNode(new NodeName("dc1")).setFrozen(true);
    sim.world().host(DC1).setPartitioned(true);
    sim.timeline().run(Duration.ofSeconds(5));
    await(
        sim,
        sim.submit(
            node(sim, "dc2"), Command.Failover.to(DC2).withAttestation(List.of(DC1), "cut off")));
    assertThat(sim.timeline().runUntil(() -> isActive(sim, DC2), A_WHILE)).isTrue();

    sim.simNode(new NodeName("dc1")).setFrozen(false);
    Duration asked = sim.timeline().now();
    Lease lease = await(sim, sim.lease(old, DC1));

    assertThat(old.status(PlanTemplate.PLAN).orElseThrow().owner()).isEqualTo(DC1);
    assertThat(lease.known()).isFalse();
    assertThat(lease.active()).isFalse();
    assertThat(sim.timeline().now().minus(asked)).isLessThan(Duration.ofSeconds(2));
  }

  @Test
  void aNameWhoseHolderHasDiedPassesToANodeWithAnotherJournal() {
    Simulation sim = adopted();
    sim.simNode(Simulation.WITNESS).kill();
    SimNode replacement = sim.duplicateNode(Simulation.WITNESS);

    replacement.start();

    assertThat(
            sim.timeline()
                .runUntil(
                    () -> replacement.node().orElseThrow().cluster().quorum(),
                    Duration.ofSeconds(6)))
        .isTrue();
  }

  @Test
  void aRequestThatNoLeaderAnswersIsWithdrawnAndNeverRuns() {
    Simulation sim = new Simulation(1, PlanTemplate.DEFAULT.sites());
    sim.simNodes()
        .forEach(simNode -> simNode.setMayLead(simNode.name().equals(Simulation.WITNESS)));
    adopt(sim);
    sim.simNode(Simulation.WITNESS).kill();

    CompletableFuture<Reply> reply = sim.submit(node(sim, "dc2"), PLANNED);

    assertThatThrownBy(() -> await(sim, reply))
        .hasCauseInstanceOf(StoreUnavailableException.class)
        .hasMessageContaining("nothing was done");
    sim.simNode(Simulation.WITNESS).start();
    sim.timeline().run(A_WHILE);
    assertThat(sim.state().orElseThrow().generation()).isEqualTo(new Generation(1));
  }

  private static Simulation adopted() {
    return adopt(new Simulation(1, PlanTemplate.DEFAULT.sites()));
  }

  private static Simulation adopt(Simulation sim) {
    sim.repository().commit(List.of(PlanTemplate.DEFAULT.plan()));
    sim.simNode(Simulation.WITNESS).start();
    sim.timeline().run(Duration.ofSeconds(1));
    sim.simNodes().forEach(SimNode::start);
    sim.timeline().run(Duration.ofSeconds(10));
    assertThat(isActive(sim, DC1)).isTrue();
    return sim;
  }

  private static Plan retiredPlan(int number) {
    Plan plan = PlanTemplate.DEFAULT.plan();
    return new Plan(
        new PlanName("old-" + number),
        "",
        Map.of(),
        DC1,
        plan.sites(),
        plan.fencing(),
        plan.failover(),
        false,
        true,
        plan.enforcement(),
        null,
        List.of(),
        plan.replication(),
        List.of(),
        plan.drill(),
        plan.objectives());
  }

  private static boolean isActive(Simulation sim, SiteName site) {
    return sim.state()
        .filter(state -> state.phase() == Phase.ACTIVE && state.isOwner(site))
        .isPresent();
  }

  private static long blobs(Simulation sim) {
    return count(sim, StoreKeys.BLOBS);
  }

  private static long plans(Simulation sim) {
    return count(sim, StoreKeys.PLAN_STATES);
  }

  private static long count(Simulation sim, String prefix) {
    return sim.store().entries().stream().filter(entry -> entry.key().startsWith(prefix)).count();
  }

  private static Node node(Simulation sim, String name) {
    return sim.simNode(new NodeName(name)).node().orElseThrow();
  }

  private static <T> T await(Simulation sim, CompletableFuture<T> answer) {
    assertThat(sim.timeline().runUntil(answer::isDone, A_WHILE)).isTrue();
    return answer.join();
  }
}
