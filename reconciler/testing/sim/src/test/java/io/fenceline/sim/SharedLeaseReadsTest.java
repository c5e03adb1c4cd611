package io.fenceline.sim;

import static org.assertj.core.api.Assertions.assertThat;

import io.fenceline.engine.api.NodeApi;
import io.fenceline.engine.lease.LastKnownLeases;
import io.fenceline.engine.lease.LeaseReader;
import io.fenceline.engine.mirror.Mirror;
import io.fenceline.engine.port.Store;
import io.fenceline.engine.store.Heartbeat;
import io.fenceline.engine.store.MemberRecord;
import io.fenceline.engine.support.Loop;
import io.fenceline.engine.support.NodeIdentity;
import io.fenceline.model.plan.NodeName;
import io.fenceline.model.plan.SiteName;
import io.fenceline.sim.time.SimProcess;
import io.fenceline.sim.time.Timeline;
import io.fenceline.sim.world.PlanTemplate;
import java.lang.reflect.Proxy;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import org.junit.jupiter.api.Test;

/** Which read answers which question about a lease, and when it begins. */
class SharedLeaseReadsTest {
  private static final NodeName NODE = new NodeName("dc1");
  private static final Duration MOMENT = Duration.ofNanos(100_000);

  private final Timeline timeline = new Timeline(1);
  private final Loop loop = new Loop(new SimProcess(timeline, 1));
  private final List<CompletableFuture<Optional<Store.Entry>>> reads = new ArrayList<>();
  private final Store heldReads =
      (Store)
          Proxy.newProxyInstance(
              Store.class.getClassLoader(),
              new Class<?>[] {Store.class},
              (store, get, key) -> {
                reads.add(new CompletableFuture<>());
                return reads.get(reads.size() - 1);
              });
  private final Mirror mirror =
      new Mirror(
          new NodeIdentity(NODE, new MemberRecord("journal", "first")),
          plan -> Optional.empty(),
          loop.now(),
          Heartbeat.INTERVAL);
  private final LeaseReader leases =
      new LeaseReader(heldReads, loop, loop, NODE, mirror, new LastKnownLeases());

  @Test
  void noQuestionIsAnsweredByAReadThatBeganBeforeIt() {
    var first = ask();
    var later = List.of(ask(), ask());

    answer(0);
    assertThat(first).isCompleted();
    assertThat(later).noneMatch(CompletableFuture::isDone);

    answer(1);
    assertThat(later).allMatch(CompletableFuture::isDone);
    assertThat(reads).hasSize(2);
  }

  @Test
  void afterASharedReadTheNextWaitsAMomentForMoreQuestions() {
    List<CompletableFuture<?>> crowd = new ArrayList<>(List.of(ask(), ask(), ask()));
    answer(0);
    crowd.add(ask());
    answer(1);
    crowd.add(ask());
    assertThat(reads).hasSize(2);

    timeline.run(Duration.ofMillis(2));
    answer(2);
    assertThat(crowd).allMatch(CompletableFuture::isDone);
    assertThat(reads).hasSize(3);
  }

  private CompletableFuture<NodeApi.LeaseAnswer> ask() {
    var answer = leases.lease(PlanTemplate.PLAN, new SiteName("dc1"));
    timeline.run(MOMENT);
    return answer;
  }

  private void answer(int read) {
    reads.get(read).complete(Optional.empty());
    timeline.run(MOMENT);
  }
}
