package io.fenceline.server.devices;

import static org.assertj.core.api.Assertions.assertThat;

import io.fenceline.engine.port.TargetRef;
import io.fenceline.model.plan.PlanName;
import io.fenceline.model.plan.SiteName;
import io.fenceline.model.plan.TargetName;
import io.fenceline.model.state.Action;
import java.util.concurrent.CompletableFuture;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;

class StuckCallsTest {
  private final StuckCalls stuck = new StuckCalls();
  private final CompletableFuture<Void> call = new CompletableFuture<>();

  @Test
  void stuckReadsStopOnlyThatTargetsReadsAndOnlyUntilTheyEnd() {
    for (int i = 0; i < StuckCalls.MAX_PER_TARGET; i++) {
      assertThat(stuck.hasTooMany(key(1), Action.CHECK)).isFalse();
      stuck.tryAdd(key(1), Action.CHECK, call);
    }
    assertThat(stuck.hasTooMany(key(1), Action.READINESS)).isTrue();
    assertThat(stuck.hasTooMany(key(1), Action.FENCE)).isFalse();
    assertThat(stuck.hasTooMany(key(2), Action.CHECK)).isFalse();
    call.complete(null);
    assertThat(stuck.hasTooMany(key(1), Action.CHECK)).isFalse();
  }

  @Test
  void theNodeHasABoundToo() {
    IntStream.range(0, StuckCalls.MAX_TOTAL).forEach(i -> stuck.tryAdd(key(i), Action.CHECK, call));
    assertThat(stuck.tryAdd(key(0), Action.FENCE, call)).isFalse();
    call.complete(null);
    assertThat(stuck.tryAdd(key(0), Action.FENCE, call)).isTrue();
  }

  private static TargetRef key(int plan) {
    return new TargetRef(new PlanName("p" + plan), new SiteName("dc1"), new TargetName("host"));
  }
}
